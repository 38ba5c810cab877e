"""Groups of real people and of simulated crews, the paper's comparison, track repair, and their speed."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import pair_confusion_matrix, rand_score

import wakeline as wl
from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from wakeline.activity.grouping.kinds import kinds_of
from wakeline.activity.groups import METHODS, find_groups, find_groups_over_time
from wakeline.activity.video import PretrainedDetector, repair_tracks, track_video
from wakeline.activity.video.boxes import SIDES, read_boxes
from wakeline.simulate.deck import simulate_deck

MOT = DATA / "activity" / "mot"
PETS = MOT / "PETS09-S2L1"
#: The default's constants were chosen on these scenes, and on decks with seeds below `UNSEEN`.
CHOSEN_ON = ("eth", "students03")
UNSEEN = 1000

Scene = tuple[wl.Tracks, np.ndarray]


def labelled_scenes(folder: Path) -> Iterator[tuple[str, wl.Tracks, np.ndarray]]:
    """Each scene's name, tracks and true groups, with overlapping groups merged."""
    points, events = (pl.read_parquet(folder / f"{name}.parquet") for name in ("tracks", "events"))
    for (scene,), own in points.sort("scene", maintain_order=True).group_by("scene", maintain_order=True):
        tracks = wl.read(own)
        together = np.zeros((len(tracks), len(tracks)), bool)
        for ids in events.filter(scene=scene)["track_ids"]:
            members = np.isin(tracks.ids, ids.cast(pl.String).to_list())
            together |= np.outer(members, members)
        yield scene, tracks, connected_components(together)[1]


def pairwise_f1(*results: tuple[np.ndarray, np.ndarray]) -> float:
    """F1 of the pairs put in one group, pooled over the (truth, found) of several scenes."""
    (_, wrong), (missed, right) = sum(pair_confusion_matrix(*result) for result in results)
    return 2 * right / (2 * right + wrong + missed)


def by_threshold(tracks: wl.Tracks) -> np.ndarray:
    """The peer: link pairs with a mean distance under 1.3 m over 70% of the longer life."""
    points = tracks.to_polars().select(
        "time", "x", "y", owner=tracks.owners, life=tracks.lengths[tracks.owners]
    )
    links = (
        points.join(points, on="time")
        .group_by("owner", "owner_right")
        .agg(
            distance=((pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2)
            .sqrt()
            .mean(),
            share=pl.len() / pl.max_horizontal("life", "life_right").first(),
        )
        .filter(pl.col("distance") < 1.3, pl.col("share") >= 0.7)
    )
    together = np.zeros((len(tracks), len(tracks)), bool)
    together[links["owner"], links["owner_right"]] = True
    return connected_components(together)[1]


def without(tracks: wl.Tracks, *columns: str) -> wl.Tracks:
    return replace(tracks, extra=tracks.extra.drop(columns))


def decks(count: int, noise: float = 0.2) -> list:
    return [simulate_deck(1 + seed % 6, seed=UNSEEN + seed, noise=noise, broken=0) for seed in range(count)]


def people() -> None:
    """Groups of real people (ETH and UCY), by pairwise F1, with one setting for all scenes."""
    scores = []
    for scene, tracks, truth in labelled_scenes(DATA / "activity" / "eth_ucy"):
        found = find_groups(tracks), by_threshold(tracks), find_groups(without(tracks, "type"))
        scores.append([pairwise_f1((truth, labels)) for labels in found])
        role = "constants chosen here" if scene in CHOSEN_ON else "held out"
        figure(f"{scene} ({role})", scores[-1][0], peer=f"1.3 m threshold {scores[-1][1]:.3f}")
    ours, peer, untyped = np.mean(scores, axis=0)
    figure("mean", ours, peer=f"1.3 m threshold {peer:.3f}", at_least=0.92)
    figure("mean, not told that they are people", untyped)
    clips = [
        (truth, find_groups(tracks)) for _, tracks, truth in labelled_scenes(DATA / "activity" / "caviar")
    ]
    figure("CAVIAR, 19 clips in pixels, brief meetings included (held out)", pairwise_f1(*clips))


def crews() -> None:
    """Crews on 60 simulated decks with 1 to 6 operations, unseen seeds and 0.2 m of noise."""
    scenes = decks(60)
    for name, columns in (("with boxes", ()), ("without boxes", ("w", "h"))):
        results = [(deck.groups, find_groups(without(deck.tracks, *columns))) for deck in scenes]
        figure(f"pairwise F1, {name}", pairwise_f1(*results))
    covered, exact = [], []
    for deck in scenes:
        groups = find_groups_over_time(deck.tracks).rows()
        for _, start, end, ids in deck.events.rows():
            during = [
                set(own) for _, a, b, own in groups if min(b, end) - max(a, start) > 0.6 * (end - start)
            ]
            covered.append(any(group >= set(ids) for group in during))
            exact.append(set(ids) in during)
    figure("in windows: operations with all participants in one group", np.mean(covered))
    figure("in windows: and with nobody else in it", np.mean(exact))


def comparison() -> None:
    """The paper's comparison: Rand index, then the share of scenes with the right number of groups."""
    clips: list[Scene] = []
    for _, tracks, truth in labelled_scenes(DATA / "activity" / "eth_ucy"):
        for start in np.linspace(tracks.time.min(), tracks.time.max() - 20, 10):
            if len(clip := tracks.keep_points((tracks.time >= start) & (tracks.time < start + 20))) >= 4:
                clips.append((clip, truth[np.isin(tracks.ids, clip.ids)]))
    _compare("simulated decks", [(deck.tracks, deck.groups) for deck in decks(30)], METHODS)
    _compare(
        "20 s clips of people", clips, ("motion", "ga-lcvqe", "kmeans")
    )  # No constraints: the rest repeat.


def _compare(name: str, scenes: list[Scene], methods: tuple[str, ...]) -> None:
    for method in methods:
        counts = ("a random count", "the true count") if method in ("lcvqe", "cvqe", "kmeans") else ("",)
        for told in counts:
            random, rows = np.random.default_rng(0), []
            for tracks, truth in scenes:
                cliques = kinds_of(tracks).clique
                bound = cliques >= 0
                fewest, true = np.bincount(cliques[bound]).max(initial=1), len(set(truth))
                count = {"": None, "the true count": true}.get(told, random.integers(fewest, len(tracks) + 1))
                labels = find_groups(tracks, method, count=count)
                broken = len(set(zip(labels[bound], cliques[bound], strict=True))) < bound.sum()
                rows.append((rand_score(truth, labels), len(set(labels)) == true, broken))
            rand, right, broken = np.mean(rows, axis=0)
            notes = f"right count {right:.0%}, a constraint broken in {broken:.0%}"
            figure(f"{len(scenes)} {name}: {method}{told and f', given {told}'}", rand, f"({notes})")


def idf1(tracks: wl.Tracks, sequence: Path, last_frame: int | None = None, thinned: bool = False) -> float:
    """`thinned` tracks are interpolated first, so that the frames they leave out do not count as misses."""
    from trackers.eval.box import box_iou
    from trackers.eval.identity import compute_identity_metrics

    truth = read_boxes(sequence / "gt" / "gt.txt").table.select("frame", "id", *SIDES).to_numpy()
    frame, w, h = tracks.extra.select("frame", "w", "h").to_numpy().T
    found = np.column_stack([frame, tracks.owners, tracks.x - w / 2, tracks.y - h / 2, w, h])
    if thinned:
        found = np.concatenate([_at_every_frame(own) for own in np.split(found, tracks.offsets[1:-1])])
    frames = range(1, (last_frame or int(truth[:, 0].max())) + 1)
    real, ours = ([boxes[boxes[:, 0] == number, 1:] for number in frames] for boxes in (truth, found))
    overlaps = [box_iou(a[:, 1:], b[:, 1:], box_format="xywh") for a, b in zip(real, ours, strict=True)]
    ids = ([boxes[:, 0].astype(int) for boxes in side] for side in (real, ours))
    return compute_identity_metrics(*ids, overlaps)["IDF1"]


def _at_every_frame(boxes: np.ndarray) -> np.ndarray:
    frames = np.arange(boxes[0, 0], boxes[-1, 0] + 1)
    return np.column_stack([np.interp(frames, boxes[:, 0], column) for column in boxes.T])


def repair() -> None:
    """IDF1 before and after repair. Its constants were chosen on PETS; TUD-Campus is held out."""
    for name, file, fps, target in (
        ("PETS09-S2L1, no frame rate given", PETS / "det" / "det.txt", None, 0.65),
        ("PETS09-S2L1, at its 7 frames a second", PETS / "det" / "det.txt", 7, 0.65),
        ("TUD-Campus", MOT / "TUD-Campus" / "det" / "det.txt", None, None),
        ("PETS09-S2L1, the true tracks as input", PETS / "gt" / "gt.txt", 7, None),
        ("TUD-Campus, the true tracks as input", MOT / "TUD-Campus" / "gt" / "gt.txt", None, None),
    ):
        raw, sequence = track_video(file, fps=fps, repair="none"), file.parents[1]
        mended, paper = repair_tracks(raw), idf1(repair_tracks(raw, "paper"), sequence, thinned=True)
        peer = f"unrepaired {idf1(raw, sequence):.3f} ({len(raw)} tracks); the paper's repair {paper:.3f}"
        figure(name, idf1(mended, sequence), f"({len(mended)} tracks)", peer=peer, at_least=target)


def detector() -> None:
    """facebook/detr-resnet-50 on the first 24 frames of the PETS video, end to end."""
    if not find_spec("transformers"):
        print("| skipped: needs the detector extra | | | |")
        return
    model, start = PretrainedDetector(), time.process_time()
    tracks = track_video(PETS / "vtest.avi", model, types=["person"], frames=24)
    seconds = time.process_time() - start
    peer = idf1(track_video(PETS / "det" / "det.txt", fps=10, frames=24), PETS, 24)
    figure(
        "IDF1", idf1(tracks, PETS, 24), f"({len(tracks)} tracks)", peer=f"the supplied detections {peer:.3f}"
    )
    figure("processor time a frame", seconds / 24, "s")


def speed() -> None:
    """Speed of grouping and repair."""
    scene = next(d.tracks for seed in range(99) if len((d := simulate_deck(6, seed=seed)).tracks) == 20)
    name = "a minute of 20 tracks"
    figure(f"{name}: find_groups", best_seconds(lambda: find_groups(scene)), "s", peer="the paper: 9 s")
    figure(f"{name}: in windows", best_seconds(lambda: find_groups_over_time(scene)), "s")
    figure(
        f"{name}: ga-lcvqe", best_seconds(lambda: find_groups(scene, "ga-lcvqe")), "s", peer="the paper: 9 s"
    )
    seconds = best_seconds(lambda: wl.ActivityDetector().predict(scene))
    figure(f"{name}: grouping and recognition", seconds, "s", peer="the paper: 19 s", at_most=0.2)
    for minutes in (10, 100):
        long = simulate_deck(6, rounds=minutes).tracks
        seconds = best_seconds(lambda long=long: find_groups_over_time(long), 2, warm_up=False)
        figure(f"{minutes} minutes ({long.n_points:,} points) in windows, a minute", seconds / minutes, "s")
    crowd = max((tracks for _, tracks, _ in labelled_scenes(DATA / "activity" / "eth_ucy")), key=len)
    peer = f"1.3 m threshold in polars {best_seconds(lambda: by_threshold(crowd)):.3f} s"
    figure(f"students03, {len(crowd)} people", best_seconds(lambda: find_groups(crowd)), "s", peer=peer)
    ships = wl.read(DATA / "sea" / "us_coastal_2020_06_30.parquet")
    figure(f"{len(ships):,} ships, {ships.n_points:,} points", best_seconds(lambda: find_groups(ships)), "s")
    detections = PETS / "det" / "det.txt"
    raw = track_video(detections, repair="none")
    figure("PETS, 795 frames: tracking and repair", best_seconds(lambda: track_video(detections)), "s")
    figure("PETS: repair alone", best_seconds(lambda: repair_tracks(raw)), "s")
    with tempfile.TemporaryDirectory() as folder:
        command = ("-m", "wakeline", "activity", "track", detections, "-o", Path(folder) / "tracks.txt")
        figure("PETS: `wakeline activity track`", run_measured(*command)[0], "s")


if __name__ == "__main__":
    run_sections(people, crews, comparison, repair, detector, speed)
