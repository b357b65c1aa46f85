import ast
from pathlib import Path
from string import Formatter

import pytest

from monitor.text.message_phrases import ADVICE, PHRASES
from monitor.text.messages import translated, worded
from monitor.text.translation import Translator

SOURCE = Path(__file__).parents[2] / "monitor"


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("a.example:81: connection refused", "a.example:81：连接被拒绝"),
        ("a.example: timed out after 2.5 s.", "a.example：2.5 秒后超时。"),
        (
            "The model a failed: the API key was refused (HTTP 401: No {key}. Sorry). "
            "The model qwen2.5:7b failed: its reply was empty.",
            "模型 a 调用失败：API 密钥被拒绝 (HTTP 401: No {key}. Sorry)。"
            "模型 qwen2.5:7b 调用失败：回复为空。",
        ),
        (
            'The site sent a sign-in page in place of the page ("Stop: log in first. Now").',
            "网站返回的不是该页面，而是登录页（“Stop: log in first. Now”）。",
        ),
        (
            "gave up after 3 days: the receiver answered HTTP 410 Gone: bye",
            "重试 3 天后已放弃：接收方返回 HTTP 410 Gone：bye",
        ),
        ("Read timed out; the connection refused to go", None),
        ("Inbox", None),
        ("", None),
    ],
)
def test_known_parts_are_translated_and_the_rest_is_kept(message, chinese):
    assert worded(Translator("zh"), message) == (chinese or message)
    assert worded(Translator("en"), message) == message


def test_a_page_names_the_form_where_a_mail_names_the_key():
    t, message = Translator("en"), "The page seems to be drawn by JavaScript; set browser: true."
    assert worded(t, message).endswith("; turn on “The page needs JavaScript” (browser: true).")
    assert translated(t, message) == message


def test_each_phrase_is_still_what_the_code_says():
    """If you have reworded a message, reword it in message_phrases.py and the catalogues too."""
    paths = (path for path in SOURCE.rglob("*.py") if path.name != "message_phrases.py")
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    said = "".join(f"\0{text.strip().lower()}\0" for text in texts if isinstance(text, str))

    def is_said(words, opening=""):
        """By one string of the source, or by some that are joined."""
        cuts = (at for at, letter in enumerate(words) if letter in " ,")
        return opening + words in said or any(
            f"{opening}{words[:at]}\0" in said and is_said(words[at:].lstrip(), "\0") for at in cuts
        )

    stale = [
        phrase
        for phrase in (*PHRASES, *ADVICE)
        if not all(is_said(words.strip().lower()) for words, *_ in Formatter().parse(phrase))
    ]
    assert stale == []
