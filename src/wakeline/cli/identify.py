"""`wakeline identify`: object types."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli import running
from wakeline.cli.options import Settings, given, option, with_scale, with_thresholds
from wakeline.cli.reading import Files, Reading, read_files, with_reading
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    from wakeline.identify.classifier import TypeClassifier
    from wakeline.tracks.collection import Tracks

app = typer.Typer(help="Tell what kind of object a track is, from its motion.")

Table = Annotated[
    str,
    option("--output", "FILE", "The suffix gives the format; by default CSV on standard output.", short="-o"),
]
Step = Annotated[float | None, option("--step", "S", "Resample at this interval; by default the usual one.")]
Families = Annotated[
    str | None, option("--features", "NAME,...", "Families of features: local, global, manoeuvre, place.")
]


def _listed(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",")]


@app.command()
@with_thresholds
@with_reading
def train(
    files: Files,
    reading: Reading,
    thresholds: Settings,
    output: Annotated[str, option("--output", "MODEL", "The model file to write.", short="-o")],
    label: Annotated[str, typer.Option(metavar="COLUMN", help="The column that holds the type.")] = "label",
    group: Annotated[
        str | None, option("--group", "COLUMN", "Hold tracks out by this column, and not by identity.")
    ] = None,
    report: Annotated[
        str | None, option("--report", "FILE", "Cross-validate, and write an HTML page.")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="The folds of the report.")] = 5,
    method: Annotated[str | None, option("--method", "NAME", "auto (the default), or paper.")] = None,
    risk: Annotated[
        float | None, option("--risk", "SHARE", "How often the plausible types may miss the true one (0.05).")
    ] = None,
    prior: Annotated[
        str | None, option("--prior", "NAME", "Expect types as in the training (the default), or equal.")
    ] = None,
    window: Annotated[float | None, option("--window", "S", "Judge stretches this long.")] = None,
    step: Step = None,
    features: Families = None,
    depth: Annotated[int | None, option("--depth", "N", "The network's hidden layers.")] = None,
    width: Annotated[int | None, option("--width", "N", "The units of each.")] = None,
    bottleneck: Annotated[int | None, option("--bottleneck", "N", "The length of a t-vector (16).")] = None,
    bottleneck_after: Annotated[
        int | None, option("--bottleneck-after", "N", "The layers before the bottleneck; by default all.")
    ] = None,
) -> None:
    """Learn types from tracks that have a label."""
    from wakeline.identify.classifier import TypeClassifier
    from wakeline.identify.jobs import train_on_raw

    network = {"depth": depth, "width": width, "bottleneck": bottleneck, "bottleneck_after": bottleneck_after}
    inputs = {"window": window, "step": step, "features": _listed(features)}
    model = TypeClassifier(**given({"method": method, "risk": risk, "prior": prior, **inputs, **network}))
    model.check_settings()
    running.check_outputs(files, output, report)
    raw = read_files(files, reading)
    try:
        tracks = train_on_raw(model, raw, label, group, **thresholds)
    except WakelineError as error:
        raise WakelineError(f"{running.name_of(files)}: {error}") from error
    _say_prepared(raw, tracks)
    say_counts("Tracks not learned from: {}", model.skipped_)
    say_counts("Learned from {} tracks", dict(zip(model.types_, model.counts_, strict=True)))
    say(f"Step {model.step_:g} s, window {model.window_:g} s.")
    model.save(output)
    running.say_written(output)
    if report is not None:
        _write_report(report, model, tracks, label, group, folds, running.name_of(files))


def _write_report(
    path: str, model: "TypeClassifier", tracks: "Tracks", label: str, group: str | None, folds: int, name: str
) -> None:
    from wakeline.identify.evaluation import evaluate_types
    from wakeline.report.types import write_types_report

    evaluation = evaluate_types(model, tracks, label, group, folds)
    split = f"held out by {group or 'identity'}"
    say(f"Accuracy {evaluation.accuracy:.1%}, balanced {evaluation.balanced_accuracy:.1%}, {split}.")
    if unscored := sorted(set(model.types_) - set(evaluation.by_type["type"])):
        split += f"; too few to hold out: {', '.join(unscored)}"
        say(f"Too few individuals or groups to hold out: {', '.join(unscored)}.")
    write_types_report(path, model, tracks, evaluation, subtitle=f"{name}, {split}")
    running.say_written(path)


def _say_prepared(raw: "Tracks", tracks: "Tracks") -> None:
    left_out = {cause: count - raw.dropped.get(cause, 0) for cause, count in tracks.dropped.items()}
    say_counts("Points left out: {}", {cause: count for cause, count in left_out.items() if count})
    say_counts("Values set aside: {}", tracks.repaired)


@app.command()
@with_scale
@with_thresholds
@with_reading
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A file from `identify train`.")],
    files: Files,
    reading: Reading,
    thresholds: Settings,
    scale: Settings,
    output: Table = "-",
) -> None:
    """Give each track its type, a confidence and the plausible types."""
    from wakeline.distributed.steps import identify_traffic
    from wakeline.io.writing import check_output, write_table
    from wakeline.loading import load

    running.check_outputs([*files, model], output)
    check_output(output)
    classifier = load(model, "types")
    with running.traffic_in(files, reading, scale, output) as traffic:
        outcome = identify_traffic(traffic, classifier, **thresholds)
        running.say_tally(outcome.tally, "tracks")
        if outcome.table is None or not outcome.tally.answers:
            raise WakelineError(f"No track of {running.name_of(files)} has enough points to tell its type.")
        say_counts("Types of {} tracks", outcome.tally.answers)
        write_table(outcome.table, output)
    running.say_written(output)


@app.command("features")
@with_reading
def export_features(
    files: Files, reading: Reading, output: Table = "-", features: Families = None, step: Step = None
) -> None:
    """Write each track's motion features as a table; by default the local and global ones."""
    from wakeline.identify.features import track_features
    from wakeline.io.writing import check_output, write_table

    running.check_outputs(files, output)
    check_output(output)
    settings = given({"families": _listed(features), "step": step})
    write_table(track_features(read_files(files, reading), **settings), output)
    running.say_written(output)


def airspace_demo(out: Path) -> None:
    """Train on simulated flights, and classify others."""
    from wakeline.io.writing import write
    from wakeline.simulate.airspace import simulate_airspace

    flights, new, model, report = (
        out / n for n in ("flights.csv", "new.csv", "types.wakeline", "types.html")
    )
    write(simulate_airspace(600)[0], flights)
    write(simulate_airspace(100, seed=1)[0], new)
    running.run_shown(
        "identify", "train", flights, "--label", "type", "-o", model, "--report", report, "--folds", 3
    )
    running.run_shown("identify", "predict", model, new, "-o", out / "types.csv")
    say(f"\nOpen in a browser:\n  {report.resolve().as_uri()}")
