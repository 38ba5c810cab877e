"""Trajectory distances beside SciPy, traj-dist-rs, dtaidistance and aeon, on one thread unless stated."""

import re
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import combinations, product

import numba
import numpy as np
import polars as pl
import traj_dist_rs as rs
from dtaidistance import dtw_ndim
from scipy.spatial.distance import directed_hausdorff

from benchmarks.harness import DATA, best_seconds, figure, run_sections
from wakeline import Tracks, distance, nearest, pairwise, resample, resolve_options
from wakeline.distances import kernels
from wakeline.distances.features import features
from wakeline.distances.forms import Form
from wakeline.simulate.harbor import simulate_harbor
from wakeline.tracks.geodesy import EARTH_RADIUS

#: The mean number of points of a track, and the number of tracks.
SIZES = {20: 200, 100: 120, 500: 64, 5000: 17}
KINDS = ("real", "simulated")
METRICS = ("hausdorff", "dtw", "frechet", "sspd", "lcss", "edr", "erp")

#: Peers that visit every pair of points are timed on some of the tracks, with about this many such pairs.
PEER_CELLS = 4e6

Arrays = list[np.ndarray]


@cache
def source(kind: str) -> Arrays:
    """Lon, lat arrays: flights around Paris (real), or a harbour's ships (simulated)."""
    if kind == "simulated":
        tracks, _ = simulate_harbor(200, every=5)
        return np.split(np.c_[tracks.x, tracks.y], tracks.offsets[1:-1])
    frame = pl.read_parquet(DATA / "air" / "paris_2021_10_07.parquet").drop_nulls(["longitude", "latitude"])
    flights = frame.sort("timestamp", maintain_order=True).partition_by("icao24", "callsign")
    return [flight.select("longitude", "latitude").to_numpy() for flight in flights if len(flight) > 200]


@cache
def ragged(kind: str, points: int, geographic: bool = False) -> Arrays:
    """Tracks of 0.5 to 1.5 times `points` points; unless `geographic`, in Earth-sized metres."""
    rng, arrays = np.random.default_rng(0), []
    for track in rng.permutation(len(source(kind)))[: SIZES[points]]:
        arrays.append(stretched(source(kind)[track], rng.integers(points // 2, points * 3 // 2 + 1)))
    metres = np.radians(EARTH_RADIUS) * np.array([np.cos(np.radians(arrays[0][0, 1])), 1])
    return arrays if geographic else [array * metres for array in arrays]


def stretched(array: np.ndarray, points: int) -> np.ndarray:
    at = np.linspace(0, len(array) - 1, points)
    return np.column_stack([np.interp(at, np.arange(len(array)), axis) for axis in array.T])


def seconds(work: Callable[[], object]) -> float:
    """The least processor time of a call that is already compiled. Slow calls run once."""
    timer = timeit.Timer(work, timer=time.process_time)
    once = max(timer.timeit(1), 1e-6)
    if once > 0.3:
        return once
    loops = int(0.003 / once) + 1
    return min(timer.repeat(2 if once > 0.03 else 5 if once > 1e-3 else 15, loops)) / loops


def pairs_of(arrays: Arrays) -> int:
    return len(arrays) * (len(arrays) - 1) // 2


def cells_of(arrays: Arrays) -> int:
    return sum(len(p) * len(q) for p, q in combinations(arrays, 2))


def our_time(arrays: Arrays, geographic: bool = False, **options: object) -> float:
    """Seconds a pair in the whole matrix."""
    pairwise(Tracks.from_arrays([array[:3] for array in arrays[:5]], geographic=geographic), **options)
    tracks = Tracks.from_arrays(arrays, geographic=geographic)
    return seconds(partial(pairwise, tracks, threads=1, **options)) / pairs_of(arrays)


def scipy_hausdorff(p: np.ndarray, q: np.ndarray) -> float:
    return max(directed_hausdorff(p, q)[0], directed_hausdorff(q, p)[0])


def scipy_time(arrays: Arrays) -> float:
    """Seconds a pair. SciPy stops early, so it is timed on pairs from all over the matrix."""
    pairs = list(combinations(arrays, 2))[:: max(pairs_of(arrays) // 60, 1)]
    return seconds(lambda: [scipy_hausdorff(p, q) for p, q in pairs]) / len(pairs)


def rs_metric(metric: str, options: dict, space: str = "euclidean") -> object:
    numbers = [options[name] for name in ("radius", "gap") if name in options]
    return getattr(rs.Metric, metric.replace("frechet", "discret_frechet"))(*numbers, type_d=space)


def aeon_call(metric: str, suffix: str, options: dict) -> Callable:
    from aeon import distances

    named = {"epsilon": options["radius"]} if "radius" in options else {}
    named |= {"g_arr": np.array(options["gap"])} if "gap" in options else {}
    return partial(getattr(distances, f"{metric}_{suffix}"), **named)


def peer_times(metric: str, arrays: Arrays, options: dict, geographic: bool = False) -> dict[str, float]:
    """Seconds a pair for each peer that has the metric, through its own call for all pairs."""
    lengths = [len(array) for array in arrays]
    count = int(np.clip(np.sqrt(2 * PEER_CELLS / (1 + 9 * geographic)) / np.mean(lengths), 2, len(arrays)))
    some = [arrays[i] for i in np.argsort(lengths)[(2 * np.arange(count) + 1) * len(arrays) // (2 * count)]]
    rule = rs_metric(metric, options, "spherical" if geographic else "euclidean")
    calls = {"traj-dist-rs": partial(rs.pdist, some, metric=rule, parallel=False)}
    if metric == "dtw" and not geographic:
        calls["dtaidistance"] = partial(dtw_ndim.distance_matrix_fast, some, compact=True, parallel=False)
    if metric in ("dtw", "lcss", "edr", "erp") and not geographic:
        matrix, turned = aeon_call(metric, "pairwise_distance", options), [a.T.copy() for a in some]
        matrix([np.zeros((2, 3)), np.zeros((2, 4))])
        calls["aeon"] = partial(matrix, turned)
    share = cells_of(arrays) / cells_of(some) / pairs_of(arrays)
    times = {name: seconds(work) * share for name, work in calls.items()}
    return times | ({"SciPy": scipy_time(arrays)} if metric == "hausdorff" and not geographic else {})


def micros(time: float) -> str:
    return f"{time * 1e6:,.0f} µs" if time > 1e-4 else f"{time * 1e6:.3g} µs"


def report(name: str, ours: float, theirs: dict[str, float], target: float | None) -> None:
    peer = min(theirs, key=theirs.__getitem__)
    figure(
        f"{name}: {micros(ours)}",
        theirs[peer] / ours,
        "x",
        peer=f"{peer} {micros(theirs[peer])}",
        at_least=target,
    )


def side_by_side(metric: str, kind: str, points: int, geographic: bool = False) -> None:
    arrays = ragged(kind, points, geographic)
    options = resolve_options(Tracks.from_arrays(arrays, geographic=geographic), metric=metric)
    target = {"hausdorff": 20, "dtw": 10}.get(metric, 5)
    ours, theirs = (
        our_time(arrays, geographic, metric=metric, **options),
        peer_times(metric, arrays, options, geographic),
    )
    report(
        f"{metric}, {kind}, {points:,} points",
        ours,
        theirs,
        target if target == 5 or points in (100, 500) else 1,
    )


def matrices() -> None:
    """All pairs of ragged planar tracks: time a pair, and speed as a multiple of the fastest peer's."""
    for metric, points, kind in product(METRICS, SIZES, KINDS):
        side_by_side(metric, kind, points)


def variants() -> None:
    """Other costs and features, on the real tracks. SciPy is handed the features ready made."""
    for points in (100, 500):
        arrays = ragged("real", points)
        ours = our_time(arrays, metric="dtw", cost="squared")
        report(f"dtw, squared cost, {points} points", ours, peer_times("dtw", arrays, {}), 10)
        tracks = Tracks.from_arrays(arrays)
        for metric in ("sthd", "velocity_hausdorff"):
            rows = features(tracks, metric, resolve_options(tracks, metric=metric))
            theirs = scipy_time(np.split(np.column_stack(rows.columns), rows.offsets[1:-1]))
            report(f"{metric}, {points} points", our_time(arrays, metric=metric), {"SciPy": theirs}, 5)
        figure(f"tmfd, {points} points", 1e6 * our_time(arrays, metric="tmfd"), "µs", peer="none")
        figure(
            f"dtw, cosine cost, {points} points",
            1e6 * our_time(arrays, metric="dtw", cost="cosine"),
            "µs",
            peer="none",
        )


def great_circles() -> None:
    """All pairs of the real tracks as longitude and latitude."""
    for metric in ("hausdorff", "dtw", "sspd", "edr"):
        side_by_side(metric, "real", 100, geographic=True)


def single_pairs() -> None:
    """One pair of real tracks, with all of the call's overhead."""
    for metric, points in product(METRICS, (20, 100, 2000)):
        p, q = (stretched(array, points) for array in ragged("real", 500)[:2])
        a, b = Tracks.from_arrays([p]), Tracks.from_arrays([q])
        options = {k: v for k, v in resolve_options(a, b, metric).items() if k in ("radius", "gap")}
        name = {"frechet": "discret_frechet", "erp": "erp_standard"}.get(metric, metric)
        calls = {"traj-dist-rs": partial(getattr(rs, name), p, q, "euclidean", *options.values())}
        if metric == "hausdorff":
            calls["SciPy"] = partial(scipy_hausdorff, p, q)
        if metric == "dtw":
            calls["dtaidistance"] = partial(dtw_ndim.distance_fast, p, q)
            calls["aeon"] = partial(aeon_call(metric, "distance", options), p.T.copy(), q.T.copy())
            calls["aeon"]()
        distance(p, q, metric, **options)
        ours = seconds(partial(distance, p, q, metric, **options))
        report(f"distance, {metric}, {points:,} points", ours, {k: seconds(v) for k, v in calls.items()}, 1)
        if points == 20:
            pairwise(a, b, metric, **options)
            ours = seconds(partial(pairwise, a, b, metric, **options))
            theirs = seconds(partial(rs.cdist, [p], [q], metric=rs_metric(metric, options), parallel=False))
            report(f"pairwise, 1 by 1, {metric}, 20 points", ours, {"traj-dist-rs cdist": theirs}, 1)


def two_threads() -> None:
    """Two threads against one, beside what the machine gives two separate one-thread jobs."""
    for metric, copies in (("dtw", 3), ("hausdorff", 6)):
        tracks = Tracks.from_arrays(ragged("real", 100) * copies)
        one, two = (best_seconds(partial(pairwise, tracks, metric=metric, threads=n)) for n in (1, 2))
        alone = partial(pairwise, metric=metric, threads=1)
        with ThreadPoolExecutor(2) as pool:
            both = best_seconds(lambda: list(pool.map(alone, [tracks] * 2)), warm_up=False)  # noqa: B023
        figure(metric, one / two, "x", peer=f"separate jobs {2 * one / both:.2f} x", at_least=1.8)


@numba.njit(error_model="numpy")
def only_roots(numbers: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for i in range(len(numbers)):
            numbers[i] = np.sqrt(numbers[i])


def machine_code() -> None:
    """The generated x86 code, and DTW against the limit set by the one square root that each cell needs."""
    for rule in ("dtw", "hausdorff", "sspd"):
        cached, start = kernels.fill(Form(rule, 2, False)), time.process_time()
        fresh = numba.njit(cached.signatures[0], error_model="numpy")(cached.py_func)
        figure(f"{rule}: compiling, once", time.process_time() - start, "s")
        blocks = re.split(r"\n\.?LBB\w+:", fresh.inspect_asm(fresh.signatures[0]))
        found = (
            re.findall(r"\tv?(?:add|sub|mul|min|max|sqrt|fn?madd\d+)([ps])[sd]\t", block) for block in blocks
        )
        busiest = max(found, key=len)
        figure(
            f"{rule}: vector share of the {len(busiest)} arithmetic instructions in its longest block",
            100 * busiest.count("p") / max(len(busiest), 1),
            "%",
        )
    limit = best_seconds(partial(only_roots, np.full(2048, 2, np.float32), 2000), 20) / (2048 * 2000)
    for name, arrays in (
        ("equal", [stretched(a, 100) for a in ragged("real", 100)]),
        ("ragged", ragged("real", 100)),
    ):
        cell = our_time(arrays, metric="dtw") * pairs_of(arrays) / cells_of(arrays)
        figure(
            f"dtw, {name} lengths: {cell * 1e9:.2f} ns a cell",
            100 * limit / cell,
            "% of the limit",
            peer=f"roots alone {limit * 1e9:.2f} ns",
        )


def search() -> None:
    """The 10 nearest neighbours of each simulated voyage of 32 points, against our own time for all pairs."""
    ships = resample(simulate_harbor(50_000, every=600)[0], points=32, by="distance")
    for count, options in (
        (10_000, {"metric": "hausdorff"}),
        (10_000, {"metric": "dtw"}),
        (50_000, {"metric": "dtw", "cost": "squared"}),
    ):
        nearest(ships[:20], **options)
        spent = seconds(partial(nearest, ships[:count], k=10, threads=1, **options))
        pairwise(ships[:20], **options)
        whole = seconds(partial(pairwise, ships[:500], threads=1, **options)) * (count / 500) ** 2
        figure(
            f"{' '.join(options.values())}, {count:,} tracks",
            spent,
            "s",
            peer=f"all pairs about {whole:,.0f} s",
        )


if __name__ == "__main__":
    run_sections(matrices, variants, great_circles, single_pairs, two_threads, machine_code, search)
