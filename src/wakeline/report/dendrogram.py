"""The hierarchical method's tree and its anomalous tracks, as a card of the routes report."""

from typing import NamedTuple

import numpy as np

from wakeline.report.page import Html, colour, element, note, section, shown, table
from wakeline.routes.hierarchical import Dendrogram

#: A larger tree is drawn from the top down to this many branches.
MOST_LEAVES = 240
WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 1160, 380, 48, 12, 340
ANOMALOUS, MIXED = -1, -2
_INKS = {ANOMALOUS: "var(--alert)", MIXED: "var(--muted)"}


class _Branch(NamedTuple):
    height: float
    label: int
    """The route of all its tracks, or ANOMALOUS, or MIXED."""
    size: int
    track: int
    """One of its tracks."""


def dendrogram_section(tree: Dendrogram) -> Html:
    """The drawing, and a table of the anomalous tracks."""
    anomalous = [(name, feature) for name, feature in zip(tree.ids, tree.anomalies, strict=True) if feature]
    return section(
        "Dendrogram",
        note(
            "Tracks join at their TMFD distance. Branches below the dashed cut have their route's colour, "
            "and anomalous ones are red. Point at the foot of a branch to see its tracks."
        ),
        element("svg", _drawing(tree), viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label="Dendrogram"),
        table(("Anomalous track", "Set apart by"), anomalous)
        if anomalous
        else note("No track is anomalous."),
    )


def _drawing(tree: Dendrogram) -> list[Html]:
    branches, count = _branches(tree), len(tree.ids)
    children = tree.merges[:, :2].astype(int).tolist()
    lowest_fork = max(count, len(branches) - MOST_LEAVES + 1)
    leaves = _leaves(children, count, lowest_fork)
    across = {node: LEFT + (place + 0.5) * (WIDTH - LEFT) / len(leaves) for place, node in enumerate(leaves)}
    up = dict.fromkeys(leaves, float(BOTTOM))
    highest = max(branches[-1].height, tree.cut) or 1.0
    parts = _axis(highest, tree.cut)
    for node in range(lowest_fork, len(branches)):
        pair = children[node - count]
        across[node], up[node] = (
            (across[pair[0]] + across[pair[1]]) / 2,
            _level(branches[node].height, highest),
        )
        for child in pair:
            path = f"M{across[child]:.1f} {up[child]:.1f}V{up[node]:.1f}H{across[node]:.1f}"
            label = branches[child].label
            parts.append(element("path", d=path, fill="none", style=f"stroke:{_ink(label)};stroke-width:1.3"))
    return parts + [_foot(tree, branches[node], across[node]) for node in leaves]


def _branches(tree: Dendrogram) -> list[_Branch]:
    """A branch for each track, then one for each merge."""
    branches = [_Branch(0.0, label, 1, track) for track, label in enumerate(tree.labels.tolist())]
    for left, right, height, _ in tree.merges.tolist():
        one, other = branches[int(left)], branches[int(right)]
        label = one.label if one.label == other.label else MIXED
        branches.append(_Branch(height, label, one.size + other.size, one.track))
    return branches


def _leaves(children: list[list[int]], count: int, lowest_fork: int) -> list[int]:
    leaves, waiting = [], [count + len(children) - 1]
    while waiting:
        node = waiting.pop()
        if node < lowest_fork:
            leaves.append(node)
        else:
            waiting += children[node - count]
    return leaves


def _level(height: float, highest: float) -> float:
    """Heights are drawn by their square root, so that one far track does not flatten all routes."""
    return BOTTOM - (BOTTOM - TOP) * (height / highest) ** 0.5


def _axis(highest: float, cut: float) -> list[Html]:
    def rule(height: float, text: str, style: str) -> list[Html]:
        level = round(_level(height, highest), 1)
        return [
            element("path", d=f"M{LEFT} {level}H{WIDTH}", style=style),
            element(
                "text", text, x=LEFT - 6, y=level + 4, text_anchor="end", font_size=11, fill="currentColor"
            ),
        ]

    parts = rule(cut, "cut", "stroke:currentColor;stroke-dasharray:5 4")
    for height in (float(f"{tick:.2g}") for tick in highest * np.linspace(0, 0.95, 5) ** 2):
        if abs(_level(height, highest) - _level(cut, highest)) > 12:
            parts += rule(height, shown(height), "stroke:var(--line)")
    return parts


def _foot(tree: Dendrogram, branch: _Branch, across: float) -> Html:
    who = tree.ids[branch.track] + (f" and {branch.size - 1:,} more" if branch.size > 1 else "")
    what = {ANOMALOUS: "anomalous", MIXED: "several routes"}.get(branch.label, f"route {branch.label}")
    return element(
        "rect",
        element("title", f"{who}: {what}"),
        x=round(across - 2, 1),
        y=BOTTOM,
        width=4,
        height=round(min(8 * branch.size**0.35, HEIGHT - BOTTOM), 1),
        style=f"fill:{_ink(branch.label)}",
    )


def _ink(label: int) -> str:
    return _INKS.get(label) or colour(label)
