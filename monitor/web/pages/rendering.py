"""Templates, and what every page is given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Form, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from monitor.content.noise.lessons import is_overruled
from monitor.content.noise.shapes import spelled
from monitor.content.site.addresses import path_of, pattern_for
from monitor.domain.changes import came_or_went, page_notice
from monitor.domain.spots import pages_with
from monitor.history.archive import what_it_proves, why_missing
from monitor.history.as_json import subscription_condition
from monitor.history.inbox import MOST_COUNTED, count_unread
from monitor.notify.doubts import on_pages
from monitor.pipeline.doubts import most_telling_first
from monitor.summary.sites import many_pages
from monitor.text.links import page_name
from monitor.text.messages import worded
from monitor.text.reasons import in_words
from monitor.text.translation import LANGUAGES, Translator
from monitor.web import auth
from monitor.web.deps import csrf_token, runtime_of
from monitor.web.pages import banners, brief, hits, redline, text
from monitor.web.pages.charts import sparkline
from monitor.web.pages.times import Times

# The databases refuse larger numbers.
LARGEST_ID = 2**62
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
OptionalId = Annotated[int | None, Query(ge=0, le=LARGEST_ID)]
Words = Annotated[str, Query(max_length=500, pattern=r"^[^\x00]*$")]
Back = Annotated[str, Form()]

# Each is a cookie. The first value is the default.
PREFERENCES = {
    "language": ("auto", *LANGUAGES),
    "theme": ("auto", "light", "dark"),
    "diff": ("inline", "split"),
}
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")
T = TypeVar("T")
Number = Annotated[int, Query(ge=1)]
_SIZE = 100


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("monitor.web"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    environment.filters.update(
        address=text.address,
        host=text.host_of,
        labelled=text.labelled,
        page_name=page_name,
        page_notice=page_notice,
        path_of=path_of,
        pattern_for=pattern_for,
        within=text.within,
        came_or_went=came_or_went,
        pages_with=pages_with,
        beyond=brief.beyond,
        opens_with=brief.opens_with,
        clauses=redline.clauses,
        cells=redline.cells,
        folded=redline.folded,
        hits=hits.hits,
        hits_in_runs=hits.hits_in_runs,
        most_telling_first=most_telling_first,
        sentence=_with_translator(text.sentence),
        worded=_with_translator(worded),
        spelled=spelled,
        sparkline=sparkline,
        condition=subscription_condition,
    )
    environment.tests.update(
        overruled=is_overruled, date_field=text.fits_date_field, linkable=text.host_of
    )
    languages = [(code, language.own_name) for code, language in LANGUAGES.items()]
    environment.globals.update(
        link=link, redline=redline.redline, most_counted=MOST_COUNTED, languages=languages
    )
    return environment


def _with_translator(word: Callable[[Translator, str], str]) -> Callable[[Context, str], str]:
    return pass_context(lambda context, message: word(context["translator"], message))


def link(path: str, **parameters: object) -> str:
    query = urlencode({key: value for key, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def preference(request: Request, name: str) -> str:
    value = request.cookies.get(f"monitor_{name}", "")
    return value if value in PREFERENCES[name] else PREFERENCES[name][0]


def translator_of(request: Request) -> Translator:
    # Browsers list their languages in order of preference.
    wishes = f"{preference(request, 'language')},{request.headers.get('accept-language', '')}"
    wish = re.search(rf"(?:^|,)\s*({'|'.join(LANGUAGES)})\b", wishes.lower())
    return Translator(wish[1] if wish else None, runtime_of(request).settings.zone)


def in_language(t: Translator, now: datetime) -> dict[str, Any]:
    return {
        **t.for_templates(),
        "translator": t,
        "language": t.language,
        "html_tag": t.html_tag,
        "number": t.number,
        "times": Times(t, now),
        "term": partial(text.term, t),
        "reasons": partial(in_words, t),
        "on_pages": partial(on_pages, t=t),
        "many_pages": partial(many_pages, t=t),
        "what_it_proves": partial(what_it_proves, t=t),
        "why_missing": partial(why_missing, t=t),
    }


def fragment(request: Request, template: str, /, **context: Any) -> str:
    query, t = request.url.query, translator_of(request)
    shared = {
        **in_language(t, runtime_of(request).clock.now()),
        "csrf": csrf_token(request),
        "here": request.url.path + (f"?{query}" if query else "")
        if request.method == "GET"
        else "/",
        "prefer": {name: preference(request, name) for name in PREFERENCES},
        "troubles": partial(banners.troubles, request),
        "what_is_in_use": partial(banners.what_is_in_use, request, t),
    }
    return templates().get_template(template).render(shared | context)


def page(request: Request, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
    """A page for someone who has been let in."""
    unread = count_unread(runtime_of(request))
    can_log_out = auth.login_secret(request) is not None
    context["has_channels"] = bool(runtime_of(request).settings.channels)
    html = fragment(request, template, unread=unread, can_log_out=can_log_out, **context)
    return HTMLResponse(html, status)


def error_page(request: Request, status: int, message: str) -> Response:
    """Anyone may be looking. From status 500 on, the database may be down, and is not read."""
    if is_partial(request):
        return PlainTextResponse(text.sentence(translator_of(request), message), status)
    troubles = partial(banners.troubles, request, ask_database=status < 500)
    template = "closed.html" if getattr(request.state, "awaits_set_up", False) else "error.html"
    html = fragment(request, template, code=status, message=message, troubles=troubles)
    return HTMLResponse(html, status)


def is_partial(request: Request) -> bool:
    """Whether a script asked, which will put the answer into the page that is open."""
    return "hx-request" in request.headers


def go_to(path: str) -> RedirectResponse:
    """`path` may come from a form, and so might name another site."""
    return RedirectResponse(path if _OWN_PATH.fullmatch(path) else "/", 303)


@dataclass(frozen=True, slots=True)
class Paged(Generic[T]):
    rows: list[tuple[int, T]]
    """Each with its position in the whole list."""
    total: int
    number: int
    last: int


def one_page(
    items: Sequence[T], number: int, only: Sequence[int] | None = None, size: int = _SIZE
) -> Paged[T]:
    positions = range(len(items)) if only is None else [n for n in only if n < len(items)]
    last = max(1, -(-len(positions) // size))
    number = min(number, last)
    shown = positions[(number - 1) * size : number * size]
    return Paged([(position, items[position]) for position in shown], len(positions), number, last)
