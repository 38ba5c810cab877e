"""A theory of operations, read from theory files: types, sub-events, operations and safety rules."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from wakeline.activity.columns import plain
from wakeline.activity.conditions import MOMENTS, Compiler, Roles
from wakeline.activity.mebn.document import Entry
from wakeline.activity.mebn.reading import add_types, complete, declare_mfrags
from wakeline.activity.mebn.theory import Theory
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike

SHIPPED = ("deck", "vehicles")
MOST_ROLES = 5


class Question(NamedTuple):
    """A Boolean variable of the theory, to be asked of objects in roles at each step."""

    variable: str
    roles: Roles
    reach: float
    """How far from the first role the others are looked for."""
    lasts: float
    """The seconds between the moments `before` and `after`."""


@dataclass(frozen=True)
class Operation:
    name: str
    question: Question
    ordered: bool
    """Whether it is a change from one state to another."""
    at_least: float
    most: int
    """Bindings that share an object at one time are one occurrence, up to this many participants."""
    optional: tuple[Question, ...]
    learned: bool
    """Whether it has no conditions, and is known by its cues alone."""

    @property
    def rank(self) -> tuple[bool, int]:
        """The paper's rules: an ordered event decides, and otherwise the one with most participants."""
        return self.ordered, len(self.question.roles)

    def covers(self, other: "Operation") -> bool:
        """Whether the other operation, among the same objects, is only a part of this one."""
        return self.rank > other.rank and len(self.question.roles) >= len(other.question.roles)


class Rule(NamedTuple):
    name: str
    during: str
    message: str
    question: Question


class Playbook:
    """Theory files, compiled. A definition in a later file replaces an earlier one of that name."""

    def __init__(self, documents: Sequence[Entry]) -> None:
        self.documents = list(documents)
        self.smoothing = 1.0
        for document in documents:
            document.allow("extends", "smoothing", "types", "events", "mfrags", "operations", "rules")
            self.smoothing = document["smoothing"].number(self.smoothing)
        self.theory = Theory()
        self._types = self._section("types")
        add_types(self.theory, self._types, ("length", "width", "speed", "exclusive", "also"))
        for entry in self._types.values():
            _ = [entry[key].number(1) for key in ("length", "width", "speed")], entry["exclusive"].flag()
        self._compiler = Compiler(self.theory)
        self.findings = self._compiler.findings
        self._add_events()
        operations = self._section("operations")
        self.operations = {name: self._operation(name, entry) for name, entry in operations.items()}
        self.rules = [self._rule(name, entry) for name, entry in self._section("rules").items()]
        self._type_names, self._labels = _spellings(self._types), _spellings(operations)

    def type_of(self, name: str) -> str:
        """The theory's name for a track's type; for a type that it lacks, that name in plain spelling."""
        return self._type_names.get(plain(name), plain(name))

    def operation_of(self, label: str) -> Operation | None:
        return self.operations.get(label if label in self.operations else self._labels.get(plain(label), ""))

    def trait(self, kind: str, *keys: str) -> tuple[str, float]:
        """The first of these keys that a type has or inherits, and its value; `("", 0)` if there is none."""
        while kind in self._types:
            for key in keys:
                if self._types[kind][key]:
                    return key, float(self._types[kind][key].value)
            kind = str(self.theory.supertypes[kind])
        return "", 0.0

    def fits(self, kind: str, wanted: Sequence[str]) -> bool:
        return any(self.theory.is_a(kind, other) for other in wanted)

    def _section(self, key: str) -> dict[str, Entry]:
        return {name: entry for document in self.documents for name, entry in document[key].items()}

    def _add_events(self) -> None:
        events = self._section("events")
        for name, entry in events.items():
            entry.allow("roles", "when")
            self._compiler.declare(name, self._roles(entry["roles"]), (MOMENTS["when"],))
        for resident, entry, mfrag in declare_mfrags(self.theory, self._section("mfrags")):
            complete(self.theory, resident, entry, mfrag)
        for name, entry in events.items():
            self._compiler.define(name, _with_conditions(entry))

    def _operation(self, name: str, entry: Entry) -> Operation:
        entry.allow("also", "roles", "optional", "lasts", "at_least", "reach", "most", "learned", *MOMENTS)
        roles = self._roles(entry["roles"])
        lasts = entry["lasts"].number(8)
        question = Question(f"operation {name}", roles, entry["reach"].number(10), lasts)
        learned = entry["learned"].flag()
        self._ask(question, entry if learned else _with_conditions(entry))
        optional = []
        for role, part in entry["optional"].items():
            part.allow("type", *MOMENTS)
            optional.append(self._beside(question, f"{question.variable}, {role}", role, part["type"]))
            self._ask(optional[-1], _with_conditions(part))
        ordered = bool(entry["before"].texts() or entry["after"].texts())
        at_least, most = entry["at_least"].number(lasts / 2), int(entry["most"].number(len(roles)))
        return Operation(name, question, ordered, at_least, most, tuple(optional), learned)

    def _rule(self, name: str, entry: Entry) -> Rule:
        entry.allow("during", "message", "other", "reach", *MOMENTS)
        during = self.operations[entry["during"].known(entry["during"].text(), self.operations, "operation")]
        question = during.question._replace(variable=f"rule {name}")
        if entry["other"]:
            question = self._beside(question, question.variable, "other", entry["other"])
        question = question._replace(reach=entry["reach"].number(question.reach))
        self._ask(question, _with_conditions(entry))
        return Rule(name, during.name, entry["message"].text(name), question)

    def _beside(self, question: Question, variable: str, role: str, kinds: Entry) -> Question:
        """A question about an operation's roles and one more."""
        if role in question.roles:
            raise kinds.error(f"The operation has a role {role!r} already. Rename one.")
        return question._replace(variable=variable, roles={**question.roles, role: self._kinds(kinds)})

    def _ask(self, question: Question, entry: Entry) -> None:
        self._compiler.declare(question.variable, question.roles)
        self._compiler.define(question.variable, entry)

    def _roles(self, entry: Entry) -> Roles:
        """A table of names and types, or a list of names that any type may fill."""
        roles: Roles
        if isinstance(entry.value, list):
            roles = dict.fromkeys(entry.texts(), ("entity",))
        else:
            roles = {role: self._kinds(kinds) for role, kinds in entry.items()}
        if not 0 < len(roles) <= MOST_ROLES or not all(role.isidentifier() for role in roles):
            raise entry.error(f'Give 1 to {MOST_ROLES} one-word roles, as in roles = {{ tug = "tractor" }}.')
        return roles

    def _kinds(self, entry: Entry) -> tuple[str, ...]:
        kinds = entry.texts() if isinstance(entry.value, list) and entry.value else [entry.text()]
        unordered = [kind for kind in self.theory.supertypes if self.theory.is_a(kind, "entity")]
        return tuple(entry.known(kind, unordered, "type") for kind in kinds)


def read_documents(theory: PathLike) -> list[Entry]:
    """A shipped theory or a file, after the theories that it `extends`."""
    documents: list[Entry] = []
    name, folder, seen = os.fspath(theory), Path(), set()
    while name:
        if name in SHIPPED:
            text = (files("wakeline.activity") / "theories" / f"{name}.toml").read_text("utf-8")
            documents.append(Entry.parse(text, f"The shipped theory {name!r}"))
        elif (path := folder / name).resolve() in seen:
            raise documents[-1]["extends"].error("This file ends up extending itself. Remove one link.")
        elif not path.suffix and not path.exists():
            raise WakelineError(f"There is no theory {name!r}. Give {', '.join(SHIPPED)} or a file's path.")
        else:
            documents.append(Entry.read(path))
            folder = path.parent
            seen.add(path.resolve())
        name = documents[-1]["extends"].text("")
    return documents[::-1]


def _with_conditions(entry: Entry) -> Entry:
    if not any(entry[key].texts() for key in MOMENTS):
        raise entry.error('Give at least one condition, as in when = ["speed(a) > 1"].')
    return entry


def _spellings(entries: dict[str, Entry]) -> dict[str, str]:
    """Each name by its plain spelling and by those that it is `also` known as. Own names come first."""
    others = {plain(other): name for name, entry in entries.items() for other in entry["also"].texts()}
    return others | {plain(name): name for name in entries}
