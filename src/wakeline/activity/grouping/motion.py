"""The default method: neighbours that stay close and move alike are one group.

Each rule gives every pair a score, the logarithm of how many times farther apart the two could be and still
be linked. No rule knows the unit of length.
"""

import numpy as np

from wakeline.activity.grouping.kinds import Kinds
from wakeline.activity.grouping.pairs import TINY, Measures, measure, neighbours
from wakeline.activity.grouping.samples import Samples, medians

#: Companions are linked up to this many spacings apart, if they are there together for a whole typical life.
REACH = 2.0
#: That reach goes with these powers of the share of the longer life, and of a typical life, that they share.
SHARE_POWER, LENGTH_POWER = 0.7, 0.2
#: A rigid pair is linked up to this many spacings apart.
RIGID_REACH = 5.0
#: A pair is steady, or even rigid, if its offset wanders by less than this share of the way travelled.
STEADY, RIGID = 0.03, 0.006
#: Companions' velocities differ by less than this share of the scene's usual speed.
MOST_SLIP = 0.75
#: Or their offset wanders by less than this share of a given spacing, for where no one walks, speed is noise.
STANDING = 0.25
#: Where a smaller share of the tracks has a steady companion, only the steady pairs are linked.
SOCIABLE = 0.2
#: The least, usual and greatest spacing of people, in seconds of walking.
WALKING_SPACING = (0.5, 0.7, 1.2)
#: Equipment is linked to what moves with it up to this many times their mean size away;
#: if sizes are unknown, up to so many times its type's usual distance from a partner, and seconds of travel.
SIZE_REACH, TYPE_REACH, HEADWAY = 4.5, 3.0, 25.0
#: Two things touch within this many times the geometric mean of their sizes; so many ticks of it link them.
CONTACT, CONTACT_TICKS = 1.5, 10
#: Something without a box is taken to be this many seconds of walking in size.
UNBOXED_SIZE = 1.4
#: Two things move alike if their velocities differ by less than this share of their speed.
SLIP = 0.5
#: In formation a distance varies by less than this share of the way travelled; more if a person keeps it.
STRETCH, PERSON_STRETCH = 0.03, 0.1
#: However long the way, it varies by less than this share of the reach.
MOST_STRETCH = 0.13


def score_pairs(samples: Samples, kinds: Kinds, spacing: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of neighbours, and a score for each that is above 0 if the two belong together."""
    pairs, walk = neighbours(samples), _walking_speed(samples, kinds)
    sizes = np.where(np.isnan(kinds.size), UNBOXED_SIZE * walk, kinds.size)
    measures = measure(samples, pairs, CONTACT * np.sqrt(sizes[pairs].prod(axis=1)))
    equipped = kinds.equipment[pairs].any(axis=1)
    scores = np.empty(len(pairs))
    scores[~equipped] = _companions(pairs[~equipped], measures.of(~equipped), samples, kinds, spacing, walk)
    scores[equipped] = _crews(pairs[equipped], measures.of(equipped), samples, kinds)
    return pairs, scores


def _walking_speed(samples: Samples, kinds: Kinds) -> float:
    """The median speed of people while they move, in units a second; NaN if there are none."""
    speeds = np.linalg.norm(samples.velocities[kinds.person[samples.owners]], axis=1) / samples.step
    return float(np.median(speeds[speeds >= np.quantile(speeds, 0.98) / 3])) if len(speeds) else np.nan


def _companions(
    pairs: np.ndarray, pair: Measures, samples: Samples, kinds: Kinds, spacing: float | None, walk: float
) -> np.ndarray:
    """Scores of pairs of people or untyped tracks, by how close the scene's steadiest pairs keep."""
    if not len(pairs):
        return np.empty(0)
    share = pair.ticks / samples.lengths[pairs].max(axis=1)
    steady = (share > 0.5) & (pair.slip < SLIP * pair.speed)
    steady &= (pair.wander < np.hypot(STEADY * pair.path, pair.jitter)) & (pair.path > 3 * pair.distance)
    copies = pair.distance < 1e-6 * pair.path  # One object reported twice says nothing about spacing.
    nearest = _nearest(pairs[steady & ~copies], pair.distance[steady & ~copies], len(samples))
    nearest, loose = nearest[np.isfinite(nearest)], ~kinds.equipment & (samples.lengths > 0)
    people = kinds.person[loose].all()
    pace = walk * samples.step if people else np.median(pair.speed[steady] if steady.any() else pair.speed)
    trusted = people or spacing is not None or len(nearest) >= SOCIABLE * loose.sum()
    standing = np.zeros(len(pairs), bool) if spacing is None else pair.wander < STANDING * spacing
    spacing = spacing or _spacing(nearest, walk if people else None)

    length = np.minimum(pair.ticks / np.median(samples.lengths[loose]), 2.0)
    reach = REACH * spacing * share**SHARE_POWER * length**LENGTH_POWER
    reach[steady & (pair.wander < RIGID * pair.path)] *= RIGID_REACH / REACH
    reach[copies] = np.maximum(reach, 2 * pair.distance)[copies]
    allowed = (pair.slip <= MOST_SLIP * pace) | standing if trusted else steady
    return np.where(allowed, np.log(reach / pair.distance + TINY), -np.inf)


def _spacing(nearest: np.ndarray, walking_speed: float | None) -> float:
    """How close companions keep. Strangers who happen to keep pace are farther, hence a low quantile."""
    seen = float(np.quantile(nearest, 0.25)) if len(nearest) else None
    if walking_speed is None:
        return seen or 0.0
    least, usual, greatest = np.multiply(WALKING_SPACING, walking_speed)
    return float(np.clip(seen or usual, least, greatest))


def _crews(pairs: np.ndarray, pair: Measures, samples: Samples, kinds: Kinds) -> np.ndarray:
    """Scores of pairs with equipment, which move in formation or rest against each other."""
    lives = samples.lengths[pairs]
    formation = (pair.slip < SLIP * pair.speed) & (pair.ticks > 0.4 * lives.min(axis=1))
    slack = np.where(kinds.person[pairs].any(axis=1), PERSON_STRETCH, STRETCH)
    formation &= (pair.stretch < slack * pair.path) & (2 * pair.path > pair.distance)
    cliques = kinds.clique[pairs]
    formation &= (cliques[:, 0] != cliques[:, 1]) | (cliques[:, 0] < 0)

    nearest = _nearest(pairs[formation], pair.distance[formation], len(samples))
    known = np.isfinite(nearest) & kinds.equipment
    usual = medians(nearest[known], kinds.type[known], kinds.type.max(initial=0) + 1)[kinds.type[pairs]]
    unboxed = np.minimum(TYPE_REACH * np.fmax(*usual.T), HEADWAY * pair.speed / samples.step)
    sizes = kinds.size[pairs].mean(axis=1)
    reach = np.where(np.isnan(sizes), unboxed, SIZE_REACH * sizes)
    # Of two things that compete for a partner, the closer and the more alike in motion wins.
    scores = np.log(reach / pair.distance + TINY) * (1 - pair.slip / (SLIP * pair.speed + TINY))
    scores = np.where(formation & (scores > 0) & (pair.stretch < MOST_STRETCH * reach), scores, -np.inf)
    resting = pair.touching >= np.minimum(CONTACT_TICKS, 0.6 * lives.max(axis=1))
    resting &= ~kinds.traffic[pairs].all(axis=1)  # A car park is no group.
    return np.maximum(scores, np.where(resting, 1e-3 * pair.touching / pair.ticks, -np.inf))


def _nearest(pairs: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
    """The distance of each track from its closest partner among `pairs`; infinite if it has none."""
    nearest = np.full(count, np.inf)
    np.minimum.at(nearest, pairs, distances[:, None])
    return nearest
