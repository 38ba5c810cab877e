"""`wakeline evaluate`: how well routes are told apart, and strays caught, in a labelled file."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli import running
from wakeline.cli.options import Settings, given, option, option_group, with_thresholds
from wakeline.cli.reading import Reading, read_files, with_reading
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    import polars as pl

    from wakeline.tracks.collection import Tracks

app = typer.Typer()

#: What each column of the result is called on the screen, and its format.
MEASURES = {
    "risk": ("risk", ".2g"),
    "precision": ("precision", ".3f"),
    "recall": ("recall", ".3f"),
    "f1": ("F1", ".3f"),
    "accuracy": ("accuracy", ".3f"),
    "strays_caught": ("strays caught", ".1%"),
    "false_alarms": ("ordinary tracks flagged", ".1%"),
    "false_share": ("alarms that are false", ".1%"),
    "delay": ("seconds to an alarm", ",.0f"),
    "delay_share": ("as a share of the track", ".0%"),
    "ms_per_track": ("ms a track", ".2f"),
}


def _experiment(
    risk: Annotated[float | None, option("--risk", "P", "The risk level; by default 0.01.")] = None,
    train: Annotated[
        float | None, option("--train", "SHARE", "Learn from this share of each route (0.5).")
    ] = None,
    hidden: Annotated[
        float | None, option("--hide", "SHARE", "Test this share of the routes as strays.")
    ] = None,
    repeats: Annotated[int | None, option("--repeats", "N", "Average over N random splits (5).")] = None,
    neighbours: Annotated[
        int | None, option("--neighbours", "K", "The K of the paper's methods (3).")
    ] = None,
    seed: Annotated[int | None, option("--seed", "N", "Draws the splits (0).", min=0)] = None,
) -> Settings:
    return given(locals())


@app.command()
@with_thresholds
@with_reading
@option_group("experiment", _experiment)
def evaluate(
    reading: Reading,
    thresholds: Settings,
    experiment: Settings,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Tracks with a route each.")
    ] = None,
    label: Annotated[
        str, option("--label", "COLUMN", "The route column (label); -1 or empty is a stray.")
    ] = "label",
    method: Annotated[
        str, option("--method", "NAME,...", "auto (default), sshnn-icmp, icmp, cmc-sthd, cmc-hd, or all.")
    ] = "auto",
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Run the paper's experiment, not a file.")
    ] = False,
    prepared: Annotated[
        bool, typer.Option("--prepare", help="Clean the tracks and cut them into voyages.")
    ] = False,
    output: Annotated[str | None, option("--output", "FILE", "Write the table here too.", short="-o")] = None,
) -> None:
    """Measure how well routes are named and strays caught, on tracks whose routes are known."""
    from wakeline.io.writing import check_output, write_table
    from wakeline.monitor import evaluation
    from wakeline.monitor.model import METHODS
    from wakeline.simulate.patterns import simulate_patterns

    if bool(files) == simulated:
        raise WakelineError("Give either a labelled file or --simulated.")
    if files:
        running.check_outputs(files, output)
    check_output(output)
    if simulated:
        tracks, labels = simulate_patterns()
        experiment = {"train": 0.25, **experiment}
    else:
        tracks, labels = _labelled(files, reading, thresholds if prepared or thresholds else None, label)
    methods = METHODS if method == "all" else [name.strip() for name in method.split(",")]
    table = evaluation.evaluate(tracks, labels, methods, **experiment)
    _show(table)
    if output is not None:
        write_table(table, output)
        running.say_written(output)


def _labelled(files: Any, reading: Reading, thresholds: Settings | None, label: str) -> "tuple[Tracks, Any]":
    """A label belongs to a track as the file has it, so tracks are cut only on request."""
    from wakeline.tracks.preparation import prepare

    tracks = read_files(files, reading)
    if thresholds is not None:
        tracks = prepare(tracks, **thresholds)
        say_counts("Rows left out in all: {}", tracks.dropped)
    return tracks, tracks.attribute(label)


def _show(table: "pl.DataFrame") -> None:
    print(" " * 24 + "".join(f"{method:>12}" for method in table["method"]))
    for column, (name, form) in MEASURES.items():
        print(f"{name:24}" + "".join(f"{'-' if v is None else format(v, form):>12}" for v in table[column]))
    if silent := table.filter(~table["can_alarm"])["method"].to_list():
        say(f"As printed, {', '.join(silent)} cannot alarm here: CMC has no risk level, and ICMP needs")
        say("1 / risk calibration tracks on every route.")
