"""What a theory is made of: types, and random-variable templates that each live in one MFrag."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

BOOLEAN = ("false", "true")
#: Every theory has these two types. `time` is ordered, and every unordered type is a kind of `entity`.
ENTITY, TIME = "entity", "time"

#: A template's name, and which of its distributions: "table", "first", "default" or "leak".
TableName = tuple[str, str]
Tables = Mapping[TableName, np.ndarray]


class Argument(NamedTuple):
    """An ordinary variable; `t-1` is the variable `t` with shift -1."""

    variable: str
    shift: int = 0


class Term(NamedTuple):
    """A template with ordinary variables for arguments, such as `Speed(obj, t-1)`."""

    name: str
    arguments: tuple[Argument, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(argument.variable for argument in self.arguments)

    @property
    def shifted(self) -> bool:
        return any(argument.shift for argument in self.arguments)


class Context(NamedTuple):
    """A context node: a term or an ordinary variable equals, or does not equal, a state or a variable."""

    subject: Term | str
    value: str
    equal: bool


@dataclass(frozen=True)
class Resident:
    """A resident node with its MFrag. Parents whose home is another MFrag are that MFrag's input nodes."""

    term: Term
    variables: Mapping[str, str]
    """The type of each ordinary variable of the MFrag."""
    states: tuple[str, ...] | str = BOOLEAN
    """Names, or the type whose entities are the states."""
    parents: tuple[Term, ...] = ()
    context: tuple[Context, ...] = ()
    combine: str = "mean"

    @property
    def argument_types(self) -> list[str]:
        return [self.variables[variable] for variable in self.term.variables]


@dataclass
class Theory:
    """An MTheory: a hierarchy of types, the resident nodes by name, and their distributions."""

    supertypes: dict[str, str | None] = field(default_factory=lambda: {ENTITY: None, TIME: None})
    residents: dict[str, Resident] = field(default_factory=dict)
    tables: dict[TableName, np.ndarray] = field(default_factory=dict)
    """Each has one axis a parent, then the node's own states."""

    def is_a(self, kind: str, other: str) -> bool:
        """Whether `kind` is `other` or one of its subtypes."""
        current: str | None = kind
        while current not in (None, other):
            current = self.supertypes.get(str(current), ENTITY)
        return current is not None


def split_call(text: str) -> tuple[str, list[str]] | None:
    """`"Speed(a, t)"` as its name and its arguments, or None if the text has another form."""
    found = re.fullmatch(r"\s*(\w+)\s*(?:\(([^()]*)\))?\s*", text)
    if not found:
        return None
    return found[1], [part.strip() for part in found[2].split(",")] if (found[2] or "").strip() else []


def of_truth(chance: np.ndarray | float) -> np.ndarray:
    """The table of a Boolean node, from the chances that it is true."""
    return np.stack([1.0 - np.asarray(chance), np.asarray(chance)], axis=-1)
