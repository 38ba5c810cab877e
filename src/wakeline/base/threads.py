"""The parallel driver: serial kernels run on blocks of work in plain threads.

The calling thread only waits between blocks, so Ctrl-C takes effect as soon as the running blocks end.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import pairwise
from typing import TypeVar

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.progress import stage

Block = TypeVar("Block")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """The number asked for; by default `WAKELINE_THREADS`, or else every core this process may use."""
    asked = os.environ.get("WAKELINE_THREADS") if threads is None else threads
    if asked is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not str(asked).isdigit() or int(asked) < 1:
        raise WakelineError(f"The number of threads must be a whole number of 1 or more, not {asked!r}.")
    return int(asked)


def run_blocks(
    work: Callable[[Block], Result],
    blocks: Sequence[Block],
    threads: int | None = None,
    description: str | None = None,
) -> list[Result]:
    """Call `work` on every block and return the results in order. A `description` reports progress."""
    workers = min(thread_count(threads), len(blocks))
    pool = ThreadPoolExecutor(workers) if workers > 1 else None
    results = []
    try:
        with stage(description, len(blocks)) if description else nullcontext() as advance:
            for result in pool.map(work, blocks) if pool else map(work, blocks):
                results.append(result)
                if advance:
                    advance(1)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return results


def track_blocks(offsets: np.ndarray, points: int = 200_000) -> list[tuple[int, int]]:
    """Ranges `(first, end)` of whole tracks, each with about `points` points."""
    count = len(offsets) - 1
    if offsets[-1] <= points:
        return [(0, count)] if count else []
    edges = np.unique(np.r_[0, np.searchsorted(offsets, np.arange(points, offsets[-1], points)), count])
    return list(pairwise(edges.tolist()))
