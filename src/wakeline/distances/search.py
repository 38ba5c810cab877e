"""`nearest`: each track's nearest neighbours, exactly, without the matrix."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import thread_count
from wakeline.distances import kernels
from wakeline.distances.bounds import grow_tree, keys_of
from wakeline.distances.comparison import Comparison, compare
from wakeline.distances.features import Source
from wakeline.distances.running import check_memory, run_stoppable


class Neighbours(NamedTuple):
    """A row for each query, nearest first. Of equally near tracks, the earlier comes first."""

    indices: np.ndarray
    distances: np.ndarray


def nearest(
    queries: Source,
    references: Source | None = None,
    k: int = 1,
    metric: str = "hausdorff",
    *,
    threads: int | None = None,
    **options: Any,
) -> Neighbours:
    """The `k` references nearest to each query, by any metric and options of `pairwise`.

    Without `references`, each query's neighbours are found among the other queries.
    """
    workers = thread_count(threads)
    if not isinstance(k, Integral) or k < 1:
        raise WakelineError(f"k must be a whole number of 1 or more, not {k!r}.")
    comparison = compare(queries, references, metric, options)
    count, available = len(queries), len(comparison.b) - (references is None)
    if count and k > available:
        raise WakelineError(
            f"k is {k}, but there are {available:,} tracks to choose from. Lower k or add tracks."
        )
    check_memory(40 * count * int(k), f"{k:,} neighbours for each of {count:,} tracks", "Lower k.")
    found = Neighbours(np.full((count, k), len(comparison.b), np.int64), np.full((count, k), np.inf))
    if count:
        _search(comparison, references is None, workers, found)
    ranks = np.lexsort(found)
    indices, distances = (np.take_along_axis(values, ranks, axis=1) for values in found)
    return Neighbours(indices, distances**2 if comparison.squares else distances)


def _search(comparison: Comparison, own: bool, workers: int, found: Neighbours) -> None:
    a, b, form, settings, _ = comparison
    query_keys, reference_keys = keys_of(b, form, settings)
    if not own:
        query_keys, _ = keys_of(a, form, settings)
    tree, search = grow_tree(reference_keys), kernels.search(form)
    cap = 1.0 if form.rule in ("lcss", "edr") else np.inf
    longest = max(a.lengths.max(), b.lengths.max())
    inputs = (a.columns, a.offsets, b.columns, b.offsets, tree.order, settings)

    def work(block: np.ndarray) -> None:
        search(*inputs, block, query_keys, tree.node_keys, tree.track_keys, cap, own, longest, *found)

    # In the tree's order, one query after another meets the same references, which then stay in the cache.
    queue = tree.order if own else np.arange(len(a))
    blocks = np.array_split(queue, min(len(a), max(16 * workers, len(a) // 500)))
    run_stoppable(work, blocks, settings, workers, "Finding nearest tracks")
