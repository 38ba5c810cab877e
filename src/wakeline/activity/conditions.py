"""Conditions such as `"not on(cargo, cart)"` or `"speed(a) > 0.5"`, compiled into MFrags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wakeline.activity.measures import MEASURES, SINGLE
from wakeline.activity.mebn.document import Entry
from wakeline.activity.mebn.reading import home_of
from wakeline.activity.mebn.theory import ENTITY, TIME, Argument, Resident, Term, Theory, of_truth, split_call

#: The key of each list of conditions, and the ordinary variable of the time at which it must hold.
MOMENTS = {"when": "@now", "before": "@before", "after": "@after"}
#: A measurement is found between two of these levels: so many softnesses from its threshold.
LEVELS = np.arange(-3.0, 4.0)
#: Before any training: the chance of an event whose conditions hold, and of one whose conditions fail.
SURE, LEAK = 0.995, 0.002
MOST_CONDITIONS = 12

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?"
_COMPARISON = re.compile(rf"([^<>]*)([<>])=?\s*({_NUMBER})\s*(?:~\s*({_NUMBER}))?")

#: The types that may fill each role.
Roles = Mapping[str, tuple[str, ...]]


class Finding(NamedTuple):
    """A variable whose state is measured."""

    measure: str
    threshold: float
    softness: float

    def likelihood(self, values: np.ndarray) -> np.ndarray:
        """(levels, cases): each value is shared between the two levels around it."""
        place = np.clip((values - self.threshold) / self.softness, LEVELS[0], LEVELS[-1])
        return np.maximum(1 - np.abs(place - LEVELS[:, None]), 0)


@dataclass
class Compiler:
    """Adds one Boolean resident node for each event, operation, optional role and rule."""

    theory: Theory
    findings: dict[str, Finding] = field(default_factory=dict)

    def declare(self, name: str, roles: Roles, moments: tuple[str, ...] = tuple(MOMENTS.values())) -> None:
        """Make the node known, so that others may use it whatever their order in the file."""
        variables = {role: kinds[0] if len(kinds) == 1 else ENTITY for role, kinds in roles.items()}
        variables |= dict.fromkeys(moments, TIME)
        self.theory.residents[name] = Resident(Term(name, tuple(map(Argument, variables))), variables)

    def define(self, name: str, entry: Entry) -> None:
        """Give the node its parents, and a table that is a noisy AND of the conditions."""
        declared = self.theory.residents[name]
        clauses = [
            [self._literal(declared, part.strip(), moment, entry[key]) for part in text.split(" or ")]
            for key, moment in MOMENTS.items()
            for text in entry[key].texts()
        ]
        parents = tuple(dict.fromkeys(term for clause in clauses for term, _ in clause))
        if len(parents) > MOST_CONDITIONS:
            raise entry.error(f"That is over {MOST_CONDITIONS} conditions. Move some into a sub-event.")
        states = dict(zip(parents, np.indices((2,) * len(parents)), strict=True))
        holds = np.all(
            [np.any([states[term] == wanted for term, wanted in c], axis=0) for c in clauses], axis=0
        )
        self._add(declared.term, declared.variables, parents, np.where(holds & bool(clauses), SURE, LEAK))

    def _literal(self, owner: Resident, text: str, moment: str, place: Entry) -> tuple[Term, bool]:
        """The variable that a condition is about, and the state that it asks for."""
        wanted, text = not text.startswith("not "), text.removeprefix("not ").strip()
        comparison = _COMPARISON.fullmatch(text)
        if (call := split_call(comparison[1] if comparison else text)) is None:
            raise place.error(f"Cannot read {text!r}. Write it like 'not on(a, b)' or 'speed(a) > 0.5'.")
        name, given = call
        roles = [role for role in owner.variables if role not in MOMENTS.values()]
        arguments = tuple(Argument(place.known(role, roles, "role")) for role in given)
        if comparison:
            return self._comparison(owner, Term(name, arguments), comparison, moment, place), wanted
        if name in MEASURES and name not in self.theory.residents:
            raise place.error(f"{name} is a measure. Compare it with a number, as in '{text} > 1'.")
        kinds = self.theory.residents[name].argument_types if name in self.theory.residents else []
        timed = kinds[-1:] == [TIME]
        if kinds and len(arguments) != len(kinds) - timed:
            raise place.error(f"{name} takes {len(kinds) - timed} roles, not {len(arguments)}.")
        term = Term(name, arguments + (Argument(moment),) * timed)
        states = home_of(self.theory, term, owner.variables, place).states
        if isinstance(states, str) or len(states) != 2:
            raise place.error(f"{name} is not true or false, so it cannot be a condition.")
        return term, wanted

    def _comparison(
        self, owner: Resident, call: Term, parts: re.Match[str], moment: str, place: Entry
    ) -> Term:
        """Add a measured variable, and a Boolean child that says softly whether it is past the threshold."""
        count = 1 if place.known(call.name, MEASURES, "measure") in SINGLE else 2
        if len(set(call.arguments)) != count or len(call.arguments) != count:
            raise place.error(f"{call.name} takes {('one role', 'two different roles')[count - 1]}.")
        threshold = float(parts[3])
        softness = float(parts[4]) if parts[4] else abs(threshold) / 5
        if not softness > 0:
            raise place.error(
                f"Say how soft the threshold is, as in '{parts[1]}{parts[2]} {parts[3]} ~ 0.1'."
            )
        arguments = (*call.arguments, Argument(moment))
        test = Term(f"{owner.term.name}: {parts[0]}", arguments)
        level = Term(f"{test.name}, measured", arguments)
        self.findings[level.name] = Finding(call.name, threshold, softness)
        self.theory.residents[level.name] = Resident(level, owner.variables, tuple(map(str, LEVELS)))
        self.theory.tables[level.name, "table"] = np.full(len(LEVELS), 1 / len(LEVELS))
        odds = np.exp(2.2 * LEVELS * (1 if parts[2] == ">" else -1))
        self._add(test, owner.variables, (level,), odds / (1 + odds))
        return test

    def _add(
        self, term: Term, variables: Mapping[str, str], parents: tuple[Term, ...], chance: np.ndarray
    ) -> None:
        self.theory.residents[term.name] = Resident(term, variables, parents=parents)
        self.theory.tables[term.name, "table"] = of_truth(chance)
