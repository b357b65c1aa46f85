# ruff: noqa: E501 - one case a line
"""A unit makes sense alone: it is one whole thing, knows its place, and pairs with its own past."""

import json
import random

import pytest

from tests.content.pages import edit, judge, kinds, page, units

VENDORS = [("Tillwright", "Payments", "EEA"), ("Postlark", "Email", "EEA"), ("Moor", "Maps", "UK")]
CARD = "<div class='r'><div><p>{}</p><p>•</p><p>{}</p></div><div><p>{}</p></div></div>"
RECORDS = [
    CARD,
    f"<tr><td>{CARD}</td></tr>",
    "<div><h4>{}</h4><div>{}</div><div>{}</div></div>",
    "<li><b>{}:</b><ul><li>Purpose: {}.</li><li>Location: {}</li></ul></li>",
]


def listed(record, vendors, before=""):
    tag = {"<tr": "table", "<li": "ul"}.get(record[:3], "div")
    return page(f"<{tag}>{before}{''.join(record.format(*one) for one in vendors)}</{tag}>")


def of_json(old, new):
    return judge(json.dumps(old), json.dumps(new), content_type="application/json")


@pytest.mark.parametrize("record", RECORDS)
def test_a_record_is_one_unit_with_its_name(record):
    new = [VENDORS[0], ("Postlark", "Email", "India"), VENDORS[2], ("Facewise", "Cameras", "US")]
    changed, added = judge(listed(record, VENDORS), listed(record, new)).changes
    assert (changed.kind, changed.form, changed.title) == ("changed", "row", "Postlark")
    assert (added.kind, added.title, added.new.count(" | ")) == ("added", "Facewise", 2)


@pytest.mark.parametrize("name", ["<p>{}</p>", "<dl><dt>Name</dt><dd>{}</dd></dl>"])
def test_a_record_with_labelled_fields_is_one_unit(name):
    record = f"<div>{name}<dl><dt>Purpose</dt><dd>{{}}</dd><dt>Place</dt><dd>{{}}</dd></dl></div>"
    new = [VENDORS[0], ("Postlark", "Email", "India"), VENDORS[2]]
    (unit,) = judge(listed(record, VENDORS), listed(record, new)).changes
    assert (unit.kind, unit.title) == ("changed", "Postlark")


def test_a_record_is_not_named_after_its_link():
    link = "<a href='/more'>More information</a>"
    new = [*VENDORS, ("Facewise", "Cameras", link)]
    (unit,) = judge(listed(CARD, VENDORS), listed(CARD, new)).changes
    assert (unit.form, unit.title) == ("row", "Facewise")
    linked = "<div><p>{0}</p><p>{1}</p><a href='/{0}'>Their privacy policy</a></div>"
    (unit,) = judge(listed(linked, VENDORS), listed(linked, new)).changes
    assert (unit.title, unit.urls) == ("Facewise", ("https://harbour.example/Facewise",))


def test_a_grid_names_its_columns():
    row = "<div class='r'><div>{}</div><div>{}</div><div>{}</div></div>"
    header = row.format("<b>Name</b>", "<b>Purpose</b>", "<b>Country</b>")
    (unit,) = judge(listed(row, VENDORS[:2], header), listed(row, VENDORS, header)).changes
    assert unit.columns == ("Name", "Purpose", "Country")


def test_one_vendor_in_the_place_of_another_is_no_edit():
    new = [VENDORS[0], ("Sendwell", "Email", "EEA"), VENDORS[2]]
    assert kinds(judge(listed(CARD, VENDORS), listed(CARD, new))) == ["added", "deleted"]


def test_a_row_keeps_what_it_shares_with_the_rows_above():
    table = (
        "<table><tr><th rowspan=2>Vendor</th><th colspan=2>Data</th></tr>"
        "<tr><th>kind</th><th>country</th></tr>"
        "<tr><td rowspan=2>Postlark</td><td>Email</td><td>EEA</td></tr>"
        "<tr><td>Logs</td><td>@</td></tr><tr><td>Moor</td><td colspan=2>None</td></tr></table>"
    )
    (unit,) = edit(table, "EEA", "India").changes
    assert (unit.title, unit.new) == ("Postlark", "Postlark | Logs | India")
    assert unit.columns == ("Vendor", "Data kind", "Data country")


def test_a_clause_that_moved_and_was_reworded_is_one_change():
    old = "<p><b>2. Governing Law.</b> These terms follow the laws of England, and Bristol's courts decide.</p>"
    new = "<p><b>9. Governing Law.</b> Maltese law applies, and any claim goes to the courts of Valletta.</p>"
    rest = "<p>Each passenger may bring two bags.</p><p>Dogs must be kept on a lead.</p>"
    assert kinds(edit("@", old + rest, rest + new)) == ["changed"]


def test_unrelated_entries_are_not_an_edit():
    template = "<ul><li>Knives</li><li>@</li><li>Fireworks</li></ul>"
    assert kinds(edit(template, "Paint", "Power banks")) == ["added", "deleted"]
    assert kinds(edit(template, "Power bank", "Power banks")) == ["changed"]


def test_a_contents_list_is_neither_values_nor_headings():
    contents = "<p><b>1.收集信息</b></p><p><b>2.@</b></p><p><b>3.联系我们</b></p><p>{}</p>"
    verdict = judge(
        page(contents.replace("@", "管理信息").format("我们重视隐私。")),
        page(contents.replace("@", "管理权利").format("我们非常重视隐私。")),
    )
    assert [(unit.new, unit.heading) for unit in verdict.changes] == [
        ("2.管理权利", None),
        ("我们非常重视隐私。", None),
    ]


@pytest.mark.parametrize(
    ("above", "place"),
    [
        ("<p><b>4. Payment</b></p><p><b>4.1 Fees</b></p>", ("4. Payment", "4.1 Fees")),
        ("<p><b>4. Payment</b></p><p>Pay.</p><p><b>5. Refunds</b></p>", ("5. Refunds",)),
        ("<p><b>6.账号</b></p><p>b.删除对话：点击删除</p>", ("6.账号",)),
        ("<p><b>4. Use</b></p><p><b>4.1 Cars</b></p><p>4.2 Boats must carry lights.</p>", ("4. Use",)),
        ("<p><b>Please read:</b></p><p>All of it.</p><p><b>1. Use</b></p>", ("1. Use",)),
    ],
)  # fmt: skip
def test_headings_that_only_type_or_numbers_set_off(above, place):
    (unit,) = edit(above + "<p>We reply within @ days.</p>", "30", "14").changes
    assert (*unit.sections, unit.heading) == place


def test_the_page_s_own_heading_is_no_section():
    body = "<title>Acme</title><h1>Rules of carriage</h1><h2>Bags</h2><p>Bring {} bags.</p>"
    (unit,) = judge(body.format(2), body.format(1)).changes
    assert (unit.sections, unit.heading) == ((), "Bags")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Stored in<s> </s>China.", "Stored in China."),
        ("<span>In force from 2025</span><a href='#v'>Previous Version</a>", "In force from 2025 Previous Version"),
        ("<span>Open</span><span>AI</span> <span>S</span><span>tores it</span>", "OpenAI Stores it"),
    ],
)  # fmt: skip
def test_markup_leaves_no_trace_in_the_text(markup, text):
    assert units(edit("@", "", f"<p>{markup}</p>")) == [("added", None, text)]


def test_a_site_map_in_a_footer_inside_the_main_element_is_a_footer():
    links = "".join(f"<li><a href='/p/{n}'>Page {n}</a></li>" for n in range(12))
    verdict = edit(f"<footer><ul>{links}@</ul></footer>", "", "<li><a href='/s'>Showcase</a></li>")
    assert [ignored.reason for ignored in verdict.ignored] == ["footer"]


@pytest.mark.parametrize(
    "record",
    [
        {"Title": "Fuel & water", "URL": "/t/2", "body": "<p>Open <b>now</b></p>"},
        {"id": 2, "title": {"rendered": "Fuel &#038; water"}, "link": "/t/2"},
        {"kind": "post", "data": {"title": "Fuel & water", "permalink": "/t/2"}},
    ],
)
def test_a_json_record_reads_as_an_item(record):
    (unit,) = of_json([{"id": 1}], [record, {"id": 1}]).changes
    assert (unit.form, unit.title) == ("item", "Fuel & water")
    assert unit.urls == ("https://harbour.example/t/2",)
    assert "<" not in unit.new


def test_an_edit_to_the_markup_in_a_json_field_is_shown():
    old, new = ([{"id": 1, "n": n, "body": f"<a href='/{n}.pdf'>Fees</a>"}] for n in (1, 2))
    assert of_json(old, new).changes[0].urls[0].endswith("/2.pdf")


def test_shuffled_records_without_ids_pair_only_with_themselves():
    chance = random.Random(1)

    def record():
        return {key: chance.randrange(10**5) for key in ("depth", "lat", "lon")}

    old = [record() for _ in range(400)]
    new = [{**one, "depth": -1 - at} for at, one in enumerate(old[:40])]
    new += [record() for _ in range(40)] + old[80:]
    chance.shuffle(new)
    edits = [unit for unit in of_json(old, new).changes if unit.kind == "changed"]
    assert len(edits) == 40
    assert all(unit.old.split(" | ")[1:] == unit.new.split(" | ")[1:] for unit in edits)
