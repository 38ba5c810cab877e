"""The steps behind the commands. Each runs alike on a whole input and on one partition."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wakeline.distributed.traffic import Outcome, Tally, Traffic
from wakeline.tracks.collection import Tracks
from wakeline.tracks.preparation import prepare
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import times_of
from wakeline.tracks.thresholds import derive_rules, identity_hashes

if TYPE_CHECKING:
    from wakeline.identify.classifier import TypeClassifier
    from wakeline.monitor.model import Monitor

#: From partitioned traffic, voyages with about so many raw points are learned from, or drawn in a report.
LEARNED_POINTS = 10_000_000
DRAWN_POINTS = 1_000_000


def prepare_traffic(traffic: Traffic, **overrides: Any) -> tuple[Outcome, Rules]:
    """All the voyages: as tracks if they are in memory, and else as a lazy table."""
    rules = derive_rules(traffic.sample()).overridden(**overrides)
    step = partial(_as_table, rules) if traffic.partitioned else partial(_sampled, rules, 1.0)
    return traffic.apply(step, "Preparing"), rules


def sample_traffic(traffic: Traffic, **overrides: Any) -> tuple[Outcome, Rules]:
    """The voyages to learn from: all of them, or an even sample of traffic too large for that."""
    rules = derive_rules(traffic.sample()).overridden(**overrides)
    outcome = traffic.apply(partial(_sampled, rules, _share(traffic, LEARNED_POINTS)), "Preparing")
    assert outcome.tracks is not None
    return replace(outcome, tracks=replace(outcome.tracks, rules=rules)), rules


def check_traffic(
    traffic: Traffic, monitor: Monitor, drawn: bool = False, **overrides: Any
) -> tuple[Outcome, Rules]:
    """A verdict for each voyage, cut by the monitor's own rules; if `drawn`, also tracks for the report."""
    rules = (monitor.rules_ or derive_rules(traffic.sample())).overridden(**overrides)
    share = _share(traffic, DRAWN_POINTS) if drawn else None
    return traffic.apply(partial(_judged, rules, monitor, share), "Checking"), rules


def identify_traffic(traffic: Traffic, classifier: TypeClassifier, **overrides: Any) -> Outcome:
    """A type for each track, prepared by the classifier's own rules."""
    return traffic.apply(partial(_identified, classifier, overrides), "Classifying")


def tally_of(raw: Tracks, voyages: Tracks) -> Tally:
    """What `prepare` made of these raw tracks."""
    counts = {
        "points": raw.n_points,
        "identities": len(raw),
        "voyages": len(voyages),
        "kept": voyages.n_points,
    }
    return Tally(Counter(counts), Counter(), Counter(voyages.dropped), Counter(voyages.repaired))


def _share(traffic: Traffic, points: int) -> float:
    return min(points / traffic.points, 1.0) if traffic.partitioned else 1.0


def _in_share(voyages: Tracks, share: float) -> np.ndarray:
    """An even sample that does not depend on the partitions, which go by the high bits of the same hash."""
    return identity_hashes(voyages.ids) % 2**20 < share * 2**20


def _sampled(rules: Rules, share: float, raw: Tracks) -> Outcome:
    voyages = prepare(raw, rules)
    return Outcome(
        tally_of(raw, voyages), tracks=voyages if share == 1 else voyages[_in_share(voyages, share)]
    )


def _as_table(rules: Rules, raw: Tracks) -> Outcome:
    voyages = prepare(raw, rules)
    return Outcome(tally_of(raw, voyages), table=voyages.to_polars())


def _identified(classifier: TypeClassifier, overrides: dict[str, Any], raw: Tracks) -> Outcome:
    from wakeline.identify.jobs import identify_raw

    tracks, answers = identify_raw(classifier, raw, **overrides)
    outcome = Outcome(tally_of(raw, tracks), answers)
    outcome.tally.answers.update(answers["type"].cast(pl.String).fill_null("unknown"))
    return outcome


def _judged(rules: Rules, monitor: Monitor, share: float | None, raw: Tracks) -> Outcome:
    voyages = prepare(raw, rules)
    assert voyages.extra is not None
    verdicts = monitor.predict(voyages).with_columns(
        voyages.extra["identity"].gather(voyages.offsets[:-1]).cast(pl.String),
        times_of("start", voyages.starts, voyages.dated),
        times_of("end", voyages.ends, voyages.dated),
    )
    outcome = Outcome(tally_of(raw, voyages), verdicts)
    outcome.tally.answers.update(dict(verdicts["state"].value_counts().iter_rows()))
    if share is not None:
        shown = _in_share(voyages, share) | (verdicts["outlier"].to_numpy() & _in_share(voyages, 50 * share))
        outcome.tracks = voyages if share == 1 else voyages[shown]
    return outcome
