"""The report of group operations: a timeline, a playback of the scene, and the tables."""

from typing import Any

import numpy as np
import polars as pl

from wakeline.activity.analysis import Analysis
from wakeline.activity.scene import Scene
from wakeline.base.output import PathLike
from wakeline.report.page import Html, asset, colour, element, join, note, section, swatch, table, write_page
from wakeline.tracks.tables import seconds_of

#: The playback is thinned to about this many positions.
MOST_POSITIONS = 250_000


def write_activity_report(path: PathLike, analysis: Analysis, *, source: str = "") -> None:
    """Write the result of `ActivityDetector.analyse` as one HTML file that works offline."""
    operations, breaches, scene = analysis.operations, analysis.breaches, analysis.scene
    colours = {name: index for index, name in enumerate(operations["operation"].unique(maintain_order=True))}
    facts = {
        "objects": len(scene.first) if scene else 0,
        "operations": len(operations),
        "breaches": len(breaches),
    }
    write_page(
        path,
        "Group operations",
        _player() if scene else None,
        section("Safety breaches", _table(breaches.drop("probability"), colours)) if len(breaches) else None,
        section("Operations", _table(operations, colours) if len(operations) else note("None was found.")),
        subtitle=source,
        facts=facts,
        data=scene and _data(analysis, scene, colours),
        scripts=[asset("activity.js")] if scene else [],
        styles=[asset("activity.css")],
    )


def _player() -> Html:
    speeds = (element("option", f"{n}\N{MULTIPLICATION SIGN}", value=n) for n in (1, 4, 16, 64))
    controls = element(
        "div",
        element("button", "Play", id="play"),
        element("input", type="range", id="seek", step="any", aria_label="Time"),
        element("output", id="clock"),
        element("select", speeds, id="speed", aria_label="Speed"),
        element("select", id="scene", aria_label="Scene"),
        element("label", element("input", type="checkbox", id="flip"), " y points down"),
        class_="controls",
    )
    stage = element("div", element("canvas", id="stage"), element("ul", id="now"), class_="stage")
    timeline = element("div", id="timeline", class_="timeline")
    return section(
        "Playback and timeline", stage, controls, timeline, note("Click a bar to go to its operation.")
    )


def _table(frame: pl.DataFrame, colours: dict[str, int]) -> Html:
    def cell(name: str, value: Any) -> Any:
        if name in ("start", "end") and isinstance(value, float):
            return f"{value:,.1f} s"
        return join(swatch(colours[value]), value) if name == "operation" else value

    header = [{"track_ids": "tracks", "other_ids": "others"}.get(name, name) for name in frame.columns]
    return table(header, ([cell(*item) for item in row.items()] for row in frame.iter_rows(named=True)))


def _data(analysis: Analysis, scene: Scene, colours: dict[str, int]) -> dict[str, Any]:
    recording, stride = scene.recording, -(-len(scene.place) // MOST_POSITIONS)
    operations = [
        {"name": name, "colour": colour(colours[name]), "objects": e.members, **times}
        | {"probability": round(e.probability, 3)}
        for e, name, times in zip(
            analysis.episodes, analysis.operations["operation"], _times(analysis.operations), strict=True
        )
    ]
    breaches = [
        {
            "name": b.rule.name,
            "message": b.rule.message,
            "objects": b.episode.objects,
            "others": b.others,
            **times,
        }
        for b, times in zip(analysis.violations, _times(analysis.breaches), strict=True)
    ]
    # Boxes with no negative coordinate are most likely pixels, which count downwards.
    pixels = recording.boxes is not None and min(recording.tracks.x.min(), recording.tracks.y.min()) >= 0
    return {
        "dated": recording.tracks.dated,
        "flipped": bool(pixels),
        "step": scene.interval * stride,
        "objects": [_object(scene, index, stride) for index in range(len(scene.first))],
        "operations": operations,
        "breaches": breaches,
    }


def _times(frame: pl.DataFrame) -> list[dict[str, float]]:
    starts, ends = (seconds_of(frame[name]).tolist() for name in ("start", "end"))
    return [{"start": start, "end": end} for start, end in zip(starts, ends, strict=True)]


def _object(scene: Scene, index: int, stride: int) -> dict[str, Any]:
    """An object's path as rows of x, y, width and height, in hundredths of the theory's unit."""
    recording, first, last = scene.recording, scene.first[index], scene.last[index]
    rows = slice(scene.base[index] + first, scene.base[index] + last + 1, stride)
    path = np.column_stack([scene.place[rows], scene.box[rows]]).view(np.float64)
    return {
        "id": "+".join(
            piece[0].removeprefix(f"{recording.scenes[index]}/") for piece in recording.pieces[index]
        ),
        "type": recording.types[index],
        "scene": recording.scenes[index],
        "start": float(scene.time(index, first)),
        "end": float(scene.time(index, last)),
        "path": np.rint(100 * path).astype(np.int64),
    }
