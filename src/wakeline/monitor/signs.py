"""The signs that are watched along a track.

Two are fading mean distances: to the references being followed, and to any past traffic. Four are fading
evidence of one anomaly each: the logarithm of how much more traffic would be like the target if it were moved
aside, turned round, slowed down or sped up. Where there is little traffic of any kind that is near zero, so
the rare but ordinary voyages that blunt the distances do not blunt these. One is by how much a ship
outruns its own past voyages. The last three are how far its own reports contradict its positions.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import (
    CLAIMED_SPEED,
    CLAIMED_TURN,
    COURSE_TRUST,
    SLOW_TRUST,
    SPEED,
    STEP_TRUST,
    STRETCH,
    WEIGHT,
)
from wakeline.monitor.fleet import SHIP
from wakeline.monitor.flow import ALIKE, ALONG, AROUND, FASTER, LEVEL_AGAINST, LEVEL_WITH, OPPOSED, SLOWER

SIGNS = range(10)
ROUTE, AWAY, ASIDE, WRONG_WAY, HASTE, LAG, OUTRUNNING, OVERSTATED, UNDERSTATED, FALSE_COURSE = SIGNS
#: The gap fades over this many typical track lengths, and evidence over that many.
GAP_MEMORY, FLOW_MEMORY = 0.15, 0.8
#: The mean distance, and the evidence, count half when they rest on this many typical track lengths.
HALF_WAY, HALF_FLOW = 0.15, 0.35
#: Added to soft counts, so that a place with hardly any traffic says nothing about its flow.
FEW, FEW_AROUND = 0.04, 0.1
#: A gap to all traffic beyond the second number adds to the evidence of being aside, and a smaller one takes
#: from it, down to the first.
LEAST_GAP, EVEN_GAP = 0.03, 0.135
#: No checkpoint speaks against an anomaly by more than this, so an ordinary start cannot hide a later one.
AGAINST = 1.0
#: A track that follows one marked ordinary may be this many times as far off, and the flow has no say in it.
LEEWAY = 2.0
#: A ship has outrun its past by 1 at this much more than its top speed, as a difference of logarithms.
EXCESS = 0.07
#: Long steps cut corners and miss bursts, so a top speed measured over them is too low by this for each
#: typical track length that they are longer than the present one.
SHORTFALL = 1.5
#: A step contradicts its reports by up to 1: at this difference of logarithms in speed, or at the opposite
#: course. Speeds are compared only as far as the courses agree, within about that many radians.
FULL_LEAD, SAME_COURSE = 0.4, 0.35
#: Each step has this share in the mean contradiction. The sign begins at the second number, which one step
#: cannot reach, and grows by 1 with each third.
STEP_SHARE, TOLERATED, CONTRADICTION = 0.2, 0.25, 0.1

WATCHED = np.dtype(
    [
        ("values", np.float64, (len(SIGNS),)),
        ("evidence", np.float64, (len(SIGNS),)),  # That of the last stretch.
        ("way", np.float64),  # The fading way behind all the evidence.
        ("ship", SHIP),
        ("contradictions", np.float64, (3,)),  # The fading means behind the last three signs.
    ]
)


@kernel(_nrt=False)
def move_signs(watched: np.record, point: np.ndarray, match: np.record, counts: np.ndarray) -> None:
    """Take in a checkpoint, with its `following.MATCH` and `flow.COUNTS`."""
    signs, weight, leeway = watched.values, match.weight, LEEWAY if match.vouched else 1.0
    gap = np.sqrt(match.gap) / leeway
    signs[ROUTE] = match.distance / leeway * match.way / (match.way + HALF_WAY)
    signs[AWAY] += weight / (weight + GAP_MEMORY) * (gap - signs[AWAY])
    if watched.ship.voyages > 0 and point[WEIGHT] > 0:
        _outrun(watched, point)
    if np.isfinite(point[CLAIMED_TURN]):
        _contradict(watched, point, match.vouched)
    stretch, before = point[STRETCH], watched.way
    if stretch == 0:
        return
    fade = np.exp(-stretch / FLOW_MEMORY)
    watched.way = fade * before + stretch
    keep, rate = fade * (before + HALF_FLOW) / (watched.way + HALF_FLOW), stretch / (watched.way + HALF_FLOW)
    aside = (counts[AROUND] + FEW_AROUND) * np.sqrt((gap + LEAST_GAP) / EVEN_GAP) / (counts[ALONG] + FEW)
    alike, trust = counts[ALIKE] + FEW, point[STEP_TRUST]
    # Aircraft keep to levels by their direction, which tells most where the traffic is thin.
    by_level = (counts[LEVEL_AGAINST] + 1.0) / (counts[LEVEL_WITH] + 1.0)
    by_level **= 1 / (1 + counts[ALIKE] + counts[OPPOSED])
    for sign, ratio, trusted in (
        (ASIDE, aside, trust),
        (WRONG_WAY, by_level * (counts[OPPOSED] + FEW) / alike, trust),
        # In a turn a step cuts the corner by chance, and so do those that it is compared with.
        (HASTE, (counts[SLOWER] + FEW) / alike, point[COURSE_TRUST]),
        (LAG, (counts[FASTER] + FEW) / alike, point[SLOW_TRUST]),
    ):
        watched.evidence[sign] = 0.0 if match.vouched else trusted * max(np.log(ratio), -AGAINST)
        signs[sign] = keep * signs[sign] + rate * watched.evidence[sign]


@kernel(_nrt=False)
def _outrun(watched: np.record, point: np.ndarray) -> None:
    ship = watched.ship
    room = 1 / ship.voyages + SHORTFALL * max(ship.stride - point[WEIGHT], 0.0)
    lead = max(point[SPEED] - ship.top - room, 0.0) / EXCESS
    # One fast step may come from one wrong report.
    watched.values[OUTRUNNING], watched.evidence[OUTRUNNING] = min(lead, watched.evidence[OUTRUNNING]), lead


@kernel(_nrt=False)
def _contradict(watched: np.record, point: np.ndarray, vouched: bool) -> None:
    turn, lead = point[CLAIMED_TURN], (point[CLAIMED_SPEED] - point[SPEED]) / FULL_LEAD
    by_speed = min(max(lead, -1.0), 1.0) * np.exp(-((turn / SAME_COURSE) ** 2))
    by_course = max(0.5 - np.cos(turn), 0.0) / 1.5  # From 60 degrees on, which wind and current hardly reach.
    means = watched.contradictions
    # Steps that are too fast and too slow cancel, as those from a jittery clock do.
    for index, step in enumerate((0.0, 0.0, 0.0) if vouched else (by_speed, -by_speed, by_course)):
        means[index] += STEP_SHARE * point[STEP_TRUST] * (step - means[index])
        watched.values[OVERSTATED + index] = max(means[index] - TOLERATED, 0.0) / CONTRADICTION
        watched.evidence[OVERSTATED + index] = step / TOLERATED
