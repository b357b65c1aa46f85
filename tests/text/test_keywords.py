import random

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.text.keywords import find, found_anywhere, why_unwanted


@pytest.mark.parametrize(
    ("keyword", "found", "missed"),
    [
        ("price", ["Prices", "half-price", "unit_price", "unitPrice"], ["caprice"]),
        (
            "AI",
            ["AI-made", "ai.", "AIs", "AIOps", "OpenAI", "AI™"],
            ["Gmail", "aid", "Air", "SAID"],
        ),
        ("AI", ["生成式AI服务", "生成ＡＩ", "ใช้AIได้", "생성형AI는"], []),
        ("ai", ["An AI"], ["air"]),
        ("SLA", ["SLAs"], ["Slack"]),
        ("TAX", ["taxes"], ["syntax"]),
        ("REFUND", ["non-refundable"], []),
        ("C++", ["C++20", "in c++."], ["C", "ABC++"]),
        (".NET", ["ASP.NET", ".NET 9"], ["a net", "a.network"]),
        ("$5", ["US$5", "$5.00", "$5/month"], ["$50", "$5,000", "5"]),
        ("5%", ["5%"], ["15%", "2.5%"]),
        ("1000", ["1,000 GB"], ["10000"]),
        ("GB", ["16GB"], ["RGB"]),
        ("opt out", ["Opt-out", "opt\xa0out"], ["adopt outright", "opt in or out"]),
        ("sub-processor", ["Subprocessors", "sub processor"], []),
        ("subprocessor", ["Sub-processors"], []),
        ("GPT-4", ["GPT4"], ["GPT-40"]),
        ("30 days", ["thirty (30) days"], ["130 days"]),
        ("liability", ["Liabilities"], ["reliability"]),
        ("user's", ["User’s"], []),
        ("cafe", ["Cafés"], []),
        ("STRASSE", ["Straße"], []),
        ("цен", ["Цены"], ["оценка"]),
        ("मूल्य", ["मूल्यों"], ["अमूल्य", "बहुमूल्य"]),
        ("补贴", ["岸电补贴政策"], ["补充"]),
        ("生成式AI", ["生成式 AI 服务"], []),
        ("AI 服务", ["AI服务"], []),
        ("ราคา", ["ลดราคาสินค้า"], []),
        ("サーバー", ["新サーバーの"], ["サーハー"]),
        ("가격", ["판매가격이"], []),
        ("سعر", ["السعر"], []),
        ("*preis", ["Strompreise"], ["Reis"]),
        ("EU*", ["Europe"], ["museum"]),
        ("5*", ["a 5* hotel"], ["5 hotels"]),
        ("*", ["a * b"], ["a"]),
        ("(a|b", ["(a|b)"], ["a"]),
    ],
)
def test_what_a_keyword_finds(keyword, found, missed):
    assert [text for text in found + missed if find([keyword], text)] == found


def test_any_part_of_a_text_is_found_by_its_imported_keyword():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices("aAIsß é-*,.015$[\\价格ー", k=12))
        start = chance.randrange(11)
        if part := text[start : start + chance.randint(1, 6)].strip():
            assert find([found_anywhere(part)], text), (part, text)


@pytest.mark.parametrize(
    "place",
    [
        {"heading": "Fees"},
        {"sections": ("Fees", "Europe")},
        {"lead_in": "These fees apply:"},
        {"title": "Late fee"},
    ],
)
def test_a_units_place_counts_as_its_text(place):
    unit = ChangeUnit("changed", "$5", "$9", **place)
    assert why_unwanted(unit, ["fee"], []) is None
    assert why_unwanted(unit, ["tax"], []) == "no keyword"
    assert why_unwanted(unit, ["$9"], ["fee"]) == "excluded keyword"


CLAUSE = "Refunds take {} days. Our webinar is on {}."
LONG = "Refunds take {} days for " + "any goods, " * 20 + "or a webinar."


@pytest.mark.parametrize(
    ("word", "unit", "is_excluded"),
    [
        ("sponsor", ChangeUnit("added", new="Sponsored: rope"), True),
        ("intern", ChangeUnit("added", new="International sales"), False),
        ("car", ChangeUnit("added", new="Card fees rise"), False),
        ("fee", ChangeUnit("added", new="The feed closes"), False),
        ("plan", ChangeUnit("added", new="Planes are grounded"), False),
        ("intern*", ChangeUnit("added", new="Internship"), True),
        ("AD", ChangeUnit("added", new="ADDITIONAL FEES"), False),
        ("招聘", ChangeUnit("added", new="春季招聘公告"), True),
        ("sold out", ChangeUnit("changed", "Sold out", "In stock"), False),
        ("sold out", ChangeUnit("changed", "In stock", "Sold out"), True),
        ("webinar", ChangeUnit("added", new=LONG.format(5)), False),
        ("webinar", ChangeUnit("changed", LONG.format(5), LONG.format(90)), False),
        ("webinar", ChangeUnit("added", new=CLAUSE.format(5, "Monday"), form="item"), True),
        (
            "sold",
            ChangeUnit("added", new="A | 1", heading="Id | Sold", columns=("Id", "Sold")),
            False,
        ),
    ],
)
def test_what_an_exclusion_leaves_out(word, unit, is_excluded):
    assert bool(why_unwanted(unit, [], [word])) == is_excluded


@pytest.mark.parametrize(
    ("new", "is_excluded"),
    [
        (CLAUSE.format(5, "Friday"), True),
        (CLAUSE.format(90, "Monday"), False),
        (CLAUSE.format(90, "Friday"), False),
        ("Our webinar is on Friday.", False),
    ],
)
def test_an_edit_to_a_clause_is_excluded_only_by_the_sentences_that_changed(new, is_excluded):
    unit = ChangeUnit("changed", CLAUSE.format(5, "Monday"), new, heading="Refunds and webinars")
    assert bool(why_unwanted(unit, [], ["webinar"])) == is_excluded
