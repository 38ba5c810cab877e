"""What a detector found, as tables in the user's own ids and times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from wakeline.activity.episodes import Episode
from wakeline.activity.recognition import Breach, Recogniser
from wakeline.activity.scene import Scene
from wakeline.tracks.tables import times_of

_IDS = pl.List(pl.String)
OPERATIONS: dict[str, Any] = {
    "operation": pl.String,
    **dict.fromkeys(("start", "end", "probability"), pl.Float64),
    "track_ids": _IDS,
}
BREACHES: dict[str, Any] = {"rule": pl.String, **OPERATIONS, "other_ids": _IDS, "message": pl.String}


@dataclass(frozen=True)
class Analysis:
    """The result of `ActivityDetector.analyse`. Both tables end in `scene` if the tracks have that column."""

    operations: pl.DataFrame
    """operation, start, end, probability, track_ids."""
    breaches: pl.DataFrame
    """rule, operation, start, end, probability, track_ids (the operation's), other_ids, message."""
    unused: dict[str, int]
    """How many objects there are of each type that no operation has a role for."""
    scale: float = 1.0
    """The tracks' units a metre."""
    scene: Scene | None = None
    """The objects as they were sampled, for playback."""
    episodes: tuple[Episode, ...] = ()
    violations: tuple[Breach, ...] = ()
    """These two are the tables' rows, in the scene's objects and steps."""


def empty_analysis(dated: bool) -> Analysis:
    return Analysis(_table([], OPERATIONS, dated, False), _table([], BREACHES, dated, False), {})


def tabulate(
    recogniser: Recogniser, episodes: list[Episode], breaches: list[Breach], scale: float
) -> Analysis:
    scene, recording = recogniser.scene, recogniser.scene.recording
    starts, ends = recording.tracks.starts, recording.tracks.ends

    def row(
        episode: Episode, first: int, last: int, probability: float, margins: Any = (0, 0)
    ) -> dict[str, Any]:
        members = list(episode.members)
        times = scene.time(members[0], np.array([first, last]))
        shifted = times + margins if times[0] + margins[0] < times[1] + margins[1] else times
        start, end = np.clip(shifted, starts[members].min(), ends[members].max()).round(6).tolist()
        return {
            "operation": recogniser.reasoner.label(episode.operation.name),
            "start": start,
            "end": end,
            "probability": probability,
            "track_ids": ids(members, start, end),
            "scene": recording.scenes[members[0]],
        }

    def ids(objects: list[int], start: float, end: float) -> list[str]:
        return [name for member in objects for name in recording.ids(member, start, end)]

    margins = recogniser.reasoner.margins
    operations = [
        row(e, e.first, e.last, e.probability, margins.get(e.operation.name, (0, 0))) for e in episodes
    ]
    broken = []
    for rule, episode, others, first, last, chance in breaches:
        found = row(episode, first, last, chance)
        other_ids = ids(list(others), found["start"], found["end"])
        broken.append(found | {"rule": rule.name, "other_ids": other_ids, "message": rule.message})
    form = recording.tracks.dated, any(recording.scenes)
    tables = _table(operations, OPERATIONS, *form), _table(broken, BREACHES, *form)
    return Analysis(*tables, _unused(recogniser), scale, scene, tuple(episodes), tuple(breaches))


def _table(rows: list[dict[str, Any]], schema: dict[str, Any], dated: bool, scenes: bool) -> pl.DataFrame:
    table = pl.DataFrame(rows, schema | ({"scene": pl.String} if scenes else {}))
    return table.with_columns(times_of(name, table[name].to_numpy(), dated) for name in ("start", "end"))


def _unused(recogniser: Recogniser) -> dict[str, int]:
    playbook = recogniser.playbook
    questions = [q for operation in recogniser.operations for q in (operation.question, *operation.optional)]
    wanted = [kind for question in questions for kinds in question.roles.values() for kind in kinds]
    kinds, counts = np.unique(recogniser.scene.recording.types, return_counts=True)
    return {kind: int(n) for kind, n in zip(kinds, counts, strict=True) if not playbook.fits(kind, wanted)}
