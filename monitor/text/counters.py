"""Names of counts of attention (views, comments, likes), as opposed to counts a page reports."""

import re
from functools import lru_cache

from monitor.text.facts import has_word, pattern
from monitor.text.vocabulary import one_of


@lru_cache(maxsize=2048)
def is_counter_class(names: str) -> bool:
    words = " ".join(re.findall(r"[A-Z]?[a-z]+", names[:400]))
    return has_word(words, "counter_names") and not has_word(words, "not_counter_names")


@lru_cache(maxsize=2048)
def is_counter_label(text: str) -> bool:
    label = rf"[\d\W]*{one_of('counts', 'audiences')}(?:人?[次数量])*\W*"
    return len(text) < 40 and pattern(label).fullmatch(text) is not None


def is_counter_key(words: str, *, embedded: bool) -> bool:
    """`embedded`: the key belongs to an object inside a record, such as a post's author."""
    labels = one_of("counts", "scores") if embedded else one_of("counts")
    return pattern(rf"(?:num |total )?{labels}(?: count| num| total)?").fullmatch(words) is not None
