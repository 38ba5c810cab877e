"""Route discovery: the default against the best parameter-free peer, and both papers' experiments."""

import time
from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn import cluster, metrics

import wakeline as wl
from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from wakeline.distances.options import resolve_options
from wakeline.routes.firefly import cfa_dbscan
from wakeline.routes.hierarchical import cut_tree, tmfd_distances
from wakeline.routes.mhc.layers import cluster_segments, thinned, track_labels
from wakeline.routes.mhc.segments import cut_segments
from wakeline.routes.shapes import shapes_of
from wakeline.simulate.anomalies import ANOMALIES, inject_anomaly
from wakeline.simulate.harbor import simulate_harbor
from wakeline.tracks.tables import from_table

#: The default was developed on the first sets, and only confirmed on the others.
DEVELOPED, CONFIRMED = ("cross", "labomni", "pedes3", "us_flights"), ("traffic", "europe_flights")
#: The peer's ARI as published with the data. Where this run's is higher, that is the bar.
STATED = dict(zip(DEVELOPED + CONFIRMED, (0.74, 0.86, 0.65, 0.69, 0.91, 0.81), strict=True))


def ari(truth, labels) -> float:
    """The adjusted Rand index, with each track on no route as a cluster of its own."""
    apart = (np.where(each < 0, -1 - np.arange(len(each)), each) for each in (truth, labels))
    return metrics.adjusted_rand_score(*apart)


def peer(tracks: wl.Tracks) -> np.ndarray:
    """32 points by arc length, dtaidistance's DTW, and scikit-learn's HDBSCAN with its defaults."""
    from dtaidistance import dtw_ndim

    distances = dtw_ndim.distance_matrix_fast(shapes_of(tracks, 32), parallel=False)
    return cluster.HDBSCAN(metric="precomputed", copy=False).fit_predict(distances)


def labelled(path: str, column: str = "label") -> tuple[wl.Tracks, np.ndarray]:
    tracks = from_table(pl.read_parquet(DATA / path).rename({"step": "time"}, strict=False))
    return tracks, codes(tracks.attribute(column))


def codes(values: pl.Series) -> np.ndarray:
    return values.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1


def prepared(path: str) -> wl.Tracks:
    return wl.prepare(wl.read(DATA / path))


def accuracy() -> None:
    """ARI of the default, with one setting for all sets."""
    scores = []
    for name, stated in STATED.items():
        tracks, truth = labelled(f"routes/{name}.parquet")
        ours, theirs = ari(truth, wl.RouteFinder().fit(tracks).labels_), ari(truth, peer(tracks))
        role = "developed on" if name in DEVELOPED else "confirmed on"
        figure(f"{name} ({role})", ours, peer=f"{theirs:.2f}", at_least=round(max(stated, theirs) - 0.02, 2))
        scores.append((ours, theirs))
    ours, theirs = np.mean(scores, axis=0)
    figure("mean of the six", ours, peer=f"{theirs:.2f}", at_least=0.88)


def confirmation() -> None:
    """Labels that played no part in development. Purity: routed tracks in their route's main class."""
    paris = prepared("air/paris_2021_10_07.parquet")
    runways = pl.read_csv(DATA / "air/paris_2021_10_07_runways.csv", infer_schema=False)
    flights = paris.attribute("callsign").to_frame("callsign")
    known = runways.unique("callsign", keep="none").filter(pl.col("runway").is_not_null())
    events = flights.join(known, on="callsign", how="left", maintain_order="left")["events"]
    scenes = {
        "Paris runways": (paris, codes(events)),
        "pigeons' three routes": labelled("flying/bird_pigeons_flack.parquet", "route"),
    }
    for name, (tracks, truth) in scenes.items():
        have = truth >= 0
        found = [labels[have] for labels in (wl.RouteFinder().fit(tracks).labels_, peer(tracks))]
        measures: dict[str, Callable] = {
            "ARI": ari,
            "purity": purity,
            "on a route": lambda _, x: (x >= 0).mean(),
        }
        for measure, score in measures.items():
            figure(
                f"{name}, {measure}", score(truth[have], found[0]), peer=f"{score(truth[have], found[1]):.2f}"
            )


def purity(truth, labels) -> float:
    table = metrics.cluster.contingency_matrix(truth[labels >= 0], labels[labels >= 0])
    return table.max(axis=0).sum() / table.sum()


def flight_anomalies() -> None:
    """F1 on 45 + 20 real flights on two like airways, 5 of the 45 altered (positions by two widths)."""
    tracks = prepared("air/switzerland_2018_08_01.parquet")
    finder = wl.RouteFinder().fit(tracks)
    main = min((route for route in finder.routes_ if route.count >= 45), key=lambda r: r.width / r.length)
    others = [route for route in finder.routes_ if route.count >= 20 and route is not main]
    beside = min(others, key=lambda route: np.linalg.norm(route.centre - main.centre))
    pools = [np.flatnonzero(finder.labels_ == route.label) for route in (main, beside)]
    ahead, aside = main.centre[-1] - main.centre[0], (beside.centre - main.centre).mean(axis=0)
    away = main.width * np.sign(ahead[0] * aside[1] - ahead[1] * aside[0])
    cases = [(kind, 2 * away, kind) for kind in ANOMALIES]
    cases += [
        ("position", away, "position, one width"),
        ("position", -2 * away, "position, toward the other airway"),
    ]
    for kind, shift, name in cases:
        random, truth, runs = np.random.default_rng(1), np.arange(65) < 5, []
        for _ in range(20):
            chosen = np.concatenate(
                [random.permutation(pool)[:n] for pool, n in zip(pools, (45, 20), strict=True)]
            )
            altered = inject_anomaly(tracks[chosen], kind, truth, shift=shift)
            tree = wl.RouteFinder("hierarchical").fit(altered).dendrogram_
            cuts = (cut_tree(matrix)[2] for matrix in (tmfd_distances(altered), wl.pairwise(altered)))
            scores = (metrics.f1_score(truth, labels < 0) for labels in (tree.labels, *cuts))
            runs.append((*scores, tree.anomalies[:5].count(kind) / 5, tree.labels.max() + 1))
        ours, cut_alone, theirs, named, routes = np.mean(runs, axis=0)
        others = f"Hausdorff {theirs:.2f}; the TMFD cut alone {cut_alone:.2f}"
        figure(name, ours, peer=others, at_least=0.95 if name == kind else None)
        figure("... found, and the right feature named", named)
        figure("... routes found", routes)


def clusterings(segments):
    """The ship paper's six methods: yields each one's name, labels and seconds, and the DTW matrix."""
    start = time.process_time()
    light = thinned(segments.tracks)
    distances = wl.pairwise(light, metric="dtw", **resolve_options(light, metric="dtw", cost="cosine"))
    distances = distances.astype(np.float32)
    measuring, start = time.process_time() - start, time.process_time()
    found = cluster_segments(segments)
    yield "MHC", found, time.process_time() - start, distances
    count, near = int(found.max()) + 1, np.partition(distances, 4, axis=1)[:, 4]
    affinity = np.exp(-distances / np.median(distances))
    methods = {
        "CFA-DBSCAN": lambda: cfa_dbscan(distances).labels,
        "DBSCAN": lambda: cluster.DBSCAN(np.quantile(near, 0.9), metric="precomputed").fit_predict(distances),
        "affinity propagation": lambda: cluster.AffinityPropagation(
            affinity="precomputed", damping=0.8, max_iter=100, random_state=0
        ).fit_predict(-distances),
        "spectral": lambda: cluster.spectral_clustering(affinity, n_clusters=count, random_state=0),
        "k-means": lambda: cluster.KMeans(count, random_state=0).fit_predict(distances),
    }
    for name, method in methods.items():
        start = time.process_time()
        yield name, method(), measuring + time.process_time() - start, distances


def ships_new_york() -> None:
    """The ship paper's comparison on the segments of the New York week's first four days."""
    tracks = prepared("sea/nyharbor_2020_12_week.parquet")
    segments = cut_segments(tracks[tracks.starts < tracks.starts.min() + 4 * 86400])
    figure("segments", len(segments.tracks))
    for name, labels, seconds, distances in clusterings(segments):
        both = np.outer(labels >= 0, labels >= 0) & ~np.eye(len(labels), dtype=bool)
        same = labels[:, None] == labels
        figure(f"{name}: outliers", (labels < 0).sum())
        figure(f"{name}: clusters", labels.max() + 1)
        figure(f"{name}: mean DTW within", distances[both & same].mean(dtype=np.float64))
        if labels.max() > 0:
            figure(f"{name}: mean DTW between", distances[both & ~same].mean(dtype=np.float64))
        figure(f"{name}: processor time", seconds, "s")


def ships_simulated() -> None:
    """Simulated segments. Accuracy: a cluster stands for its commonest route, and an outlier is wrong."""
    tracks, truth = simulate_harbor(400, seed=7)
    segments = cut_segments(tracks)
    own = truth[segments.sources]
    for name, labels, _, _ in clusterings(segments):
        table = metrics.cluster.contingency_matrix(own[labels >= 0], labels[labels >= 0])
        stated = "the paper: 0.915" if name == "MHC" else ""
        figure(
            f"{name}: accuracy, {labels.max() + 1} clusters", table.max(axis=0).sum() / len(own), peer=stated
        )
        figure(f"{name}: one cluster a route", table[linear_sum_assignment(-table)].sum() / len(own))
        if name == "MHC":
            figure("MHC: ARI of whole tracks", ari(truth, track_labels(segments, labels, len(tracks))))
    figure("default: ARI of whole tracks", ari(truth, wl.RouteFinder().fit(tracks).labels_))


def lanes(count: int, routes: int) -> tuple[wl.Tracks, np.ndarray]:
    """Tracks of 100 points on random curved routes, a few busy and most quiet; 2% keep to none."""
    random, along = np.random.default_rng(0), np.linspace(0, 1, 100)[:, None]
    shares = 1 / np.arange(1, routes + 1) ** 0.5
    truth = np.where(random.random(count) < 0.02, -1, random.choice(routes, count, p=shares / shares.sum()))
    places = random.uniform(0, 100_000, (routes + count, 3, 2))
    knots = places[np.where(truth < 0, routes + np.arange(count), truth)] + random.normal(
        0, 300, (count, 3, 2)
    )
    curves = np.hstack(((1 - along) ** 2, 2 * along * (1 - along), along**2)) @ knots
    return wl.Tracks.from_arrays(curves + random.normal(0, 20, curves.shape)), truth


def speed() -> None:
    """The default beside the peer, both on one thread, and MHC on 5,000 simulated segments."""
    tracks, _ = lanes(2000, 40)
    ours = best_seconds(lambda: wl.RouteFinder(threads=1).fit(tracks), 2)
    theirs = best_seconds(lambda: peer(tracks), 1, warm_up=False)
    figure(
        "2,000 tracks: times faster", theirs / ours, peer=f"{theirs:.1f} s, against {ours:.2f} s", at_least=5
    )
    few = tracks[:100]
    figure("100 tracks", best_seconds(lambda: wl.RouteFinder().fit(few)), "s")
    harbor = simulate_harbor(980).tracks
    wl.RouteFinder("mhc").fit(harbor[:20])
    seconds = best_seconds(lambda: wl.RouteFinder("mhc").fit(harbor), 1, warm_up=False)
    figure(f"MHC, {len(cut_segments(harbor).tracks):,} segments", seconds, "s", at_most=60)


def scale() -> None:
    """The default on tracks of 100 points, with few routes and with very many."""
    wl.RouteFinder().fit(lanes(100, 4)[0])
    code = "from benchmarks.routes import lanes, wl; wl.RouteFinder().fit(lanes(50_000, 40)[0])"
    figure("50,000 tracks: peak memory of the whole process", run_measured("-c", code)[1], "GB", at_most=2)
    for routes in (40, 2000):
        seconds = []
        for count in (5000, 50_000):
            tracks, truth = lanes(count, routes if routes < 100 else count // 25)
            start = time.perf_counter()
            labels = wl.RouteFinder().fit(tracks).labels_
            seconds.append(time.perf_counter() - start)
        figure(f"50,000 tracks on {routes:,} routes", seconds[1], "s", at_most=60)
        figure("... against 5,000 tracks", seconds[1] / seconds[0], "x", at_most=20)
        figure("... ARI", ari(truth, labels))


if __name__ == "__main__":
    run_sections(accuracy, confirmation, flight_anomalies, ships_new_york, ships_simulated, speed, scale)
