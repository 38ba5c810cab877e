"""What every benchmark shares: the data folder, timing, and one way to print a figure."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

DATA = Path(os.environ.get("WAKELINE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def best_seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The shortest of several runs, after one that compiles and fills caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


#: A process inherits its parent's peak memory, so a small one stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_measured(*arguments: object, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Run Python with these arguments in a new process; return its seconds and its peak memory in GB."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    run = subprocess.run(command, env={**os.environ, **(env or {})}, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr)
    seconds, peak = map(float, run.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def figure(
    name: str,
    value: float,
    unit: str = "",
    *,
    peer: str = "",
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """Print one figure as a table row, beside its peer and its target."""
    target = ""
    if at_least is not None:
        target = f">= {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"<= {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    print(f"| {name} | {f'{shown} {unit}'.strip()} | {peer} | {target} |", flush=True)


def run_sections(*sections: Callable[[], None]) -> None:
    """Run the sections named on the command line, or all of them."""
    for section in sections:
        if len(sys.argv) < 2 or section.__name__ in sys.argv[1:]:
            print(f"\n{section.__doc__}\n\n| figure | Wakeline | peer | target |\n|---|---|---|---|")
            section()
