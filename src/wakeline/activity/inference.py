"""The chance of an operation at every step: one situation-specific network, run on all cases as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from wakeline.activity.contexts import Contexts
from wakeline.activity.cues import BENDS, Cues, feature_count
from wakeline.activity.measures import Cases
from wakeline.activity.mebn.document import Entry
from wakeline.activity.mebn.network import Network
from wakeline.activity.mebn.situation import Instance, Situation
from wakeline.activity.mebn.theory import ENTITY, TIME
from wakeline.activity.playbook import Playbook, Question
from wakeline.base.errors import WakelineError

#: A sub-event that depends on its own past is unrolled over this many steps before it is first asked for.
MEMORY = 8
#: Cases are evaluated in blocks that stay in the processor's cache.
BLOCK = 8192
MOST_SHIFT = 100_000


class Pattern:
    """The network of one question, with the roles for entities and step 0 for now."""

    def __init__(self, playbook: Playbook, question: Question, interval: float) -> None:
        roles, self._findings = list(question.roles), playbook.findings
        shift = max(round(question.lasts / 2 / interval), 1)
        if shift > MOST_SHIFT:
            raise WakelineError(
                f"The {question.variable} lasts {question.lasts:g} s, over {2 * MOST_SHIFT:,} steps. "
                "Give a longer interval."
            )
        entities = {TIME: [str(step) for step in range(-shift - MEMORY, shift + MEMORY + 1)]}
        for role, kinds in question.roles.items():
            entities.setdefault(kinds[0] if len(kinds) == 1 else ENTITY, []).append(role)
        situation = Situation(playbook.theory, entities)
        self.query = Instance(question.variable, (*roles, "0", str(-shift), str(shift)))
        nodes = situation.expand([self.query])
        self._measured = {
            name: (tuple(map(roles.index, name.entities[:-1])), int(name.entities[-1]))
            for name in nodes
            if isinstance(name, Instance) and name.name in self._findings
        }
        self.asking = Network(nodes, self.query, {}, self._measured)

    def told(self) -> Network:
        """The same network for cases in which the answer is known too."""
        return Network(self.asking.nodes, None, {}, [*self._measured, self.query])

    def evidence(self, cases: Cases) -> dict[Any, np.ndarray]:
        """The likelihood of each measured variable's levels."""
        found = {}
        for name, (roles, shift) in self._measured.items():
            finding = self._findings[name.name]
            found[name] = finding.likelihood(cases.measure(finding.measure, roles, shift))
        return found


@dataclass
class Reasoner:
    """A playbook with what was learned beyond its tables."""

    playbook: Playbook
    cues: dict[str, Cues] = field(default_factory=dict)
    """By the variable of the operation."""
    margins: dict[str, list[float]] = field(default_factory=dict)
    """By the operation's name: the seconds by which labels start and end later than detections."""
    labels: dict[str, str] = field(default_factory=dict)
    """By the operation's name: what the training events call it."""
    ignored: list[str] = field(default_factory=list)
    """The operations that the training events never label, though the theory sees them."""
    _patterns: dict[tuple[str, float], Pattern] = field(default_factory=dict)

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def pattern(self, question: Question, interval: float) -> Pattern:
        if (question.variable, interval) not in self._patterns:
            self._patterns[question.variable, interval] = Pattern(self.playbook, question, interval)
        return self._patterns[question.variable, interval]

    def chances(self, question: Question, cases: Cases) -> np.ndarray:
        """The chance that the answer is yes, in each case."""
        chances, cues = np.empty(len(cases)), self.cues.get(question.variable)
        for start in range(0, len(cases), BLOCK):
            block, pattern = cases[start : start + BLOCK], self.pattern(question, cases.scene.interval)
            posterior = pattern.asking.posterior(self.playbook.theory.tables, pattern.evidence(block))[1]
            posterior = np.broadcast_to(posterior, len(block))
            chances[start : start + BLOCK] = posterior if cues is None else cues.chances(block, posterior)
        return chances

    def state(self) -> dict[str, Any]:
        """For a model file. The theory's text is kept too, so that a model needs no other file."""
        return {
            "documents": [[Path(entry.source).name, entry.document] for entry in self.playbook.documents],
            "tables": [[*name, table.tolist()] for name, table in self.playbook.theory.tables.items()],
            "cues": [[name, *cues] for name, cues in self.cues.items()],
            "margins": list(self.margins.items()),
            "labels": list(self.labels.items()),
            "ignored": self.ignored,
        }

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Self:
        playbook = Playbook([Entry.parse(text, source) for source, text in state["documents"]])
        tables = playbook.theory.tables
        for name, kind, table in state["tables"]:
            tables[name, kind] = np.array(table, np.float64).reshape(tables[name, kind].shape)
        roles = {o.question.variable: len(o.question.roles) for o in playbook.operations.values()}
        cues = {}
        for name, knots, heights, bias, lasts, trees in state["cues"]:
            shape = feature_count(roles[name]), len(BENDS)
            cues[name] = Cues(
                knots.reshape(shape),
                heights.reshape(shape),
                float(bias),
                float(lasts),
                Contexts(*trees).checked(shape[0]),
            )
        margins = {name: [float(start), float(end)] for name, (start, end) in state["margins"]}
        labels = {name: str(label) for name, label in state["labels"]}
        return cls(playbook, cues, margins, labels, list(state["ignored"]))
