"""Commands that run one stage by itself."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import (
    CHANGED,
    AsJson,
    Config,
    Exclude,
    ExitCode,
    Select,
    is_set_up,
    opened_on_nothing,
    settings_if_any,
    with_all_stored,
    with_stored,
)
from monitor.cli.output import counted, print_json, say
from monitor.domain.errors import UsageError

if TYPE_CHECKING:
    from monitor.config.settings import Settings
    from monitor.config.subscription import Subscription

log = logging.getLogger(__name__)

Encoding = Annotated[str | None, typer.Option(help="Such as gbk, where the text does not say.")]


def preview(
    url: Annotated[str, typer.Argument(help="A URL, or a subscription's name.")],
    site: Annotated[bool, typer.Option("--site", help="List the pages under the URL.")] = False,
    select: Select = None,
    exclude: Exclude = None,
    browser: Annotated[bool, typer.Option("--browser", help="Render it in Chromium.")] = False,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Show the blocks that a page yields, or the pages of a site."""
    from monitor.cli.show import line, link, text
    from monitor.config.hints import did_you_mean
    from monitor.pipeline import pages
    from monitor.runtime.config_file import subscription_of
    from monitor.runtime.masking import SecretMask

    settings = settings_if_any(config)
    everything = [*settings.subscriptions, *with_all_stored(settings)[1]]
    known = next((own for own in everything if url in (own.name, own.address)), None)
    if known is None and "://" not in url and "${" not in url:
        hint = did_you_mean(url, (own.name for own in everything))
        raise UsageError(f"expected a subscription's name, or an http:// or https:// URL{hint}")
    if site and known and not known.site:
        url, known = str(known.url or url), None
    address = {"site" if site else "url": None if known else url}
    given = subscription_of(**address, select=select, exclude=exclude)
    overrides = {key: getattr(given, key) for key in given.model_fields_set & {"select", "exclude"}}
    if browser:
        overrides["browser"] = True
    subscription = (known or given).model_copy(update=overrides)
    if subscription.site:
        _preview_site(settings, subscription, as_json)
        return
    page, hide = pages.preview(settings, subscription), SecretMask(subscription).hide
    for block in page.blocks:
        words, links = hide(block.text), [hide(one) for one in block.links]
        if as_json:
            heading = block.heading and hide(block.heading)
            print_json({"text": words, "urls": links, "heading": heading, "region": block.region})
            continue
        line(
            text(f"{block.region:<10} ", "dim"),
            text(words, "" if block.region == "main" else "dim"),
        )
        for one in links[:1]:
            link(one, indent=11)
    for feed in () if as_json else page.feeds:
        line(text("The page advertises a feed: ", "cyan"), hide(feed))


def _preview_site(settings: "Settings", subscription: "Subscription", as_json: bool) -> None:
    from monitor.pipeline.sites.preview import preview_site

    with opened_on_nothing(settings) as runtime:
        found = preview_site(runtime, subscription)
    for url in found.urls:
        if as_json:
            print_json({"url": url})
        else:
            say(url)
    if found.trouble:
        log.warning("The first page cannot be watched. %s", found.trouble)
    if found.disallowed:
        log.info("robots.txt forbids %s.", counted(found.disallowed, "more page"))
    pages = counted(len(found.urls), "page")
    log.info(f"{pages}." if found.is_whole else f"At least {pages}; a full crawl may find more.")
    if len(found.urls) > found.max_pages:
        log.warning("Only %d would be watched; raise max_pages, or exclude some.", found.max_pages)


def diff(
    old: Path,
    new: Path,
    url: Annotated[str | None, typer.Option(help="Where they came from, to resolve links.")] = None,
    select: Select = None,
    exclude: Exclude = None,
    encoding: Encoding = None,
    language: Annotated[str | None, typer.Option(help="The brief's. Default: the page's.")] = None,
    allow_loss: Annotated[
        bool, typer.Option("--allow-loss", help="Compare even if most of the text is gone.")
    ] = False,
    exit_code: ExitCode = False,
    as_json: AsJson = False,
    config: Annotated[Path | None, typer.Option("--config", "-c", hidden=True)] = None,
) -> None:
    """Compare two files as a check would."""
    from monitor.history.as_json import check_json
    from monitor.manage.comparison import Version, compare_versions, options_of
    from monitor.runtime.files import file_document

    options = options_of(url, select=select, exclude=exclude, encoding=encoding, language=language)
    before, after = (Version(str(path), file_document(path, url or "")) for path in (old, new))
    result, summary = compare_versions(before, after, options, allow_loss=allow_loss)
    if as_json:
        print_json(check_json(result, summary))
    else:
        from monitor.cli.show import show_ignored, show_result

        show_result(result, summary, whole=True)
        show_ignored(result.ignored)
    if result.status == "failed":
        raise typer.Exit(1)
    if exit_code and result.status == "changed":
        raise typer.Exit(CHANGED)


def summarize(
    file: Annotated[Path, typer.Argument(help="A diff text; - is standard input.")],
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
    config: Config = None,
) -> None:
    """Summarize a diff text, as JSON."""
    from monitor.manage.files import summarize_bytes
    from monitor.runtime.files import LARGEST_FILE, read_file, within_limit

    settings = settings_if_any(config)
    if settings.llm is None and is_set_up(config):
        settings = with_stored(settings)
    if str(file) == "-":
        data = within_limit(sys.stdin.buffer.read(LARGEST_FILE + 1), "the input")
    else:
        data = read_file(file)
    response = summarize_bytes(settings, data)
    print_json(response.model_dump(), indent=2 if sys.stdout.isatty() else None)
    if not response.content:
        cause = "holds no change, times aside" if data.strip() else "is empty"
        print(f"Nothing to summarize: the input {cause}.", file=sys.stderr)
    if response.status == "error":
        raise typer.Exit(1)
