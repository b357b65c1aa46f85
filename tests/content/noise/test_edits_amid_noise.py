"""An edit to the main content is reported, whatever the page has taught by then."""

# ruff: noqa: E501 - one language a line
import random

import pytest

from tests.content.pages import history, reported

# A title, a sentence with a figure, one without and with a negation, a label, two states, a count.
LANGUAGES = {
    "en": ("Harbour rules", "Boats may stay for {} nights.", "Dogs are allowed on the quay.", "Dogs are not allowed on the quay.", "Bridge", "open", "closed", "views"),
    "zh": ("港口规定", "船只最多可停泊{}晚。", "码头允许携带宠物。", "码头不允许携带宠物。", "吊桥", "开放", "关闭", "阅读"),
    "de": ("Hafenordnung", "Boote dürfen {} Nächte bleiben.", "Hunde sind am Kai erlaubt.", "Hunde sind am Kai nicht erlaubt.", "Brücke", "offen", "zu", "Aufrufe"),
    "pl": ("Regulamin portu", "Łodzie mogą zostać na {} nocy.", "Psy są dozwolone na nabrzeżu.", "Psy nie są dozwolone na nabrzeżu.", "Most", "otwarty", "zamknięty", "odsłon"),
    "tr": ("Liman kuralları", "Tekneler en fazla {} gece kalabilir.", "Rıhtımda köpek serbesttir.", "Rıhtımda köpek serbest değildir.", "Köprü", "açık", "kapalı", "görüntülenme"),
    "ar": ("قواعد الميناء", "يمكن للقوارب البقاء {} ليلة فقط.", "يسمح بالكلاب على الرصيف.", "لا يسمح بالكلاب على الرصيف.", "الجسر", "مفتوح", "مغلق", "مشاهدة"),
}  # fmt: skip
FRAMES = [
    "<p>{}</p>",
    "<div class='text'><span>{}</span></div>",
    "<ul><li>{}</li></ul>",
    "<table><tr><td>A</td><td>{}</td></tr><tr><td>B</td><td>-</td></tr></table>",
    "<section class='card'><h3>A</h3><p>{}</p></section>",
    "<p>{} <a href='/rules'>›</a></p>",
]
LAYOUTS = [
    "<header>{top}</header><main>{content}</main><aside>{side}</aside><footer>{foot}</footer>",
    "<div class='a'>{top}</div><div class='b'>{content}</div><div class='c'>{side}{foot}</div>",
    "{top}{content}{side}{foot}",
]


def build(language, layout, lines, check, seed):
    title, *_, count = LANGUAGES[language]
    noise = random.Random(seed * 100 + check)
    posts = "".join(
        f"<li><a href='/n/{n}'>{title} {'abc'[n]}</a> <i>{101 * n + 13 * check} {count}</i></li>"
        for n in range(3)
    )
    parts = {
        "top": f"<div><a href='/{check % 2}'>Promo {'xy'[check % 2]}</a></div><p>{9 + check}:1{check}:27</p>",
        "content": f"<h1>{title}</h1>{''.join(lines)}<ul class='posts'>{posts}</ul>",
        "side": f"<p>{noise.randint(1, 30)}°C</p>",
        "foot": f"<p>{noise.random():.3f} s</p>",
    }
    return f"<html lang={language}><title>{title}</title><body>{layout.format(**parts)}"


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", range(8))
def test_a_figure_a_negation_or_a_state_is_always_reported(language, seed):
    _, figure, allowed, forbidden, label, on, off, _ = LANGUAGES[language]
    rng = random.Random(f"{language} {seed}")
    layout, frames = rng.choice(LAYOUTS), rng.choices(FRAMES, k=3)
    nights = rng.randint(10, 900)
    texts = [figure.format(nights), allowed, f"{label}: {on}"]
    pages, expected = [], []
    for check in range(9):
        at = rng.randrange(3) if seed % 2 else seed % 3
        if check:
            nights += 0 if at else rng.choice([-1, 1, 1, 7])
            flips = (forbidden, allowed) if at == 1 else (f"{label}: {off}", f"{label}: {on}")
            texts[at] = flips[texts[at] == flips[0]] if at else figure.format(nights)
            expected.append(texts[at])
        lines = [frame.format(text) for frame, text in zip(frames, texts, strict=True)]
        pages.append(build(language, layout, lines, check, seed))
    for verdict, text in zip(history(*pages), expected, strict=True):
        assert text in reported(verdict), verdict.ignored
