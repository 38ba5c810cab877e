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
from wakeline.monitor.drift import Timeline, with_drift
from wakeline.monitor.fleet import SHIP, Fleet, fastest_steps, learn_fleet, ships_of
from wakeline.monitor.flow import count_flow
from wakeline.monitor.references import References, choose_references, polylines, references_from
from wakeline.monitor.scoring import Scale, final_tallies, scale_signs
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
    drift: bool,
    threads: int | None,
) -> DefaultJudge:
    """`routes` has each track's route as an index, where `route_count` stands for none."""
    sample = np.sort(np.random.default_rng(0).permutation(len(tracks))[:SAMPLE])
    gait = measure_gait(tracks[sample])
    chosen = choose_references(routes, route_count, most_references)
    members = tracks[chosen]
    references = references_from(polylines(_marks(members, gait), members, gait), routes[chosen], route_count)
    itself = np.full((len(tracks), 2), [-1, 0])
    itself[chosen] = np.arange(len(chosen))[:, None] + [0, 1]
    probe = Trial(_marks(tracks[sample], gait), routes[sample], itself[sample])
    weights = weigh_terms(probe, references, gait)
    references = widened(references, weights[0])
    metric, confused = choose_balance(probe, references, weights, threads)
    likeness = choose_likeness(probe, references, weights, gait)
    blocks = [slice(*block) for block in track_blocks(tracks.offsets, 50_000)]
    fleet, ships = _fleet(tracks, gait, blocks, threads)

    def assess(others: References, barred: np.ndarray, scale: Scale | None = None) -> list[np.ndarray]:
        """Each track's peaks, its score and its last distance from a route."""

        def judge(block: slice) -> tuple[np.ndarray, ...]:
            part = Trial(_marks(tracks[block], gait), routes[block], barred[block])
            matches = part.matches(others, metric)
            counts = count_flow(part.marks, matches["gap"] / metric.weights[0], others, likeness, part.barred)
            tallies = final_tallies(part.marks, matches, counts, ships[block], scale)
            return (
                tallies["peaks"].copy(),
                tallies["scores"].max(axis=1),
                matches["route_distance"][part.lasts],
            )

        return list(map(np.concatenate, zip(*run_blocks(judge, blocks, threads, "Calibrating"), strict=True)))

    peaks, _, distances = assess(references, itself)
    scale, scores = scale_signs(peaks, confused, risk)
    timeline = Timeline.of(members.starts)
    if drift and timeline.drifts(tracks.starts[sample], probe.followed(references, metric)):
        apart = assess(timeline.sorted(references), timeline.company(tracks.starts), scale)[1]
        scores = with_drift(scores, apart)
    calibration = Calibration.of(scores, risk)
    corridor = _corridor(distances, routes < route_count)
    alarming = np.interp(calibration.threshold, scale.scores[ROUTE], scale.signs[ROUTE])
    metric = metric._replace(plausible=float(min(max(alarming, 1.0), corridor, FARTHEST)))
    return DefaultJudge(gait, references, fleet, metric, likeness, scale, calibration, corridor)


def _marks(tracks: Tracks, gait: Gait) -> Checkpoints:
    return place_checkpoints(Points.of(tracks), gait, np.zeros(len(tracks), WALK))


def _fleet(tracks: Tracks, gait: Gait, blocks: list[slice], threads: int | None) -> tuple[Fleet, np.ndarray]:
    ships = np.array(ships_of(tracks.ids))
    if not ships.any():
        return Fleet({}), np.zeros(len(ships), SHIP)
    steps = run_blocks(lambda block: fastest_steps(_marks(tracks[block], gait)), blocks, threads)
    return learn_fleet(ships, np.vstack(steps))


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
