"""A small model of each kind, learned from a simulated scene.

After raising the format version, `python -m tests.stored.scenes` stores one of each here, with some
tracks and its answers for them. The files of earlier versions stay as they are.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

import wakeline as wl
from wakeline.io.model_file import FORMAT_VERSION
from wakeline.loading import KINDS
from wakeline.simulate.airspace import simulate_airspace
from wakeline.simulate.deck import simulate_deck
from wakeline.simulate.harbor import simulate_harbor


def fitted(kind):
    if kind == "activity":
        deck = simulate_deck(2)
        return wl.ActivityDetector().fit(deck.tracks, deck.events)
    if kind == "types":
        return wl.TypeClassifier().fit(*simulate_airspace(24))
    return getattr(wl, KINDS[kind])().fit(simulate_harbor(100, every=120).tracks)


@cache
def new_tracks(kind):
    if kind == "activity":
        return simulate_deck(1, bystanders=1, seed=1).tracks
    if kind == "types":
        return simulate_airspace(4, seed=1)[0]
    return replace(simulate_harbor(6, 2, seed=1, every=120).tracks, extra=None)


def answer(model, tracks=None):
    """The public columns of what a model says of some tracks."""
    if model.kind == "routes":
        return pl.DataFrame({"route": model.labels_})
    columns = {"monitor": 4, "types": 3, "activity": 5}[model.kind]
    return model.predict(new_tracks(model.kind) if tracks is None else tracks)[:, :columns]


if __name__ == "__main__":
    for name in KINDS:
        stem = Path(__file__).with_name(f"{name}-{FORMAT_VERSION}")
        if not stem.with_suffix(".wakeline").exists():
            fitted(name).save(f"{stem}.wakeline")
            wl.write(new_tracks(name), f"{stem}-tracks.parquet")
            answer(wl.load(f"{stem}.wakeline")).write_parquet(f"{stem}.parquet")
