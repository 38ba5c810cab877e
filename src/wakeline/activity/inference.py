"""The chance of an operation at every step: one situation-specific network, run on all cases as arrays."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wakeline.activity.cues import Cues
from wakeline.activity.measures import Cases
from wakeline.activity.mebn.network import Network
from wakeline.activity.mebn.situation import Instance, Situation
from wakeline.activity.mebn.theory import ENTITY, TIME
from wakeline.activity.playbook import Playbook, Question

#: A sub-event that depends on its own past is unrolled over this many steps before it is first asked for.
MEMORY = 8
#: Cases are evaluated in blocks that stay in the processor's cache.
BLOCK = 8192


class Pattern:
    """The network of one question, with the roles for entities and step 0 for now."""

    def __init__(self, playbook: Playbook, question: Question, interval: float) -> None:
        roles, self._findings = list(question.roles), playbook.findings
        shift = max(round(question.lasts / 2 / interval), 1)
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
    _patterns: dict[tuple[str, float], Pattern] = field(default_factory=dict)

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
