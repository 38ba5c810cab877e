"""Every command and public function, on tiny, usual and tenfold inputs, cold and warm."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wakeline as wl
from benchmarks.harness import best_seconds, figure, run_measured, run_sections
from wakeline.io.writing import write_table
from wakeline.simulate.airspace import simulate_airspace
from wakeline.simulate.deck import simulate_deck
from wakeline.simulate.harbor import simulate_harbor

#: Voyages, flights and minutes on deck of each size, with a seed that nothing was tuned on.
SIZES = {"tiny": (30, 16, 1), "usual": (1000, 200, 3), "tenfold": (10_000, 2000, 30)}
SEED = 2027
COMMANDS = (
    "info {ships}",
    "prepare {ships} -o {out}.parquet",
    "learn {ships} -o {out}.routes",
    "check {out}.routes {ships} -o {out}.csv",
    "check {out}.routes {ships} -o {out}.csv --report {out}.html",
    "watch {out}.routes {ships}",
    "identify train {flights} -o {out}.types",
    "identify predict {out}.types {flights}",
    "activity train {deck} --events {events} -o {out}.activity",
    "activity detect {out}.activity {deck}",
)


def command_seconds(words: list[str], cache: str | None = None) -> float:
    return run_measured("-m", "wakeline", *words, env={"NUMBA_CACHE_DIR": cache} if cache else None)[0]


def scenes(size: str) -> tuple:
    voyages, flights, minutes = SIZES[size]
    harbour = simulate_harbor(voyages, seed=SEED, hours=voyages / 8).tracks
    return harbour, simulate_airspace(flights, seed=SEED), simulate_deck(3, rounds=minutes, seed=SEED)


def files_of(size: str, folder: str) -> dict[str, str]:
    harbour, (flights, labels), deck = scenes(size)
    files = {name: f"{folder}/{size}-{name}.csv" for name in ("ships", "flights", "deck", "events")}
    wl.write(harbour, files["ships"])
    write_table(
        flights.to_polars().with_columns(label=np.asarray(labels, str)[flights.owners]), files["flights"]
    )
    wl.write(deck.tracks, files["deck"])
    write_table(deck.events, files["events"])
    return {**files, "out": f"{folder}/{size}"}


def by_size(name: str, seconds: list[float], unit: str = "s", cold: float | None = None) -> None:
    first = "" if cold is None else f"; first run {cold:.1f}"
    figure(name, seconds[1], unit, peer=f"tiny {seconds[0]:.3g}; tenfold {seconds[2]:,.4g}{first}")


def start() -> None:
    """Start-up, in a new process"""
    with tempfile.TemporaryDirectory() as folder:
        cache, out = str(Path(folder, "kernels")), Path(folder, "demo")
        figure(
            "the first `demo`, compiling included",
            command_seconds(["demo", "--out", str(out)], cache),
            "s",
            at_most=45,
        )
        today = str(out / "today.csv")
        for name, words, limit in (
            ("`--help`", ["--help"], 0.3),
            ("`prepare`, the demo's day", ["prepare", today], 2),
            ("`check`, the demo's day", ["check", str(out / "harbor.wakeline"), today], 2),
        ):
            figure(name, min(command_seconds(words, cache) for _ in range(3)), "s", at_most=limit)


def commands() -> None:
    """Each command on the usual size, and on the others; the first run compiles its kernels"""
    with tempfile.TemporaryDirectory() as folder:
        inputs = [files_of(size, folder) for size in SIZES]
        for number, command in enumerate(COMMANDS):
            runs = [[word.format(**files) for word in command.split()] for files in inputs]
            cache = f"{folder}/kernels{number}"
            cold = command_seconds(runs[0], cache)
            name = command.partition(" {")[0] + " --report" * ("--report" in command)
            by_size(f"`{name}`", [command_seconds(words, cache) for words in runs], cold=cold)


def calls(size: str) -> dict[str, Callable[[], object]]:
    raw, (flights, labels), deck = scenes(size)
    voyages = wl.prepare(raw)
    monitor, types = wl.Monitor().fit(voyages), wl.TypeClassifier().fit(flights[:200], labels[:200])
    table = voyages.to_polars().sort("time")
    return {
        "read (a frame)": lambda: wl.read(table),
        "prepare": lambda: wl.prepare(raw),
        "LivePreparer.push": lambda: wl.LivePreparer(voyages.rules).push(table),
        "find_stops": lambda: wl.find_stops(raw),
        "resample": lambda: wl.resample(voyages, 60),
        "simplify": lambda: wl.simplify(voyages, 25),
        "pairwise (against 100)": lambda: wl.pairwise(voyages, voyages[:100]),
        "nearest": lambda: wl.nearest(voyages, k=5),
        "RouteFinder.fit": lambda: wl.RouteFinder().fit(voyages),
        "Monitor.fit (labelled)": lambda: wl.Monitor().fit(voyages, monitor.labels_),
        "Monitor.predict": lambda: monitor.predict(voyages),
        "Stream.update": lambda: monitor.stream().update(table),
        "track_features": lambda: wl.track_features(flights),
        "TypeClassifier.predict": lambda: types.predict(flights),
        "find_groups_over_time": lambda: wl.find_groups_over_time(deck.tracks),
        "ActivityDetector.predict": lambda: wl.ActivityDetector().predict(deck.tracks),
    }


def functions() -> None:
    """Each function on the usual size, and on the others, warm"""
    sizes = [calls(size) for size in SIZES]
    for name, tiny in sizes[0].items():
        tiny()
        by_size(f"`{name}`", [1e3 * best_seconds(size[name], 2, warm_up=False) for size in sizes], "ms")


if __name__ == "__main__":
    run_sections(start, commands, functions)
