import struct
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import wakeline as wl
from wakeline.io import coast

#: The Hudson at Midtown, Central Park, the Upper Bay, Governors Island, and either side of 180 in Fiji.
PLACES = {
    (-74.012, 40.762): False,
    (-73.965, 40.782): True,
    (-74.045, 40.665): False,
    (-74.019, 40.689): True,
}
FIJI = {(179.995, -16.83): True, (-179.98, -16.85): True, (-179.5, -16.9): False}


def inside(rings, lon, lat):
    """Whether a ray to the east crosses the rings an odd number of times."""
    crossings = 0
    for ring in rings:
        a, b = ring, np.roll(ring, 1, axis=0)
        a, b = (ends[(a[:, 1] > lat) != (b[:, 1] > lat)] for ends in (a, b))
        crossings += (lon < a[:, 0] + (lat - a[:, 1]) * (b[:, 0] - a[:, 0]) / (b[:, 1] - a[:, 1])).sum()
    return crossings % 2 == 1


def test_land_and_water_in_the_mask_and_on_the_map():
    pytest.importorskip("roaring_landmask")
    for places, bounds in ((PLACES, (-74.3, 40.4, -73.7, 40.9)), (FIJI, (179.5, -17.2, -179.3, -16.5))):
        lon, lat = np.array(list(places)).T
        assert (
            coast.is_land(lon, lat).tolist()
            == coast.is_land(lon + 360, lat).tolist()
            == list(places.values())
        )
        land = coast.land_outlines(bounds, 1e-4)[0]
        assert [inside(land, *place) for place in places] == list(places.values())
        assert sum(map(len, land)) < 50_000
    assert inside(coast.land_outlines((47, 37, 54, 46), 0.01)[1], 51, 41.5)  # The Caspian.


def test_the_cache_is_used_and_a_damaged_one_is_made_anew(tmp_path, monkeypatch):
    ring = np.array([[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]], "<f8")
    wkb, unpacked = struct.pack("<BIIBIII", 1, 6, 1, 1, 3, 1, len(ring)) + ring.tobytes(), []
    shapes = SimpleNamespace(wkb=lambda provider: unpacked.append(provider) or wkb)
    monkeypatch.setattr(
        coast, "_package", lambda: SimpleNamespace(Shapes=shapes, LandmaskProvider=SimpleNamespace(Osm=0))
    )
    monkeypatch.setattr(coast, "_cache_file", lambda: tmp_path / "new" / "shoreline.npz")
    for times, damage in ((1, False), (1, True), (2, False)):
        assert inside(coast.land_outlines((0, 0, 2, 2), 0.01)[0], 1, 1)
        assert len(unpacked) == times
        if damage:
            coast._cache_file().write_bytes(coast._cache_file().read_bytes()[:200])


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "roaring_landmask", None)
    with pytest.raises(wl.WakelineError, match=r"\[coast\]"):
        coast.land_outlines((0, 0, 1, 1), 0.01)


def test_impossible_places_are_refused():
    with pytest.raises(wl.WakelineError, match="latitudes"):
        coast.is_land([0, np.nan], [91, 0])
