"""Channels: listed, added, edited and tried out."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Request, Response
from pydantic import Field

from monitor.manage import settings
from monitor.manage.channels import send_test_message
from monitor.manage.troubles import clear_channel_trouble
from monitor.web.api.shapes import Listing, Output, PathId, listing
from monitor.web.deps import CurrentRuntime, refreshed_runtime

router = APIRouter(tags=["channels"])

_EXAMPLE = {"name": "ops", "type": "webhook", "url": "https://example.com/hook"}
ChannelKeys = Annotated[dict[str, Any], Body(examples=[_EXAMPLE])]


class Channel(Output):
    id: int
    name: str
    type: str
    source: Literal["file", "database"]
    settings: dict[str, Any] = Field(description="Less those in `withheld`; of `url`, its host.")
    withheld: list[str] = Field(description="Keys that are set, but may hold credentials.")


@router.get("/channels")
def list_channels(runtime: CurrentRuntime) -> Listing[Channel]:
    return listing(map(_shown, settings.list_channels(runtime)))


@router.post("/channels", status_code=201)
def create_channel(
    request: Request, runtime: CurrentRuntime, keys: ChannelKeys, response: Response
) -> Channel:
    """Takes `name`, and the keys of a channel in the configuration file."""
    channel_id = settings.save(runtime, settings.Edit("channel", keys))
    response.headers["Location"] = f"/api/v1/channels/{channel_id}"
    return get_channel(refreshed_runtime(request), channel_id)


@router.get("/channels/{id}")
def get_channel(runtime: CurrentRuntime, id: PathId) -> Channel:
    return _shown(settings.one_channel(runtime, id))


@router.patch("/channels/{id}")
def update_channel(
    request: Request, runtime: CurrentRuntime, id: PathId, keys: ChannelKeys
) -> Channel:
    """Replaces the keys that are given. Null takes a key away."""
    settings.save(runtime, settings.Edit("channel", keys, id))
    return get_channel(refreshed_runtime(request), id)


@router.delete("/channels/{id}", status_code=204)
def remove_channel(request: Request, runtime: CurrentRuntime, id: PathId) -> None:
    settings.remove(runtime, "channel", id)
    refreshed_runtime(request)


@router.post("/channels/{id}/test", status_code=204)
def test_channel(runtime: CurrentRuntime, id: PathId) -> None:
    """Sends a sample change, and waits. A failure is a 424 with its cause."""
    name = settings.one_channel(runtime, id).name
    send_test_message(runtime.settings, name, runtime.clock)
    clear_channel_trouble(runtime, name)


def _shown(one: settings.Shown) -> Channel:
    return Channel(
        id=one.id,
        name=one.name,
        type=one.keys["type"],
        source="file" if one.is_in_file else "database",
        settings={"name": one.name, **one.keys},
        withheld=list(one.withheld),
    )
