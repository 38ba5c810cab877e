"""Fit one member on each fold's complement, and calibrate on the tracks that each member has not seen."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.progress import stage
from wakeline.base.threads import run_blocks
from wakeline.identify.evidence import Calibration, Evidence
from wakeline.identify.features import FAMILIES, WINDOW_STEPS, Extractor, spread
from wakeline.identify.members import Blend, Vote
from wakeline.identify.network import Shape
from wakeline.identify.novelty import Novelty
from wakeline.identify.scaling import Scaler, bounded
from wakeline.identify.scoring import Scorer
from wakeline.identify.windows import FEWEST_POINTS, Windows, draw
from wakeline.tracks.collection import Tracks, offsets_of

FOLDS = 5
FEWEST_EXAMPLES, MOST_EXAMPLES = 2000, 80_000
#: The share of examples that are cut short, so that a young track can be classified.
SHORT_SHARE = 0.15
MOST_CALIBRATION_TRACKS = 2000  # A fold.
MOST_CALIBRATION_WINDOWS = 100  # A track.


@dataclass(frozen=True)
class Method:
    member: type[Blend] | type[Vote]
    members: int
    families: tuple[str, ...]
    depth: int
    width: int
    disturbed: bool
    examples_a_window: int
    most_examples_a_member: int


METHODS = {
    "auto": Method(Blend, FOLDS, ("local", "global", "manoeuvre"), 1, 96, True, 3, 30_000),
    "paper": Method(Vote, 1, ("local", "global"), 7, 128, False, 1, MOST_EXAMPLES),
}


@dataclass(frozen=True)
class Lessons:
    """Labelled tracks that are long enough to learn from."""

    tracks: Tracks
    types: np.ndarray
    names: list[str]
    folds: np.ndarray


def usual_window(tracks: Tracks, step: float, asked: float | None) -> float:
    """The window asked for; else whole tracks where they are too short to be worth cutting; else 60 steps."""
    if asked is not None:
        if not FEWEST_POINTS * step <= asked < np.inf:
            raise WakelineError(
                f"window must be at least {FEWEST_POINTS} steps of {step:g} s, not {asked!r}. "
                "Give a longer window, or a shorter step."
            )
        return float(asked)
    longest = float(np.quantile(tracks.ends - tracks.starts, 0.95))
    short = np.median(tracks.lengths) <= 3 * WINDOW_STEPS and longest <= 10 * WINDOW_STEPS * step
    return max(longest, FEWEST_POINTS * step) if short else WINDOW_STEPS * step


def fit_scorer(
    lessons: Lessons,
    method: Method,
    families: tuple[str, ...],
    shape: Shape,
    step: float,
    window: float,
    seed: int,
    threads: int | None,
) -> Scorer:
    extractor = Extractor.fit(lessons.tracks, tuple(dict.fromkeys((*families, "manoeuvre"))), step)
    with stage("Computing features"):
        windows = _draw_examples(lessons, method, step, window, np.random.default_rng(seed))
        features = extractor.of_windows(lessons.tracks, windows, threads, seed if method.disturbed else None)
        usable = ~np.isnan(features).all(axis=1)
        types, folds = lessons.types[windows.owner[usable]], lessons.folds[windows.owner[usable]]
        _check_examples(types, lessons.names, step)
        scaler = Scaler.fit(features[usable][:10_000])
        scaled = scaler.scale(features[usable])
    columns = np.arange(sum(len(FAMILIES[family]) for family in families))
    columns = columns[scaler.gain[columns] > 0] if scaler.gain[columns].any() else columns
    inputs = bounded(scaled[:, columns])
    copies = max(len(windows) / _windows_held(lessons.tracks, window).sum(), 1.0)

    def fit_member(fold: int) -> Blend | Vote:
        rows = np.flatnonzero(folds != fold)
        rows = np.roll(rows, fold * len(rows) // FOLDS)[: method.most_examples_a_member]
        rows = np.r_[rows, np.flatnonzero(~np.isin(types, types[rows]))]  # Every member must know every type.
        return method.member.fit(inputs[rows], types[rows], shape, copies, seed + fold)

    members = _fit_quietly(fit_member, method.members, threads)
    novelty = Novelty.fit(scaled, extractor.names, folds)
    return Scorer(window, extractor, scaler, columns, members, novelty)


def _draw_examples(
    lessons: Lessons, method: Method, step: float, window: float, rng: np.random.Generator
) -> Windows:
    """Windows in random order, equally many of each type. A long track gives more, but not in proportion."""
    tracks, types = lessons.tracks, lessons.types
    held = _windows_held(tracks, window)
    count = int(np.clip(method.examples_a_window * held.sum(), FEWEST_EXAMPLES, MOST_EXAMPLES))
    chances = np.sqrt(held) / np.bincount(types, np.sqrt(held))[types] / len(lessons.names)
    marks = (np.arange(count) + rng.random()) / count
    owners = rng.permutation(np.minimum(np.searchsorted(np.cumsum(chances), marks), len(types) - 1))
    return draw(tracks, owners, _draw_durations(tracks, count, step, window, rng), rng)


def _windows_held(tracks: Tracks, window: float) -> np.ndarray:
    return np.clip((tracks.ends - tracks.starts) / window, 1, tracks.lengths / (FEWEST_POINTS - 1))


def _draw_durations(
    tracks: Tracks, count: int, step: float, window: float, rng: np.random.Generator
) -> np.ndarray:
    """Mostly whole windows. Where tracks are judged whole, how long they last may tell their type, so an
    example is only cut to less than nearly all of them last.
    """
    brief, usual = np.quantile(tracks.ends - tracks.starts, [0.1, 0.5])
    shortest = FEWEST_POINTS * step
    longest = np.clip(brief if usual <= window else window, shortest, window)
    short = rng.random(count) < SHORT_SHARE * np.log(longest / shortest) / max(
        np.log(window / shortest), 1e-9
    )
    return np.where(short, shortest * (longest / shortest) ** rng.random(count), window)


def _check_examples(types: np.ndarray, names: list[str], step: float) -> None:
    counts = np.bincount(types, minlength=len(names))
    if not counts.all():
        raise WakelineError(
            f"No track of the type {names[counts.argmin()]!r} lasts for two steps of {step:g} s. "
            "Give a shorter step, or leave the type out."
        )


def _fit_quietly(
    fit_member: Callable[[int], Blend | Vote], count: int, threads: int | None
) -> tuple[Blend | Vote, ...]:
    """Members share the cores, one each. Stopping early is meant, so scikit-learn need not warn of it."""
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        return tuple(run_blocks(fit_member, range(count), threads, "Training"))


def calibrate(
    scorer: Scorer, lessons: Lessons, prior: np.ndarray, risk: float, seed: int, threads: int | None
) -> Calibration:
    """Score every held-out track whole, and as it was at a random earlier time."""
    rng = np.random.default_rng(seed)
    full: list[np.ndarray] = []
    early: list[np.ndarray] = []
    types = []
    for fold in range(len(scorer.members)):
        chosen = np.flatnonzero(lessons.folds == fold)
        chosen = _evenly_by_type(chosen, lessons.types[chosen], MOST_CALIBRATION_TRACKS)
        lengths = np.minimum(lessons.tracks.lengths[chosen], MOST_CALIBRATION_WINDOWS * WINDOW_STEPS)
        shortened = np.ceil(FEWEST_POINTS * (lengths / FEWEST_POINTS) ** rng.random(len(chosen)))
        for sums, counts in ((full, lengths), (early, np.minimum(shortened.astype(np.int64), lengths))):
            sums.append(
                scorer.blind_to(fold).evidence(_beginnings(lessons.tracks, chosen, counts), threads).sums
            )
        types.append(lessons.types[chosen])
    whole, part = np.vstack(full), np.vstack(early)
    part = np.where(part[:, :1] > 0, part, whole)
    usable = whole[:, 0] > 0
    return Calibration.fit(
        Evidence(whole[usable]), Evidence(part[usable]), np.concatenate(types)[usable], prior, risk
    )


def _evenly_by_type(indices: np.ndarray, types: np.ndarray, most: int) -> np.ndarray:
    kinds = [indices[types == kind] for kind in np.unique(types)]
    return np.concatenate([indices[:0], *(kind[spread(len(kind), most // len(kinds))] for kind in kinds)])


def _beginnings(tracks: Tracks, chosen: np.ndarray, counts: np.ndarray) -> Tracks:
    offsets = offsets_of(counts)
    rows = np.repeat(tracks.offsets[chosen] - offsets[:-1], counts) + np.arange(offsets[-1])
    return tracks.take(rows, offsets, tracks.ids[chosen])
