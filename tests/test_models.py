"""What holds for every model, and for the model file."""

import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import wakeline as wl
from tests.stored.scenes import answer, fitted
from wakeline.io import model_file
from wakeline.loading import KINDS

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module", params=KINDS)
def saved(request, tmp_path_factory):
    """A fitted model of each kind, and its file."""
    model, path = fitted(request.param), tmp_path_factory.mktemp("models") / "model.wakeline"
    model.save(path)
    return model, path


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def with_manifest(source, target, **changes):
    def change(name, content):
        return json.dumps(json.loads(content) | changes) if name == model_file.MANIFEST else content

    return rewritten(source, target, change)


@pytest.mark.parametrize("name", KINDS.values())
def test_a_new_model_holds_only_its_settings(name, tmp_path):
    model = getattr(wl, name)()
    assert vars(model).keys() == model.settings().keys()
    assert repr(model) == f"{name}()"
    with pytest.raises(wl.WakelineError, match="Call fit first"):
        model.save(tmp_path / "model.wakeline")


def test_a_loaded_model_gives_the_same_answers(saved):
    model, path = saved
    loaded = wl.load(path)
    assert type(loaded) is type(model)
    assert_frame_equal(answer(loaded), answer(model))


def test_a_file_holds_only_json_and_plain_arrays(saved):
    with zipfile.ZipFile(saved[1]) as archive:
        assert json.loads(archive.read("manifest.json"))["format"] == model_file.FORMAT_VERSION
        for name in set(archive.namelist()) - {"manifest.json"}:
            assert not np.load(archive.open(name), allow_pickle=False).dtype.hasobject


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 999}, "Upgrade Wakeline"),
        ({"kind": "oracle"}, "unknown kind"),
        ({"state": {}}, "damaged"),
        ({"settings": {"nothing": 1}}, "damaged"),
    ],
)
def test_a_newer_or_altered_file_is_refused(saved, tmp_path, changes, cause):
    with pytest.raises(wl.WakelineError, match=cause):
        wl.load(with_manifest(saved[1], tmp_path / "other.wakeline", **changes))


def test_a_model_of_another_kind_is_refused(saved):
    other = next(kind for kind in KINDS if kind != saved[0].kind)
    with pytest.raises(wl.WakelineError, match=f"needs a {KINDS[other]}"):
        wl.load(saved[1], other)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_flipped_byte_is_refused_or_changes_nothing(saved, place, bits):
    model, path = saved
    content = bytearray(path.read_bytes())
    content[int(place * len(content))] ^= bits
    (damaged := path.with_name("damaged.wakeline")).write_bytes(content)
    try:
        loaded = wl.load(damaged)
    except wl.WakelineError:
        return
    assert_frame_equal(answer(loaded), answer(model))


def test_a_file_past_the_size_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_BYTES", 100)
    with pytest.raises(wl.WakelineError, match="unpacks to more"):
        wl.load(saved[1])


@pytest.mark.parametrize("path", sorted(STORED.glob("*.wakeline")), ids=lambda path: path.stem)
def test_what_each_format_stored_still_opens_and_answers_alike(path):
    expected = pl.read_parquet(path.with_suffix(".parquet"))
    model = wl.load(path)
    tracks = wl.read(path.with_name(f"{path.stem}-tracks.parquet"))
    assert_frame_equal(answer(model, tracks).select(expected.columns), expected, abs_tol=0.02)


def test_the_current_format_is_stored():
    assert {path.stem for path in STORED.glob("*.wakeline")} >= {
        f"{kind}-{model_file.FORMAT_VERSION}" for kind in KINDS
    }
