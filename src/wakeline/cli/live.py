"""`wakeline watch` and `wakeline serve`: live verdicts."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli.options import Settings, option, with_thresholds
from wakeline.cli.reading import Reading, with_reading
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    from wakeline.server.feed import Feed
    from wakeline.server.traffic import News

app = typer.Typer()

SOURCES = "tcp://HOST:PORT, udp://HOST:PORT, the http:// address of an aircraft.json, a file to replay, or -."
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model file from `wakeline learn`.")]
Types = Annotated[str | None, option("--types", "MODEL", "Also tell each target's type, by this model.")]
Speed = Annotated[
    float, typer.Option(metavar="N", help="Replay files N times as fast as recorded; 0 is at full speed.")
]


@app.command()
@with_thresholds
@with_reading
def watch(
    model: Model,
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=SOURCES)],
    reading: Reading,
    thresholds: Settings,
    every_point: Annotated[bool, typer.Option("--every-point", help="Print a line for every point.")] = False,
    speed: Speed = 0,
    types: Types = None,
) -> None:
    """Print a JSON line whenever a track's verdict changes."""
    from wakeline.loading import load
    from wakeline.server.feed import Feed, open_sources, rules_for
    from wakeline.server.traffic import Traffic

    monitor, classifier = load(model, "monitor"), None if types is None else load(types, "types")
    opened = open_sources(sources, monitor, reading, speed)
    rules = rules_for(monitor, opened, **thresholds)
    feed = Feed(Traffic(monitor, rules, types=classifier, every_point=every_point), opened)
    try:
        with suppress(KeyboardInterrupt):
            feed.run(_print_changes)
    finally:
        feed.inbox.close()
    _say_totals(feed)


def _print_changes(news: "News") -> None:
    sys.stdout.write("".join(json.dumps(change) + "\n" for change in news.changes))
    sys.stdout.flush()


def _say_totals(feed: "Feed") -> None:
    received = sum(source.points for source in feed.sources)
    if received or not feed.errors:
        say(f"Received {received:,} points and judged {feed.traffic.judged:,}.")
        say_counts("Left out: {}", feed.dropped())
        say_counts("Overload: {}", feed.inbox.overload)
    if feed.errors:
        raise WakelineError(" ".join(feed.errors))


@app.command()
@with_thresholds
@with_reading
def serve(
    model: Model,
    reading: Reading,
    thresholds: Settings,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]...", help=f"{SOURCES} With none, post points to the API."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any free port.")] = 8000,
    token: Annotated[
        str | None, option("--token", "TEXT", "What clients must know.", envvar="WAKELINE_TOKEN")
    ] = None,
    state: Annotated[
        str | None, option("--state", "DIR", "Keep alerts and learning here, and not in MODEL.live.")
    ] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Keep calibrating on finished tracks.")] = False,
    webhook: Annotated[
        str | None, option("--webhook", "URL", "Post each alert here.", envvar="WAKELINE_WEBHOOK")
    ] = None,
    speed: Speed = 60,
    types: Types = None,
    tiles: Annotated[
        str | None, option("--tiles", "URL", "Map tiles, as https://host/{z}/{x}/{y}.png.")
    ] = None,
) -> None:
    """Show the traffic and its alerts on a live map, with an HTTP API."""
    from wakeline.loading import load
    from wakeline.server.feed import open_sources, rules_for
    from wakeline.server.service import Service
    from wakeline.server.serving import Server, address_of, listen
    from wakeline.server.store import learned_path

    with listen(host, port, token) as listener:
        monitor, classifier = load(model, "monitor"), None if types is None else load(types, "types")
        learned = learned_path(state or f"{model}.live", model)
        if learned.exists():
            monitor = load(learned, "monitor")
            say(f"Going on with what was learned in {learned}.")
        opened = open_sources(sources or [], monitor, reading, speed)
        rules = rules_for(monitor, opened, **thresholds)
        service = Service(monitor, opened, rules, learned, types=classifier, learn=learn, webhook=webhook)
        server = Server(service, title=Path(model).stem, token=token, tiles=tiles)
        say(f"Alerts are kept in {learned.parent}.")
        say(f"The live map is at {address_of(listener)} (Ctrl-C stops it).")
        server.run_on(listener)
