"""From raw tracks to a model or to types: what the commands do between reading and writing."""

from typing import NamedTuple

import polars as pl

from wakeline.identify.classifier import TypeClassifier
from wakeline.identify.preparing import prepare_with_stops, typing_rules
from wakeline.tracks.collection import Tracks


class Identified(NamedTuple):
    tracks: Tracks
    """The prepared tracks, which count what was dropped."""
    answers: pl.DataFrame


def train_on_raw(
    model: TypeClassifier, raw: Tracks, label: str, group: str | None = None, **overrides: float | None
) -> Tracks:
    """Prepare raw tracks and fit `model` to their column `label`; return the prepared tracks.

    `overrides` are fields of `Rules`. The model keeps the rules, for `identify_raw`.
    """
    rules = typing_rules(raw, label)
    tracks = prepare_with_stops(raw, rules, model.threads, **overrides)
    model.fit(tracks, label, group)
    model.rules_ = tracks.rules or rules
    return tracks


def identify_raw(model: TypeClassifier, raw: Tracks, **overrides: float | None) -> Identified:
    """Prepare raw tracks by the model's rules, and classify them.

    An identity's answer depends on its own points alone, so partitions by identity give the same rows.
    """
    model.check_input(raw)
    tracks = prepare_with_stops(raw, model.rules_, model.threads, **overrides)
    return Identified(tracks, model.predict(tracks))
