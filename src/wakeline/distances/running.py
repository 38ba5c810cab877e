"""Large jobs: refusing those that cannot fit in memory, and stopping the others on Ctrl-C."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks
from wakeline.distances.forms import STOP

#: Results of fewer bytes than this are not worth a look at the free memory.
_SMALL = 50_000_000


def free_memory() -> float:
    """The bytes this process can still take, as far as the system and a container's limit tell."""
    sizes = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        sizes += [
            1024 * int(kb) for kb in re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
        ]
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def check_memory(size: int, what: str, remedy: str) -> None:
    """Refuse a result of `size` bytes that will not fit."""
    if size > _SMALL and size > (free := free_memory()):
        raise WakelineError(
            f"{what} would take {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free. {remedy}"
        )


def run_stoppable(
    work: Callable[[Any], None],
    blocks: Sequence[Any],
    settings: np.ndarray,
    threads: int | None,
    description: str,
) -> None:
    """`run_blocks` while this thread waits, so that Ctrl-C can stop the kernels even within one long pair."""
    with ThreadPoolExecutor(1) as pool:
        try:
            job = pool.submit(copy_context().run, run_blocks, work, blocks, threads, description)
            while not wait([job], timeout=0.2).done:  # On Windows an endless wait ignores Ctrl-C.
                pass
            job.result()
        except BaseException:
            settings[STOP] = 1.0
            raise
