"""Why a difference was ignored, in the reader's language. Reasons are stored in English."""

from monitor.text.translation import N_, Translator

# The judge's own reasons are put into the catalogue where it names them.
_OF_KEYWORDS = N_("no keyword"), N_("excluded keyword")
_OF_A_LESSON = N_("marked as noise")


def in_words(t: Translator, stored: str) -> str:
    return t.pgettext("between terms", ", ").join(map(t.if_known, stored.split(", ")))
