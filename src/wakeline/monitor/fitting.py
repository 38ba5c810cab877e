"""Fit the default method: measure the traffic, pick references and a distance, then score every track.

Each track is scored against all references but itself, so the whole history serves for both.
"""

from __future__ import annotations

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks, track_blocks
from wakeline.monitor.calibration import Calibration
from wakeline.monitor.checkpoints import LARGEST, WALK, Checkpoints, Gait, Points, place_checkpoints
from wakeline.monitor.default import DefaultJudge
from wakeline.monitor.fleet import fastest_steps, learn_fleet, ships_of
from wakeline.monitor.flow import count_flow
from wakeline.monitor.references import choose_references, polylines, references_from
from wakeline.monitor.scoring import peaks_of, scale_signs
from wakeline.monitor.signs import ROUTE
from wakeline.monitor.weighing import Trial, choose_balance, choose_likeness, spread_of, weigh_terms
from wakeline.monitor.widths import widened
from wakeline.tracks.collection import Tracks
from wakeline.tracks.thresholds import scatter, weighted_median

#: A typical track has this many checkpoints, if it reports often enough.
STEPS = 32
#: Scales are measured on at most this many tracks.
SAMPLE = 300
#: A route is never plausible beyond this mean distance, and is that wide if nothing else is ordinary.
FARTHEST = 6.0


def fit_default(
    tracks: Tracks,
    routes: np.ndarray,
    route_count: int,
    risk: float,
    most_references: int | None,
    threads: int | None,
) -> DefaultJudge:
    """`routes` has each track's route as an index, where `route_count` stands for none."""
    sample = np.sort(np.random.default_rng(0).permutation(len(tracks))[:SAMPLE])
    gait = measure_gait(tracks[sample])
    chosen = choose_references(routes, route_count, most_references)
    members = tracks[chosen]
    references = references_from(polylines(_marks(members, gait), members, gait), routes[chosen], route_count)
    own = np.full(len(tracks), -1)
    own[chosen] = np.arange(len(chosen))

    def trial(which: np.ndarray | slice) -> Trial:
        return Trial(
            _marks(tracks[which], gait), routes[which], np.column_stack([own[which], own[which] + 1])
        )

    def fastest(block: tuple[int, int]) -> np.ndarray:
        return fastest_steps(_marks(tracks[slice(*block)], gait))

    def assess(block: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        part = trial(slice(*block))
        matches = part.matches(references, metric)
        counts = count_flow(part.marks, matches["gap"] / metric.weights[0], references, likeness, part.barred)
        return peaks_of(part.marks, matches, counts, others[slice(*block)]), matches[part.lasts]

    probe = trial(sample)
    weights = weigh_terms(probe, references, gait)
    references = widened(references, weights[0])
    metric, confused = choose_balance(probe, references, weights, threads)
    likeness = choose_likeness(probe, references, weights, gait)
    blocks, ships = track_blocks(tracks.offsets, 50_000), np.array(ships_of(tracks.ids))
    steps = np.vstack(run_blocks(fastest, blocks, threads)) if ships.any() else np.zeros((len(ships), 3))
    fleet, others = learn_fleet(ships, steps)
    assessed = run_blocks(assess, blocks, threads, "Calibrating")
    peaks, lasts = (np.concatenate(column) for column in zip(*assessed, strict=True))
    scale, scores = scale_signs(peaks, confused, risk)
    calibration = Calibration.of(scores, risk)
    corridor = _corridor(lasts["route_distance"], routes < route_count)
    alarming = np.interp(calibration.threshold, scale.scores[ROUTE], scale.signs[ROUTE])
    metric = metric._replace(plausible=float(min(max(alarming, 1.0), corridor, FARTHEST)))
    return DefaultJudge(gait, references, fleet, metric, likeness, scale, calibration, corridor)


def _marks(tracks: Tracks, gait: Gait) -> Checkpoints:
    return place_checkpoints(Points.of(tracks), gait, np.zeros(len(tracks), WALK))


def measure_gait(tracks: Tracks) -> Gait:
    """The typical sizes of these tracks, whose times must rise."""
    steps, space = tracks.steps(), tracks.space()
    lengths = np.bincount(tracks.owners, steps)
    if not lengths.any():
        raise WakelineError("No track of the history moves, so there are no routes to learn.")
    length = float(max(np.median(lengths[lengths > 0]), np.quantile(lengths, 0.9) / 4))
    moved = np.flatnonzero(steps > 0)
    # The median over the way travelled, so that time at rest does not count. Nor does a jump count much.
    speeds = steps[moved] / (tracks.time[moved] - tracks.time[moved - 1])
    speed = weighted_median(speeds, np.minimum(steps[moved], length / STEPS))
    step = max(length / STEPS, 0.7 * np.median(steps[moved]))
    altitudes = tracks.alt[np.isfinite(tracks.alt)]
    jitter, bobbing = (4 * scatter(each, tracks.time, tracks.owners) for each in (space, tracks.alt[:, None]))
    x, y, z = [*np.median(space, axis=0).tolist(), 0.0][:3]
    return Gait(
        tracks.geographic,
        (x, y, z),
        length=length,
        speed=speed,
        step=float(step),
        reach=float(max(2 * step, 1.25 * np.quantile(steps[moved], 0.95))),
        jitter=float(max(jitter, step / 100)),
        altitude_jitter=float(max(bobbing, spread_of(altitudes) / 20) or LARGEST),
    )


def _corridor(distances: np.ndarray, routed: np.ndarray) -> float:
    """How far from its route a track may be and still be on it."""
    if routed.all() or not routed.any():  # There is no other ordinary traffic to tell it from.
        return float(max(2 * distances[routed].max(initial=0.0), FARTHEST))
    return float(1.25 * np.quantile(distances[routed], 0.95))
