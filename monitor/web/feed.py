"""The latest changes as an Atom feed."""

import re
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from jinja2 import Environment, PackageLoader

from monitor.domain.summary import Importance
from monitor.history.inbox import InboxFilter, list_changes
from monitor.manage.logins import keyed_digest
from monitor.notify.briefs import name_with_pages
from monitor.notify.text import linkable, one_line
from monitor.store.inbox import InboxItem
from monitor.text.links import page_name
from monitor.text.translation import Translator
from monitor.web.api.shapes import Words
from monitor.web.deps import CurrentRuntime
from monitor.web.origins import public_url
from monitor.web.site import site_of

router = APIRouter(include_in_schema=False)

_ENTRIES = 100
_NOT_XML = re.compile("[\ufffe\uffff]")


def _fit_for_xml(value: object) -> object:
    is_markup = hasattr(value, "__html__")
    return value if is_markup else _NOT_XML.sub("", one_line(str(value)))


def _name_of(item: InboxItem) -> str:
    assert item.teaser is not None
    source, t = replace(item.source, name=item.name), Translator(item.teaser.language)
    return name_with_pages(source, item.notices, item.teaser.page_count, t)


_templates = Environment(
    loader=PackageLoader("monitor.web"),
    autoescape=True,
    finalize=_fit_for_xml,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(linkable=linkable, name_of=_name_of, page_name=page_name)


@router.api_route("/feed.atom", methods=["GET", "HEAD"])
def feed(
    runtime: CurrentRuntime,
    request: Request,
    tag: Words | None = None,
    min_importance: Importance = "low",
) -> Response:
    items = list_changes(
        runtime, InboxFilter(tag, min_importance=min_importance), limit=_ENTRIES
    ).items
    # A reader shows an entry once, so one that has no summary yet waits for it.
    items = [item for item in items if item.teaser and not item.teaser.irrelevant_because]
    text = _templates.get_template("feed.xml").render(
        items=items,
        tag=tag,
        min_importance=min_importance,
        # Ids must stay the same whatever address the feed is read at.
        urn=f"urn:subscription-monitor:{keyed_digest(site_of(request).signing_key, 'feed')[:16]}",
        home=public_url(request) or str(request.base_url).rstrip("/"),
        updated=items[0].at if items else runtime.clock.now(),
    )
    return Response(text, media_type="application/atom+xml; charset=utf-8")
