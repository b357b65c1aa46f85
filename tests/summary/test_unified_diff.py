import json
from textwrap import indent

import pytest

from monitor.domain.errors import UsageError
from monitor.summary.diff_text import real_changes

TERMS = """\
diff --git a/terms.md b/terms.md
index 3b18e51..9ae1f2c 100644
--- a/terms.md
+++ b/terms.md
@@ -3,10 +3,11 @@ are what the port and you agree on, and they replace all
 ## Fees
\x20
 The monthly fee is charged on the first day of each month, and if you
-cancel we refund the unused part.
+cancel we do not refund the unused part.
\x20
 ## Baggage
\x20
 You must not bring:
 - Knives
+- Power banks
 - Fireworks
\\ No newline at end of file
"""
FEE = (
    "The monthly fee is charged on the first day of each month, "
    "and if you cancel we {}refund the unused part."
)
PATCH = f"""\
From 8c1f0e2d Mon Sep 17 00:00:00 2001
Subject: [PATCH] End refunds

- one reason
Added: a second
---
 terms.md | 3 ++-

{TERMS}--\x20
2.43.0
"""


def edits(text):
    return [(unit.old, unit.new) for unit in real_changes(text)]


def test_an_edit_comes_with_its_whole_sentence_and_its_place():
    fee, banks = real_changes(TERMS)
    assert (fee.old, fee.new, fee.heading) == (FEE.format(""), FEE.format("do not "), "Fees")
    assert (banks.kind, banks.new) == ("added", "Power banks")
    assert (banks.sections, banks.heading, banks.lead_in) == ((), "Baggage", "You must not bring:")


@pytest.mark.parametrize(
    "text",
    [
        PATCH,
        "\ufeff" + TERMS.replace("\n", "\r\n"),
        TERMS.replace("\n \n", "\n\n"),
        TERMS.replace("\n+", "\n\x1b[32m+\x1b[m"),
        TERMS.replace("-3,10 +3,11", "-3,4 +3,4"),
        TERMS[TERMS.index("@@") :],
        f"Here it is:\n```diff\n{TERMS}```\nThanks",
        indent(TERMS, "    ", lambda line: True),
        json.dumps(TERMS),
        json.dumps(TERMS.splitlines()),
    ],
)
def test_however_it_was_saved_the_units_are_the_same(text):
    assert real_changes(text) == real_changes(TERMS)


@pytest.mark.parametrize(
    ("hunk", "expected"),
    [
        (
            "@@ -1 +1 @@\n--- rate 5\n+++ rate 6\n@@ -9 +8,0 @@\n-- x",
            [("-- rate 5", "++ rate 6"), ("x", None)],
        ),
        ("@@ -1 +1 @@\n-Added: 'a 1'\n+Added: 'a 2'", [("Added: 'a 1'", "Added: 'a 2'")]),
        (
            "@@ -1 +1 @@\n-Pilot retires\n+Ferry to Oslo moves",
            [("Pilot retires", None), (None, "Ferry to Oslo moves")],
        ),
        ("@@ -1 +1 @@\n-Sold out\n+In stock", [("Sold out", "In stock")]),
        ("@@ -1 +1 @@\n-Updated 3 minutes ago\n+Updated 9 minutes ago", []),
        (
            "@@ -1,3 +1,3 @@\n-Lock it.\n Go in.\n Sit.\n+Lock it.",
            [("Lock it.", None), (None, "Lock it.")],
        ),
        ("@@@ -1 -1 +1 @@@\n- Fee: $1\n -Fee: $2\n++Fee: $3", [("Fee: $1", "Fee: $3")]),
        (
            "@@ -1,2 +1,2 @@\n 我们会在您注销账号之后删除您的个人信息，为期\n-三十日。\n+九十日。",
            [tuple(f"我们会在您注销账号之后删除您的个人信息，为期{n}十日。" for n in "三九")],
        ),
        (
            "@@ -1 +1,2 @@\n Dredging of the north basin starts in the spring\n+Ferry moves",
            [(None, "Ferry moves")],
        ),
    ],
)
def test_lines_are_paired_only_with_what_they_became(hunk, expected):
    assert edits(f"--- old\n+++ new\n{hunk}\n") == expected


def test_several_files_are_named_and_what_befell_a_file_is_said():
    units = real_changes(
        "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n"
        'diff --git a/a b.md "b/\\346\\235\\241.md"\n'
        'rename from a b.md\nrename to "\\346\\235\\241.md"\n'
        "diff --git a/gone b/gone\ndeleted file mode 100644\n"
        "diff --git a/tab.py b/tab.py\n--- a/tab.py\n+++ b/tab.py\n@@ -1 +1 @@\n- go()\n+  go()\n"
        "--- a/fee.py\n+++ b/fee.py\n@@ -7,3 +7,3 @@ def fee(n):\n"
        " # A comment\n-    return n * 10\n-LIMIT = 5\n+    return n * 12\n+LIMIT = 6\n"
    )
    assert [(unit.sections, unit.heading, unit.old, unit.new) for unit in units] == [
        ((), None, None, "Binary file logo.png changed"),
        ((), None, None, "File a b.md was renamed to 条.md"),
        ((), None, "File gone", None),
        ((), None, None, "Only spacing or line breaks changed in tab.py"),
        (("fee.py",), "def fee(n):", "return n * 10", "return n * 12"),
        ((), "fee.py", "LIMIT = 5", "LIMIT = 6"),
    ]


def test_a_report_of_urlwatch_names_its_jobs():
    rule = "-" * 75 + " "
    jobs = [
        f"{rule}\nCHANGED: {name}\n{rule}\n--- @\tMon\n+++ @\tTue\n{hunk}\n{rule}\n\n"
        for name, hunk in [
            ("News", "+[Pier two reopens](https://example.com/pier)"),
            ("Shop", "@@ -1 +1 @@\n-Rope: $19\n+Rope: $14"),
        ]
    ]
    item, price = real_changes(f"01. CHANGED: News\n\n{''.join(jobs)}-- \nurlwatch 2.28\n")
    assert (item.heading, item.form, item.title) == ("News", "item", "Pier two reopens")
    assert (price.heading, price.old, price.new) == ("Shop", "Rope: $19", "Rope: $14")


def test_a_diff_that_is_cut_off_says_so_and_keeps_what_is_there():
    remark, *found = edits(TERMS[: TERMS.index(" ## Baggage")])
    assert "cut off" in remark[1]
    assert found == edits(TERMS)[:1]
    assert edits(f"-Fee: $1\n+Fee: $2\n{TERMS}") == [("Fee: $1", "Fee: $2"), *edits(TERMS)]


def test_a_unit_that_quotes_a_diff_is_still_a_unit():
    assert edits("Added: 'Try\n@@ -1 +1 @@\n-a'") == [(None, "Try @@ -1 +1 @@ -a")]


@pytest.mark.parametrize(
    "text",
    [
        "1c1\n< Fee: $1\n---\n> Fee: $2\n",
        "*** a\n--- b\n***************\n*** 1 ****\n! Fee: $1\n--- 1 ----\n! Fee: $2\n",
        "@@ -1 +1 @@\nFee: [-$1-]{+$2+}\n",
    ],
)
def test_another_kind_of_diff_is_refused_with_the_remedy(text):
    with pytest.raises(UsageError, match="diff -u"):
        real_changes(text)
