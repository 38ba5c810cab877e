"""The methods of Jiang, Liu, Ding, Sun and Jian: ICMP, SSHNN-ICMP and the CMC baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.monitor.paper.common import PaperJudge, Space
from wakeline.monitor.paper.inductive import Inductive
from wakeline.monitor.paper.transductive import Transductive
from wakeline.monitor.references import choose_references
from wakeline.monitor.restoring import finite
from wakeline.tracks.collection import Tracks

WHOLE_TRACK_METHODS = ("icmp", "cmc-sthd", "cmc-hd")
PAPER_METHODS = ("sshnn-icmp", *WHOLE_TRACK_METHODS)
#: The share of each route's tracks that calibrates ICMP: the paper's 5% beside 20% of references.
CALIBRATING = 0.2


def fit_paper(
    method: str,
    tracks: Tracks,
    routes: np.ndarray,
    route_count: int,
    neighbours: int,
    most_references: int,
    calibrating: float = CALIBRATING,
) -> PaperJudge:
    """Fit on the tracks that are on a route. The caller sets the `risk`, which starts at 0: no alarms."""
    counts = np.bincount(routes, minlength=route_count + 1)[:-1]
    if not route_count or counts.min() < 2 or most_references < route_count:
        raise WakelineError(f"{method} needs routes, each with at least 2 tracks and room for a reference.")
    routed = np.flatnonzero(routes < route_count)
    order = routed[choose_references(routes[routed], route_count, len(routed))]
    space = Space.of(tracks[order], clocked=method != "cmc-hd")
    lines = space.lines(tracks[order])
    by_route = [lines[end - count : end] for count, end in zip(counts, np.cumsum(counts), strict=True)]
    most = most_references // route_count
    if method.startswith("cmc"):
        return Transductive(space, neighbours, [members[: max(most, 2)] for members in by_route])
    held = np.clip(np.round(calibrating * counts).astype(int), np.minimum(4, counts - 1), counts - 1)
    judge = Inductive(space, neighbours, [own[n:][:most] for own, n in zip(by_route, held, strict=True)])
    judge.sequential = method == "sshnn-icmp"
    for route, members in enumerate(by_route):
        judge.scores[route] = judge.nonconformities(members[: held[route]])[:, route]
    return judge


def restore_paper(state: Mapping[str, Any], route_count: int) -> PaperJudge:
    """The inverse of `PaperJudge.state`."""
    geographic, raised, speed = state["space"]
    space = Space(bool(geographic), bool(raised), float(speed))
    members = [[finite(line, (max(len(line), 1), space.columns)) for line in own] for own in state["members"]]
    if len(members) != route_count or not route_count or not all(members) or int(state["neighbours"]) < 1:
        raise ValueError("its references do not fit its routes")
    judge = (Inductive if "scores" in state else Transductive)(space, int(state["neighbours"]), members)
    judge.risk = float(state["risk"])
    if isinstance(judge, Inductive):
        judge.sequential = bool(state["sequential"])
        judge.scores = [finite(own, (len(own),)) for own, _ in zip(state["scores"], members, strict=True)]
    return judge
