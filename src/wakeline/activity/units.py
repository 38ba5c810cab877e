"""How many of the tracks' units make a metre, judged by how large known types are, or how fast they go."""

import numpy as np

from wakeline.activity.columns import members_of
from wakeline.activity.playbook import Playbook
from wakeline.activity.scene import Scene

#: Tracks that come within these factors of metres are taken to be in metres.
SIZE_TOLERANCE, SPEED_TOLERANCE = 1.6, 2.5
#: Speed is judged over stretches of this many seconds, where they are this straight. Jitter is not.
STRETCH, STRAIGHT = 6.0, 0.9


def scales_of(scene: Scene, playbook: Playbook, fitted: float | None) -> np.ndarray:
    """Each object's units a metre. Boxes decide scene by scene; else what was `fitted`; else speeds."""
    recording = scene.recording
    scales = np.full(len(scene.first), 1.0 if recording.geographic else np.nan)
    if recording.boxes is not None and not recording.geographic:
        ratios = _size_ratios(scene, playbook)
        for members in recording.by_scene():
            scales[members] = _agreed(ratios[members], recording.types[members], SIZE_TOLERANCE)
    if np.isnan(scales).any():
        usual = fitted or _agreed(_speed_ratios(scene, playbook), recording.types, SPEED_TOLERANCE)
        scales[np.isnan(scales)] = 1.0 if np.isnan(usual) else usual
    return scales


def usual_sizes(scene: Scene, playbook: Playbook) -> np.ndarray:
    """The size that the theory gives each object, or 1."""
    sizes = {kind: playbook.trait(kind, "length", "width")[1] or 1.0 for kind in set(scene.recording.types)}
    return np.array([sizes[kind] for kind in scene.recording.types])


def middle_boxes(scene: Scene) -> np.ndarray:
    """Each object's box halfway through its life."""
    return scene.box[scene.base + (scene.first + scene.last) // 2]


def _size_ratios(scene: Scene, playbook: Playbook) -> np.ndarray:
    """A `length` is held against the box's longer side, and a `width` against its shorter one."""
    boxes, ratios = middle_boxes(scene), np.full(len(scene.first), np.nan)
    for members in members_of(scene.recording.types):
        key, size = playbook.trait(scene.recording.types[members[0]], "length", "width")
        if size:
            side = np.maximum if key == "length" else np.minimum
            ratios[members] = side(boxes[members].real, boxes[members].imag) / size
    return ratios


def _speed_ratios(scene: Scene, playbook: Playbook) -> np.ndarray:
    ratios = np.full(len(scene.first), np.nan)
    stride = max(scene.steps(max(STRETCH / 6, scene.recording.period)), 1)
    for index, kind in enumerate(scene.recording.types):
        rows = slice(
            scene.base[index] + scene.first[index], scene.base[index] + scene.last[index] + 1, stride
        )
        places, usual = scene.place[rows], playbook.trait(kind, "speed")[1]
        if usual and len(places) > 6:
            travelled = np.r_[0, np.cumsum(np.abs(np.diff(places)))]
            net = np.abs(places[6:] - places[:-6])
            straight = net > STRAIGHT * (travelled[6:] - travelled[:-6])
            # Someone who only shuffles about has straight stretches too, but gets no farther than they do.
            if straight.any() and np.abs(places - places[0]).max() > 2.5 * (
                stride_length := np.median(net[straight])
            ):
                ratios[index] = stride_length / (6 * stride * scene.interval) / usual
    return ratios


def _agreed(ratios: np.ndarray, types: np.ndarray, tolerance: float) -> float:
    """The median over types of their median ratio: 1 if near that, and NaN if no ratio is known."""
    known = ~np.isnan(ratios)
    if not known.any():
        return np.nan
    scale = float(np.median([np.median(ratios[known][members]) for members in members_of(types[known])]))
    return 1.0 if 1 / tolerance < scale < tolerance else scale
