import json
import sys

import numpy as np
import pytest

from tests.routes.scenes import planar, turned
from wakeline import RouteFinder, Tracks, WakelineError
from wakeline.io import coast
from wakeline.routes.labelling import groups_of
from wakeline.routes.mhc import sift
from wakeline.routes.mhc.images import SIDE, line_images, strokes_of, water_images
from wakeline.routes.mhc.layers import cluster_segments
from wakeline.routes.mhc.segments import cut_segments
from wakeline.simulate.harbor import simulate_harbor

DIAGONAL = planar([np.linspace((0, 0), (100, 100), 50)])


def land(folder, *rings):
    path = folder / "land.geojson"
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": rings}}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def test_tracks_are_cut_by_cell_and_by_hour():
    segments = cut_segments(Tracks.from_arrays([np.linspace((0, 0), (100, 100), 50)], [3595 + np.arange(50)]))
    assert segments.cells.tolist() == [0, 0, 6, 12, 18, 24]
    assert segments.tracks.lengths.tolist() == [5, 5, 10, 10, 10, 10]


def test_the_grid_spans_the_antimeridian():
    tracks = simulate_harbor(20).tracks
    np.testing.assert_array_equal(cut_segments(turned(tracks, 177)).cells, cut_segments(tracks).cells)


def test_sift_ignores_size_and_direction_but_not_bends():
    corner = np.array([[0, 0], [10, 0], [10, 10.0]])
    strokes = strokes_of(planar([corner, 5 * corner @ [[0, 1], [-1, 0]], [[0, 0], [9, 0]], [[0, 0], [0, 4]]]))
    places = strokes[:, np.linspace(0, strokes.shape[1] - 1, sift.KEYPOINTS).astype(int)]
    distances = sift.image_distances(sift.describe(line_images(strokes), places))
    assert max(distances[0, 1], distances[2, 3]) < distances[:2, 2:].min() / 5


def test_matching_agrees_with_the_obvious_way():
    vectors = np.random.default_rng(0).random((6, sift.KEYPOINTS, 32)).astype(np.float32) ** 8
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)

    def one_way(a, b):
        away = np.sort(1 - a @ b.T, axis=1)
        passing = away[:, 0] < sift.RATIO * away[:, 1]
        return away[passing if passing.any() else slice(None), 0].mean()

    expected = [[(one_way(a, b) + one_way(b, a)) / 2 for b in vectors] for a in vectors]
    np.testing.assert_allclose(sift.image_distances(vectors), expected, atol=1e-5)


def test_open_water_is_like_open_water_and_unlike_a_shore():
    maps = np.zeros((3, SIDE, SIDE), np.float32)
    maps[2, :, :20] = 1
    assert sift.image_distances(sift.describe(maps, sift.steepest_places(maps)))[0].tolist() == [0, 0, 1]


def test_land_from_polygons_with_holes(tmp_path):
    images = water_images(cut_segments(DIAGONAL), land(tmp_path, box(0, 0, 60, 20), box(20, 0, 40, 20)), None)
    assert images.mean(axis=(1, 2)).tolist() == [1, 0, 1] + [0] * 22


def test_land_from_a_picture(tmp_path):
    cv2, picture, path = pytest.importorskip("cv2"), np.zeros((10, 10), np.uint8), tmp_path / "map.png"
    picture[:2, :2] = 255
    cv2.imwrite(str(path), picture)
    segments = cut_segments(DIAGONAL)
    assert water_images(segments, path, (0, 0, 100, 100)).mean(axis=(1, 2)).tolist() == [0] * 20 + [
        1,
        0,
        0,
        0,
        0,
    ]
    with pytest.raises(WakelineError, match="does not overlap"):
        water_images(segments, path, (200, 0, 300, 100))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("land.geojson", None, "Cannot open"),
        ("land.geojson", "{", "not valid GeoJSON"),
        ("land.geojson", '{"type": "Point", "coordinates": [0, 0]}', "no polygon"),
        ("map.png", "", "give its bounds"),
    ],
)
def test_a_bad_map_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(WakelineError, match=message):
        RouteFinder("mhc", water=tmp_path / name).fit(DIAGONAL)


def test_a_missing_coast_extra_gets_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "roaring_landmask", None)
    monkeypatch.setattr(coast, "_landmask", coast._landmask.__wrapped__)
    with pytest.raises(WakelineError, match=r"pip install .*coast"):
        RouteFinder("mhc").fit(simulate_harbor(5).tracks)


def test_clusters_of_segments_keep_directions_apart(tmp_path):
    tracks, truth = simulate_harbor(120)
    segments = cut_segments(tracks[truth < 4])
    labels = cluster_segments(segments, land(tmp_path, box(2, 56.06, 4, 57)))
    directions = truth[truth < 4][segments.sources] % 2
    assert sum(np.bincount(directions[own]).max() for own in groups_of(labels)) > 0.9 * len(labels)
