"""The default method: neighbours that stay close and move alike are one group."""

import numpy as np

from wakeline.activity.grouping.merging import merge
from wakeline.activity.grouping.pairs import measure, neighbours
from wakeline.activity.grouping.samples import Samples


def group_by_motion(samples: Samples, cliques: np.ndarray, spacing: float | None) -> np.ndarray:
    pairs = neighbours(samples)
    measures = measure(samples, pairs)
    share = measures.ticks / samples.lengths[pairs].max(axis=1)
    alike = (measures.slip < 0.5 * measures.speed) & (measures.speed * measures.ticks > measures.distance)
    nearest = np.full(len(samples), np.inf)
    np.minimum.at(nearest, pairs[alike & (share > 0.5)], measures.distance[alike & (share > 0.5), None])
    if np.isinf(nearest).all():
        return np.arange(len(samples))
    spacing = spacing or np.quantile(nearest[np.isfinite(nearest)], 0.25)
    scores = 0.7 - np.log(measures.distance / spacing + 1e-9) + 0.6 * np.log(share)
    machines = (cliques[pairs] >= 0).any(axis=1)
    scores = np.where(
        machines & alike, np.maximum(scores, 0.5 - measures.slip / (measures.speed + 1e-12)), scores
    )
    return merge(pairs, scores, cliques)
