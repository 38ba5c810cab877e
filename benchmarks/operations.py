"""Recognising operations: simulated decks, MEVA, CAVIAR and speed."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from wakeline.activity.bindings import Binder
from wakeline.activity.cues import measures_of
from wakeline.activity.detector import ActivityDetector
from wakeline.activity.events import stays_of
from wakeline.activity.playbook import Playbook, read_documents
from wakeline.activity.scoring import average_precision, detection_precision
from wakeline.simulate.deck import simulate_deck
from wakeline.tracks.tables import from_table

MEVA_LABELS = {
    "person_loads_vehicle": "loading",
    "person_unloads_vehicle": "unloading",
    "person_carries_heavy_object": "carrying",
    "person_enters_vehicle": "entering",
    "person_exits_vehicle": "leaving",
}
#: The first day whose clips are tested on. The four days before it are learned from.
MEVA_TEST_DAY = "2018-03-15"
#: Test decks have 2.5 times the noise of training, and twice as many broken tracks.
HEAVY = {"noise": 0.25, "broken": 0.3}


def meva_groups(days: pl.Expr):
    """The tracks and events of some days, with every event a scene of its own, since its group is given."""
    events = pl.read_parquet(DATA / "activity/meva/events.parquet").filter(days)
    events = events.with_columns(group=pl.format("{}/{}", "scene", "event_id"))
    members = events.select("scene", "group", track_id="track_ids").explode("track_id")
    points = pl.read_parquet(DATA / "activity/meva/tracks.parquet").cast({"track_id": pl.Int64})
    points = points.join(members, on=["scene", "track_id"], maintain_order="left").drop("scene", "frame")
    return from_table(points.rename({"group": "scene"})), events.drop("scene").rename({"group": "scene"})


def summaries(tracks, events) -> dict[str, np.ndarray]:
    """For the forest: statistics of every measure that the detector has, in each operation's roles."""
    scene = ActivityDetector("vehicles", join=False).analyse(tracks).scene
    playbook = Playbook(read_documents("vehicles"))
    groups, _ = stays_of(events, scene)
    blocks = {}
    for operation in playbook.operations.values():
        roles = operation.question.roles
        if str(roles) in blocks:
            continue
        sources, spans = Binder(scene, playbook).within(groups, operation.question)
        owners, cases = spans.cases(scene)
        values = np.array([cases.measure(*measure) for measure in measures_of(len(roles))]).T
        block = np.full((len(groups), 7 * values.shape[1]), -1e3)
        for span in np.argsort(
            spans.last - spans.first
        ):  # The longest binding of a group comes last, and stays.
            own = values[owners == span]
            parts = own.mean(0), own.std(0), own.min(0), own.max(0), own[0], own[-1], own[-1] - own[0]
            block[sources[span]] = np.concatenate(parts)
        blocks[str(roles)] = block
    return np.hstack(list(blocks.values()))


def meva_precisions(train, test) -> dict[str, dict[str, float]]:
    from sklearn.ensemble import RandomForestClassifier

    known, truth = (
        events["label"].replace_strict(MEVA_LABELS, default="other") for _, events in (train, test)
    )
    labelled = train[1].with_columns(label=known).filter(pl.col("label") != "other")
    forest = RandomForestClassifier(500, random_state=0).fit(summaries(*train), known.to_numpy())
    renamed = labelled.with_columns(pl.col("label") + "?")
    scores = {
        "forest": dict(zip(forest.classes_, forest.predict_proba(summaries(*test)).T, strict=True)),
        "theory": ActivityDetector("vehicles", join=False).fit(train[0], labelled).score_groups(*test),
        "untrained": ActivityDetector("vehicles").score_groups(*test),
        "no theory": ActivityDetector(join=False)
        .fit(train[0], renamed)
        .score_groups(*test)
        .rename(lambda n: n[:-1]),
    }
    return {
        method: {
            name: average_precision((truth == name).to_numpy(), np.asarray(own[name]))
            for name in MEVA_LABELS.values()
        }
        for method, own in scores.items()
    }


def meva():
    """MEVA's given groups: learned on four days, tested on the fifth. All other events are the negatives."""
    day = pl.col("scene").str.slice(0, 10)
    precisions = meva_precisions(meva_groups(day < MEVA_TEST_DAY), meva_groups(day >= MEVA_TEST_DAY))
    mean = {method: np.mean(list(own.values())) for method, own in precisions.items()}
    forest = f"random forest {mean['forest']:.3f}"
    figure("mAP, theory `vehicles`, trained", mean["theory"], peer=forest, at_least=round(mean["forest"], 3))
    for name, value in precisions["theory"].items():
        figure(f"AP, {name}", value, peer=f"{precisions['forest'][name]:.3f}")
    figure("mAP, no theory: learned from the labels alone", mean["no theory"], peer=forest)
    figure("mAP, theory `vehicles`, untrained", mean["untrained"])


@cache
def decks(first_seed: int, rounds: int, heavy: bool):
    """A recording for each number of concurrent operations from 1 to 6."""
    options = HEAVY if heavy else {}
    return [simulate_deck(count, rounds=rounds, seed=first_seed + count, **options) for count in range(1, 7)]


def as_scenes(recordings):
    """The tracks and events of several decks, as the scenes of one data set."""
    named = [(pl.lit(str(index)).alias("scene"), deck) for index, deck in enumerate(recordings)]
    points = pl.concat(deck.tracks.to_polars().with_columns(scene) for scene, deck in named)
    return from_table(points), pl.concat(deck.events.with_columns(scene) for scene, deck in named)


def mean_precision(detector, tracks, events) -> float:
    return np.mean(list(detection_precision(detector.predict(tracks), events).values()))


def in_other_terms(tracks, events):
    """The same recording in pixels, with types and labels that no theory knows."""
    extra = tracks.extra.with_columns(pl.col("w", "h") * 12, pl.col("type").str.reverse())
    renamed = events.with_columns(pl.col("label").str.reverse())
    return replace(tracks, x=tracks.x * 12, y=tracks.y * 12, extra=extra), renamed


def simulated():
    """Simulated decks, from tracks to detections, on unseen seeds with heavier noise than in training."""
    train, test = as_scenes(decks(100, 6, False)), as_scenes(decks(200, 15, True))
    detector = ActivityDetector().fit(*train)
    figure(
        f"mAP, 1 to 6 concurrent operations, {len(test[1])} events",
        mean_precision(detector, *test),
        at_least=0.95,
    )
    for count, deck in enumerate(decks(200, 15, True), 1):
        figure(f"mAP, {count} concurrent", mean_precision(detector, deck.tracks, deck.events))
    figure("mAP, untrained", mean_precision(ActivityDetector(), *test))
    for grouping in ("windows", "motion"):
        detector.grouping = grouping
        figure(f"mAP, grouping={grouping!r}", mean_precision(detector, *test))
    learned = ActivityDetector().fit(*in_other_terms(*train))
    figure(
        "mAP, no theory: unknown types and labels, in pixels", mean_precision(learned, *in_other_terms(*test))
    )


def intervals():
    """Simulated decks: mAP against the time between steps, trained and tested at each."""
    train, test = as_scenes(decks(100, 6, False)), as_scenes(decks(200, 15, True))
    for interval in (0.04, 0.1, 0.25, 0.5, 1, 2, 3, 5):
        figure(f"mAP, {interval:g} s", mean_precision(ActivityDetector(interval=interval).fit(*train), *test))


def caviar():
    """CAVIAR with no theory, whole clips to detections; each third of the clips is held out in turn."""
    points, events = (
        pl.read_parquet(DATA / f"activity/caviar/{name}.parquet") for name in ("tracks", "events")
    )
    clips, found = sorted(points["scene"].unique()), []
    for fold in range(3):
        held = pl.col("scene").is_in(clips[fold::3])
        detector = ActivityDetector().fit(from_table(points.filter(~held)), events.filter(~held))
        found.append(detector.predict(from_table(points.filter(held))))
    for label, value in detection_precision(pl.concat(found), events, 0.3).items():
        figure(f"AP at overlap 0.3, {label} ({(events['label'] == label).sum()} events)", value)


def speed():
    """Joining, grouping and recognition of simulated decks at 10 positions a second."""
    train = simulate_deck(4, rounds=30, seed=1)
    detector = ActivityDetector().fit(train.tracks, train.events)
    minutes = (simulate_deck(6, seed=seed).tracks for seed in range(300, 400))
    minute = next(tracks for tracks in minutes if len(tracks) == 20)
    for grouping in ("windows", "roles"):
        detector.grouping = grouping
        seconds = best_seconds(lambda: detector.analyse(minute))
        figure(
            f"one minute, 20 tracks, grouping={grouping!r}", seconds, "s", peer="the paper: 19 s", at_most=0.2
        )
    for rounds in (10, 60, 240):
        tracks = simulate_deck(6, rounds=rounds, seed=2).tracks
        seconds = best_seconds(lambda tracks=tracks: detector.analyse(tracks), 1, False)
        figure(f"{rounds} minutes, {len(tracks):,} tracks", 1000 * seconds / rounds, "ms a minute")
    seconds = best_seconds(lambda: ActivityDetector().fit(train.tracks, train.events), 1, False)
    figure("training on 30 minutes", seconds, "s", peer="the paper: 75 s on its 48 clips")
    with tempfile.TemporaryDirectory() as folder:
        for name, recording in (("one minute", minute), ("240 minutes", tracks)):
            recording.to_polars().write_parquet(source := Path(folder) / "tracks.parquet")
            seconds, _ = run_measured("-m", "wakeline", "activity", "detect", source)
            figure(f"`wakeline activity detect`, {name}", seconds, "s")


if __name__ == "__main__":
    run_sections(meva, simulated, intervals, caviar, speed)
