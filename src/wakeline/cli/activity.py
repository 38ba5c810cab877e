"""`wakeline activity`: groups and their operations."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli.options import Settings, given, option, option_group
from wakeline.cli.reading import Files, Reading, read_files, with_reading
from wakeline.cli.running import check_outputs, name_of
from wakeline.cli.terminal import say, say_counts
from wakeline.cli.video import track

if TYPE_CHECKING:
    from wakeline.activity.analysis import Analysis
    from wakeline.activity.detector import ActivityDetector

app = typer.Typer(help="Find what groups of objects do together on a deck, apron or yard.")
app.command()(track)

#: At most so many breaches get a line of their own on standard error.
MOST_WARNINGS = 10


def _settings(
    theory: Annotated[str | None, option("--theory", "NAME", "deck (default), vehicles or a file.")] = None,
    grouping: Annotated[
        str | None, option("--grouping", "NAME", "roles (default), windows, motion or ga-lcvqe.")
    ] = None,
    interval: Annotated[float | None, option("--interval", "S", "Seconds between steps; 0.25.")] = None,
    scale: Annotated[float | None, option("--scale", "N", "The tracks' units a metre.")] = None,
    threshold: Annotated[float | None, option("--threshold", "P", "The least probability; 0.5.")] = None,
    join: Annotated[
        bool | None, typer.Option("--join/--no-join", help="Join broken tracks first.", show_default=False)
    ] = None,
) -> Settings:
    return given(locals())


with_settings = option_group("settings", _settings)


@app.command()
@with_reading
@with_settings
def train(
    files: Files,
    events: Annotated[str, option("--events", "FILE", "A table of label, start, end and track_ids.")],
    output: Annotated[str, option("--output", "MODEL", "The model file to write.", "-o")],
    settings: Settings,
    reading: Reading,
    learned: Annotated[
        str | None, option("--learned-theory", "FILE", "Write the conditions found for new labels.")
    ] = None,
) -> None:
    """Learn operations from typed tracks and labelled events."""
    from wakeline.activity.detector import ActivityDetector
    from wakeline.activity.event_tables import EVENT_COLUMNS, read_event_file
    from wakeline.base.output import replacing

    check_outputs([*files, events, *_theory_file(settings)], output, learned)
    labelled = read_event_file(events, *EVENT_COLUMNS, **reading)
    detector = ActivityDetector(**settings).fit(read_files(files, reading), labelled)
    _say_training(detector)
    detector.save(output)
    say(f"Saved {output}.")
    if learned and not detector.learned_:
        say(f"The theory has every label already, so {learned} is not written.")
    elif learned:
        with replacing(learned) as temporary:
            temporary.write_text(detector.learned_theory(), "utf-8")


@app.command()
@with_reading
@with_settings
def detect(
    files: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] FILE...", help="A model from `train`, if any, and typed tracks."),
    ],
    settings: Settings,
    reading: Reading,
    output: Annotated[str | None, option("--output", "FILE", "The table of operations.", "-o")] = None,
    model: Annotated[str | None, option("--model", "MODEL", "The model, if not given first.")] = None,
    groups: Annotated[str | None, option("--groups", "FILE", "Known groups: a table with track_ids.")] = None,
    breaches: Annotated[str | None, option("--breaches", "FILE", "The table of safety breaches.")] = None,
    report: Annotated[str | None, option("--report", "FILE", "A timeline and playback, as HTML.")] = None,
) -> None:
    """Recognise operations and breaches of safety rules. With no model, the theory alone decides."""
    from wakeline.activity.event_tables import read_event_file
    from wakeline.io.writing import check_output, write_table

    if model is None:
        model = next(filter(_is_model, (files[0], files[-1])), None)
        files = [file for file in files if file != model]
    if not files:
        raise WakelineError(f"{model} is a model. Give a file of tracks after it.")
    inputs = [*files, *filter(None, (model, groups)), *_theory_file(settings)]
    check_outputs(inputs, output, breaches, report)
    check_output(output)
    check_output(breaches)
    detector = _detector(model, settings)
    known = read_event_file(groups, "track_ids", **reading) if groups else None
    analysis = detector.analyse(read_files(files, reading), known)
    _say_analysis(analysis)
    write_table(analysis.operations, output)
    if breaches:
        write_table(analysis.breaches, breaches)
    if report:
        from wakeline.report.activity import write_activity_report

        write_activity_report(report, analysis, source=name_of(files))
        say(f"Wrote {report}.")


def deck_demo(out: Path) -> None:
    """Learn from a simulated flight deck, then recognise the operations of three unseen minutes."""
    from wakeline.activity.detector import ActivityDetector
    from wakeline.activity.scoring import detection_precision
    from wakeline.io.writing import write, write_table
    from wakeline.report.activity import write_activity_report
    from wakeline.simulate.deck import simulate_deck

    history = simulate_deck(4, rounds=25, seed=1)
    today = simulate_deck(5, rounds=3, noise=0.2, seed=27)
    write(history.tracks, out / "history.csv")
    write_table(history.events, out / "events.csv")
    write(today.tracks, out / "today.csv")
    detector = ActivityDetector().fit(history.tracks, history.events)
    _say_training(detector)
    detector.save(out / "deck.wakeline")
    analysis = detector.analyse(today.tracks)
    _say_analysis(analysis)
    precisions = detection_precision(analysis.operations, today.events).values()
    say(f"Against the {len(today.events)} true operations: mAP {sum(precisions) / len(precisions):.2f}.")
    write_table(analysis.operations, out / "operations.csv")
    write_table(analysis.breaches, out / "breaches.csv")
    write_activity_report(out / "operations.html", analysis, source="a simulated flight deck")
    say(f"Open {out / 'operations.html'} for the timeline and the playback.")


def _is_model(path: str) -> bool:
    """Whether a file is named like a model or holds one's manifest. Tracks may come in a zip too."""
    import zipfile

    from wakeline.io.model_file import MANIFEST

    packed = Path(path).is_file() and zipfile.is_zipfile(path)
    return path.endswith(".wakeline") or (packed and zipfile.Path(path, MANIFEST).exists())


def _theory_file(settings: Settings) -> list[str]:
    return [settings["theory"]] if Path(settings.get("theory", "")).is_file() else []


def _detector(model: str | None, settings: Settings) -> Any:
    from wakeline.activity.detector import ActivityDetector
    from wakeline.loading import load

    if model is None:
        return ActivityDetector(**settings)
    if "theory" in settings:
        raise WakelineError(f"{model} holds its own theory. Leave out --theory, or train again with it.")
    detector = load(model, "activity")
    vars(detector).update(settings)
    return detector


def _say_training(detector: "ActivityDetector") -> None:
    say_counts("Learned from {} events", detector.examples_)
    say_counts("Events left out: {}", detector.skipped_)
    if detector.learned_:
        say(f"Not in the theory, so learned from their examples alone: {', '.join(detector.learned_)}.")
    if detector.ignored_:
        say(f"Seen but never labelled, so no longer looked for: {', '.join(detector.ignored_)}.")


def _say_analysis(analysis: "Analysis") -> None:
    if analysis.scale != 1:
        say(f"Taking {analysis.scale:.3g} of the tracks' units for one of the theory's; --scale sets it.")
    say_counts("Objects of types that no operation uses: {}", analysis.unused)
    if analysis.operations.is_empty():
        say("Found no operation.")
    say_counts("Found {} operations", Counter(analysis.operations["operation"]))
    for breach in analysis.breaches.head(MOST_WARNINGS).iter_rows(named=True):
        when = (
            f"{breach['start']:.1f} s" if isinstance(breach["start"], float) else f"{breach['start']:%F %T}"
        )
        offenders = ", ".join(breach["other_ids"] or breach["track_ids"])
        say(f"Breach at {when} by track {offenders}: {breach['message']}")
    if len(analysis.breaches) > MOST_WARNINGS:
        say(f"There are {len(analysis.breaches):,} breaches in all; --breaches writes them to a file.")
