import subprocess
import sys

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from monitor.text.links import find_urls
from tests.summary.samples import BERTH, PAGE, PRICE, clauses, covered, edit, names, notices

TERMS = (
    "These terms govern your use of the service. If you are not satisfied for any reason, you may"
    " ask for a refund within 30 days of the purchase. We will share your data with partners."
    " Other terms apply as stated elsewhere."
)
REFUND = (
    "If you are not satisfied for any reason, you may ask for a refund within 14 days of the"
    " purchase."
)
条款 = (
    "本协议适用于所有用户。用户如对服务不满意，可以在购买之日起30天内向客服申请全额退款，"
    "退款将原路返回至付款账户。我们可以向第三方共享您的个人信息以便提供服务。其他条款另行约定。"
)


@pytest.fixture
def extract(clock):
    return lambda *units, **task: summarize(SummaryTask(units, PAGE, **task), None, clock)


@pytest.mark.parametrize(
    ("unit", "headline"),
    [
        (PRICE, "Prices › Month mooring: $199 → $149"),
        (edit(TERMS, "30", "14", "Refunds"), f"Refunds: 30 days → 14 days in “{REFUND}”"),
        (
            edit(TERMS, "will", "will not", "Privacy:"),
            "Privacy: “We will not share your data with partners.” (adds “not”)",
        ),
        (
            edit(TERMS, "We will share your data with partners. ", ""),
            "Removed: We will share your data with partners.",
        ),
        (
            ChangeUnit(
                "changed",
                "You may cancel at any time by writing to us, and we will refund the rest soon.",
                "You may leave at renewal time by calling us, and we will keep the rest entirely.",
            ),
            "Now “You may leave at renewal time by calling us, and we will keep the rest"
            " entirely.”",
        ),
        (
            ChangeUnit("added", new=f"See [the new rules]({PAGE}) for moorings."),
            "New: See the new rules for moorings.",
        ),
        (
            ChangeUnit("added", new="charge scooters;", lead_in="You must not:", heading="Rules"),
            "New under “You must not”: charge scooters;",
        ),
        (
            edit("Car | £30 | £22", "22", "26", form="row", columns=("", "Summer", "Winter")),
            "Car › Winter: £22 → £26",
        ),
        (edit("Lamp | In stock", "In", "Out of"), "Lamp: In stock → Out of stock"),
        (edit("Deadline: March 5, 2026", "5", "12"), "Deadline: March 5, 2026 → March 12, 2026"),
        (ChangeUnit("changed", "Sold out", "Available"), "Sold out → Available"),
        (
            ChangeUnit("changed", "Annual report", "Annual report"),
            "A link changed in “Annual report”",
        ),
        (
            ChangeUnit("added", new="Berth opens Read more", title="Berth opens", form="item"),
            "New: Berth opens",
        ),
        (
            edit("See https://example.com/v1/doc for the rules of the harbour.", "1", "2", "Docs"),
            "Docs: a link changed in “See … for the rules of the harbour”",
        ),
        (edit("3. We keep your data.", "3", "4"), "Only numbering or layout changed"),
        (
            ChangeUnit("changed", f"(b) {TERMS}", "(c) " + TERMS.replace("30", "14")),
            f"30 days → 14 days in “{REFUND}”",
        ),
        (edit("b. 7天内可退款", "b", "c"), "只有编号或版式的调整"),
        (edit("3. März 2026", "3", "4"), "3. März 2026 → 4. März 2026"),
        (
            edit("Last updated: 3 May 2026", "3", "9"),
            "Only a date line changed. Last updated: 3 May 2026 → 9 May 2026",
        ),
        (
            ChangeUnit("added", new="For questions, write to the office.", title="office"),
            "New: For questions, write to the office.",
        ),
        (ChangeUnit("deleted", "Free parking"), "Removed: Free parking"),
        (
            edit(条款, "我们可以", "我们不得", "隐私"),
            "隐私：可以 → 不得：“我们不得向第三方共享您的个人信息以便提供服务。”",
        ),
        (edit("锚灯 | 有货", "有", "缺"), "锚灯：有货 → 缺货"),
        (ChangeUnit("added", new="青岛港新增岸电泊位"), "新增：青岛港新增岸电泊位"),
    ],
)
def test_the_headline_says_what_changed(extract, unit, headline):
    assert extract(unit).response.key_points == [headline]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("Month mooring | $199", "Month mooring | $149", "Month mooring: $199 → $149"),
        ("Price: €1.299,00", "Price: €1.199,00 (−7.7%)", "Price: €1.299,00 → €1.199,00 (−7.7%)"),
        ("Out of stock", "Back in stock", "Back in stock"),
        ("In stock", "Out of stock", "In stock → Out of stock"),
        (
            "Lamp | price: 5 | stock: 9",
            "Lamp | price: 6 | stock: 8",
            "Lamp › price: 5 → 6; stock: 9 → 8",
        ),
    ],
)
def test_a_replaced_value_is_given_whole_and_once(extract, old, new, text):
    response = extract(ChangeUnit("changed", old, new)).response
    assert response.key_points == response.content == [text]


@pytest.mark.parametrize(
    ("new", "title", "text"),
    [
        (
            "Quay closes | Berths 1 to 8 must be cleared. | 21 minutes ago · 339 views",
            "Quay closes",
            "New: Quay closes — Berths 1 to 8 must be cleared.",
        ),
        (
            "港务 | 岸电获补贴 | 共2360万元。 | 21 分钟前 · 阅读 339",
            "岸电获补贴",
            "新增：岸电获补贴——共2360万元。港务",
        ),
        ("Tides | part 2 | Audio | 3 hours ago", "Tides | part 2", "New: Tides | part 2 — Audio"),
        ("Crane lift | up to 12 m | $85", None, "New: Crane lift: up to 12 m, $85"),
        ("Last backup | 2 days ago", None, "New: Last backup: 2 days ago"),
    ],
)
def test_an_item_is_retold_without_separators_or_small_print(extract, new, title, text):
    unit = ChangeUnit("added", new=new, title=title, form="item" if title else "row")
    assert extract(unit, page_title="News - Harbour").response.content == [text]


def test_a_second_weighty_edit_of_a_clause_is_told_with_the_first(extract):
    new = TERMS.replace("30", "14").replace("partners", "advertisers")
    (content,) = extract(ChangeUnit("changed", TERMS, new)).response.content
    assert "14 days" in content
    assert "advertisers" in content


def test_a_long_revision_gives_a_short_brief_that_leads_with_what_matters(extract):
    stamp = edit("Last updated: 3 May 2026", "3", "9")
    reworded = [
        edit(f"The office at pier {name} helps visitors who ask.", "helps", f"aids{name}", "Office")
        for name in names(30)
    ]
    training = ChangeUnit(
        "added", new="We may use your recordings to train models, unless you opt out.", heading="AI"
    )
    units = [stamp, *reworded, *clauses(12), training]
    summary = extract(*units)
    response = summary.response
    assert response.key_points[0] == f"New under “AI”: {training.new}"
    assert (response.importance, summary.sources[-1].kind) == ("high", "rest")
    assert len(response.content) <= 8
    assert len(" ".join(response.key_points + response.content).split()) <= 350
    assert "30 in “Office”" in response.content[-1]
    assert covered(summary) == list(range(len(units)))


def test_one_renaming_in_many_places_is_one_point(extract):
    doings = ["runs the ferry", "may cancel a crossing", "keeps lost bags", "answers letters"]
    units = [edit(f"Seaway Ltd {doing} at the quay.", "Seaway", "Bluewater") for doing in doings]
    assert extract(*units).response.key_points == [
        "“Seaway Ltd” is now “Bluewater Ltd”, in 4 places"
    ]


def test_a_sentence_that_moved_and_was_reworded_is_one_edit(extract):
    old = ChangeUnit("deleted", "Disputes are heard by the courts of Bristol.", heading="Law")
    new = ChangeUnit("added", new="Disputes are heard by the courts of Valletta.", heading="Other")
    (headline,) = extract(old, new).response.key_points
    assert headline.startswith("Other: Bristol → Valletta")


@pytest.mark.parametrize("words", ["the quay and its many sheds ", "码头及其各个仓库"])
def test_a_quotation_of_an_endless_sentence_holds_the_edit(extract, words):
    text = f"{words * 150}costs $5 {words * 150}"
    response = extract(edit(text, "$5", "$8")).response
    assert all("$5" in told and "$8" in told for told in response.key_points + response.content)
    assert len(response.content[0]) < 600


def test_a_shortened_sentence_keeps_its_not_and_its_unless(extract):
    filler = "by post, by telephone, at the counter or in any of the other usual ways, "
    text = f"We will not, {filler * 2}refund the fee of $90, {filler * 2}unless the boat sinks."
    (headline,) = extract(ChangeUnit("added", new=text)).response.key_points
    assert all(words in headline for words in ("We will not", "$90", "unless the boat sinks"))
    assert len(headline) < len(text) * 0.6


@pytest.mark.parametrize(
    ("old", "new", "importance"),
    [
        ("You may cancel", "You may not cancel", "high"),
        ("in writing", "in writing, for a fee of $20", "high"),
        ("before the day", "after the day", "high"),
        ("in writing", "in writing to Norway", "high"),
        ("in writing", "by telephone", "medium"),
        ("your booking", "your booking,", "low"),
        ("departure", "departture", "low"),
        ("You may cancel your", "You can cancel your", "low"),
    ],
)
def test_importance_follows_meaning_and_not_size(extract, old, new, importance):
    text = "You may cancel your booking in writing before the day of departure."
    assert extract(edit(text, old, new)).response.importance == importance


@pytest.mark.parametrize(
    ("text", "old", "new", "shown"),
    [
        ("A berth at the north quay costs $20 per month.", "month", "week", "month → week"),
        ("The dose for a long crossing is 5 mg for adults.", "mg", "g", "mg → g"),
        ("Store the bait at -20 °C until it is used.", "-", "", "-20 → 20"),
        ("Your balance is -$50 for this quarter.", "-", "", "-$50 → $50"),
        ("It needs a draught >= 3 on all of the routes.", ">=", "<", ">= → <"),
        ("Shower | ✓", "✓", "✗", "Shower: ✓ → ✗"),
        (
            "The buyer pays the seller for any damage.",
            "buyer pays the seller",
            "seller pays the buyer",
            "seller pays",
        ),
        ("违约金由甲方承担，并应在合同解除后及时支付。", "甲", "乙", "甲 → 乙"),
        ("Wir geben Ihre Daten nicht an Dritte weiter.", "nicht ", "", "drops “nicht”"),
        ("Closes the berth.", ".", ". This also ends your lease with us.", "New: This also ends"),
    ],
)
def test_a_small_edit_that_turns_the_meaning_leads(extract, text, old, new, shown):
    reworded = edit("We built this quay to help owners who moor here.", "help", "assist")
    response = extract(reworded, edit(text, old, new)).response
    assert shown in response.key_points[0]
    assert response.importance != "low"


@pytest.mark.parametrize(("old", "new"), [("do not", "do"), ("30 days", "7 days")])
def test_the_same_edit_to_different_rules_is_told_for_each(extract, old, new):
    deeds = ["sell your address", "film the quay", "read your letters"]
    units = [edit(f"For 30 days we do not {deed} for any reason.", old, new) for deed in deeds]
    told = " ".join(extract(*units).response.key_points)
    assert all(deed in told for deed in deeds)


@pytest.mark.parametrize(
    ("text", "old", "new", "is_trifle"),
    [
        ("You may not resell a ticket.", "may", "must", True),
        ("Fares are nonrefundable.", "nonr", "non-r", True),
        ("Late fees are 2% a month.", "%", " percent", True),
        ("Tickets are revocable.", "revoc", "irrevoc", False),
        ("The fare is paid by the employer.", "employer", "employee", False),
        ("Send payments to quay@example.com.", "example", "example-pay", False),
    ],
)
def test_only_the_same_rule_in_another_form_is_a_trifle(extract, text, old, new, is_trifle):
    assert (extract(edit(text, old, new)).response.importance == "low") == is_trifle


def test_amounts_get_no_arrow_unless_their_pairing_is_sure(extract):
    old = "The joining fee is $50 and the monthly fee is $10."
    new = "Joining is free of charge from now on, and membership costs $25 each month."
    assert extract(ChangeUnit("changed", old, new)).response.key_points == [f"Now “{new}”"]


def test_a_long_lead_in_keeps_its_must_not(extract):
    lead_in = "When using the harbour or any of the buildings that stand beside it, you must not:"
    unit = ChangeUnit("added", new="Lend keys to people who may need them.", lead_in=lead_in)
    assert "must not”: Lend keys" in extract(unit).response.key_points[0]


def test_a_release_keeps_its_number_and_leads_with_its_weightiest_line(extract):
    lines = ["Fixed a typo", "Faster start", "Breaking: the old API is discontinued"]
    response = extract(*(ChangeUnit("added", new=x, heading="3.0.0") for x in lines)).response
    assert response.key_points[0].startswith("New under “3.0.0”: Breaking: the old API")


def test_a_record_that_was_renamed_still_names_its_other_edit(extract):
    old, new = "Postlark | Email | EEA", "Postlark Inc. | Email | Norway"
    unit = ChangeUnit("changed", old, new, title="Postlark Inc.", form="row")
    assert extract(unit).response.key_points[0].startswith("Postlark Inc.: EEA → Norway")


@pytest.mark.parametrize(
    ("stamp", "clause"),
    [
        ("Zuletzt aktualisiert: 03.05.2026", "Gebühren werden nicht erstattet."),
        ("Dernière mise à jour : 03/05/2026", "Les frais ne sont pas remboursés."),
        ("Última actualización: 03/05/2026", "Nunca reembolsamos el precio del billete."),
    ],
)
def test_stamps_and_stakes_are_known_in_other_languages(extract, stamp, clause):
    response = extract(edit(stamp, "03", "19"), ChangeUnit("added", new=clause)).response
    assert (response.verdict, response.importance) == (f"New: {clause}", "high")


def test_an_outage_is_of_high_importance(extract):
    unit = edit("Ferry | Operational", "Operational", "Major outage", form="row")
    assert extract(unit).response.importance == "high"


def test_the_fields_of_a_summary_without_a_model(extract):
    response = extract(ChangeUnit("deleted", "Free parking"), BERTH, PRICE).response
    assert response.url_list == [[PAGE], [PAGE], list(BERTH.urls)]
    assert response.key_points[0].startswith("Prices › Month mooring")
    assert (response.method, response.status, response.raw_response) == ("extract", "success", None)
    assert response.generated_at == "2026-01-05T09:00:00+00:00"


def test_word_count_counts_characters_letters_and_digits(extract):
    response = extract(ChangeUnit("added", new="岸电泊位 A1，开放！")).response
    assert (response.content, response.word_count) == (["新增：岸电泊位 A1，开放！"], 10)


def test_the_language_setting_chooses_the_words_around_a_quote(extract):
    summary = extract(BERTH, language="zh")
    assert (summary.language, summary.response.key_points) == ("zh", [f"新增：{BERTH.new}"])


def test_a_listings_items_have_a_line_each_up_to_200(extract):
    summary = extract(*notices(250, filler=0), PRICE)
    assert "$149" in summary.response.key_points[0]
    assert [source.kind for source in summary.sources] == ["story", *["item"] * 200, "rest"]
    assert summary.response.content[-1] == "50 more changes"
    assert covered(summary) == list(range(251))


def test_a_change_too_large_to_weigh_whole_still_leads_with_what_matters(extract):
    units = [ChangeUnit("added", new=f"Pier {name} has a bench.") for name in names(2100)]
    summary = extract(*units, edit("The mooring fee is $5.", "5", "9"))
    assert "$9" in summary.response.key_points[0]
    assert covered(summary) == list(range(2101))


def test_a_followed_link_adds_the_articles_opening(extract):
    summary = extract(BERTH, articles={BERTH.urls[0]: "It serves ships of up to 300 metres."})
    assert "300 metres" in summary.response.content[0]


def test_shortening_leaves_no_part_of_a_link(extract):
    url = "https://example.com/" + "long/" * 150
    response = extract(ChangeUnit("added", new=url, urls=(url,))).response
    assert set(find_urls(" ".join(response.content + response.key_points))) <= {url}


def test_no_model_library_is_imported():
    program = (
        "import sys; from monitor.config.settings import Settings;"
        "from monitor.manage.files import summarize_bytes;"
        "assert summarize_bytes(Settings(), b\"Changed: 'a 1' -> 'a 2'\").content;"
        "sys.exit(any(name.startswith(('langchain', 'openai')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_renumbering_that_a_new_clause_caused_is_not_told(extract):
    summary = extract(
        edit("3. We keep your data.", "3", "4"), ChangeUnit("added", new="3. We sell it.")
    )
    assert [source.units for source in summary.sources] == [(1,)]
