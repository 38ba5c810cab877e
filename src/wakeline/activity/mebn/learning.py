"""Tables learned by expectation-maximisation. All instances of a template share its table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from wakeline.activity.mebn.situation import Situation
from wakeline.activity.mebn.theory import TableName, Tables, Theory

#: Gives the expected counts of some cases under the tables so far.
Counter = Callable[[Tables], dict[TableName, np.ndarray]]


def learn_tables(
    theory: Theory, situations: Iterable[Situation], strength: float = 1.0, rounds: int = 20
) -> Theory:
    """The theory with the tables that best explain the findings of the situations, which may be partial.

    The theory's own tables are the prior, and count as `strength` cases a row.
    """
    counters = [situation.network().expected_counts for situation in situations]
    return replace(theory, tables=maximise(theory.tables, counters, strength, rounds))


def maximise(
    prior: Tables, counters: Sequence[Counter], strength: float, rounds: int
) -> dict[TableName, np.ndarray]:
    """Alternate between counting and normalising, until the tables settle or the rounds are up."""
    tables = dict(prior)
    for _ in range(rounds):
        counts = {name: table * max(strength, 1e-9) for name, table in prior.items()}
        for counter in counters:
            for name, used in counter(tables).items():
                counts[name] += used
        before, tables = tables, {name: n / n.sum(axis=-1, keepdims=True) for name, n in counts.items()}
        if all(np.abs(tables[name] - before[name]).max() < 1e-4 for name in tables):
            break
    return tables
