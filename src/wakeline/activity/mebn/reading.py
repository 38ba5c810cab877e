"""Types and MFrags from a theory file."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from wakeline.activity.mebn.combining import RULE
from wakeline.activity.mebn.document import Entry
from wakeline.activity.mebn.theory import (
    BOOLEAN,
    ENTITY,
    TIME,
    Argument,
    Context,
    Resident,
    Term,
    Theory,
    of_truth,
    split_call,
)
from wakeline.base.output import PathLike

DISTRIBUTIONS = ("table", "first", "default", "leak")


def read_theory(path: PathLike) -> Theory:
    """The theory in a file of `types` and `mfrags`."""
    return _theory(Entry.read(path))


def parse_theory(text: str) -> Theory:
    """The theory in the text of such a file."""
    return _theory(Entry.parse(text, "The theory"))


def _theory(document: Entry) -> Theory:
    document.allow("types", "mfrags")
    theory = Theory()
    add_types(theory, dict(document["types"].items()))
    for resident, entry, mfrag in declare_mfrags(theory, dict(document["mfrags"].items())):
        complete(theory, resident, entry, mfrag)
    return theory


def add_types(theory: Theory, types: Mapping[str, Entry], other_keys: Sequence[str] = ()) -> None:
    """Add each type under the one it `is`. Kinds of `time` are ordered."""
    for name, entry in types.items():
        entry.allow("is", *other_keys)
        parent = entry["is"].known(entry["is"].text(ENTITY), {*types, ENTITY, TIME}, "type")
        if name in (ENTITY, TIME):
            raise entry.error(f"The type {name!r} is built in. Choose another name.")
        if theory.is_a(parent, name):
            raise entry["is"].error(f"This makes {name!r} a kind of itself. Remove one link.")
        theory.supertypes[name] = parent


def declare_mfrags(theory: Theory, mfrags: Mapping[str, Entry]) -> list[tuple[Resident, Entry, Entry]]:
    """Add the resident nodes, and return each with its entry and its MFrag's, to be completed."""
    declared = []
    for mfrag in mfrags.values():
        mfrag.allow("variables", "context", "residents")
        variables = typed_names(theory, mfrag["variables"])
        context = tuple(_context(text, mfrag["context"], variables) for text in mfrag["context"].texts())
        for text, entry in mfrag["residents"].items():
            entry.allow("states", "parents", "combine", *DISTRIBUTIONS)
            term = _term(text, entry, variables)
            if term.name in theory.residents:
                raise entry.error(f"{term.name} has a home already; a variable lives in one MFrag only.")
            if term.shifted or len(set(term.variables)) < len(term.variables):
                raise entry.error("A resident node's arguments must be plain variables that differ.")
            parents = tuple(_term(text, entry["parents"], variables) for text in entry["parents"].texts())
            resident = Resident(term, variables, _states(theory, entry), parents, context, _rule(entry))
            theory.residents[term.name] = resident
            declared.append((resident, entry, mfrag))
    return declared


def complete(theory: Theory, resident: Resident, entry: Entry, mfrag: Entry) -> None:
    """Check a resident node's parents and context, now that all are declared, and add its distributions."""
    for context in resident.context:
        _check_context(theory, context, resident.variables, mfrag["context"])
    homes = [home_of(theory, parent, resident.variables, entry["parents"]) for parent in resident.parents]
    if any(isinstance(home.states, str) for home in homes):
        raise entry["parents"].error("A variable whose states are entities belongs in the context.")
    if isinstance(resident.states, str):
        if homes or any(entry[kind] for kind in DISTRIBUTIONS):
            raise entry.error("A variable whose states are entities is uniform: remove parents and tables.")
        return
    if not entry["table"]:
        raise entry.error("Give this variable a table.")
    sizes = [len(home.states) for home in homes]
    unshifted = [size for size, parent in zip(sizes, resident.parents, strict=True) if not parent.shifted]
    for kind, shape in zip(DISTRIBUTIONS, (sizes, unshifted, [], []), strict=True):
        if entry[kind]:
            theory.tables[resident.term.name, kind] = _table(entry[kind], (*shape, len(resident.states)))


def typed_names(theory: Theory, entry: Entry) -> dict[str, str]:
    """A table from names to types."""
    return {name: kind.known(kind.text(), theory.supertypes, "type") for name, kind in entry.items()}


def home_of(theory: Theory, term: Term, variables: Mapping[str, str], place: Entry) -> Resident:
    """The resident node that `term` stands for, if the term's arguments fit it."""
    home = theory.residents[place.known(term.name, theory.residents, "event or variable")]
    if len(term.arguments) != len(home.argument_types):
        raise place.error(f"{term.name} takes these arguments: {', '.join(home.argument_types) or 'none'}.")
    for (variable, shift), wanted in zip(term.arguments, home.argument_types, strict=True):
        if not theory.is_a(variables[variable], wanted):
            raise place.error(f"{term.name} needs a {wanted}, but {variable} is a {variables[variable]}.")
        if shift and not theory.is_a(wanted, TIME):
            raise place.error(f"Only a time can be shifted, and {variable} is a {variables[variable]}.")
    return home


def _term(text: str, place: Entry, variables: Mapping[str, str]) -> Term:
    call = split_call(text)
    parts = [re.fullmatch(r"(\w+)\s*([+-]\s*\d{1,6})?", part) for part in call[1]] if call else []
    if call is None or not all(parts):
        raise place.error(f"Cannot read {text!r}. Write it like 'Speed(obj, t-1)'.")
    arguments = (
        Argument(place.known(part[1], variables, "variable"), int("".join((part[2] or "0").split())))
        for part in parts
        if part
    )
    return Term(call[0], tuple(arguments))


def _context(text: str, place: Entry, variables: Mapping[str, str]) -> Context:
    if found := re.fullmatch(r"([^!=]*)(!?=)(.*)", text):
        subject, value, equal = found[1].strip(), found[3].strip(), found[2] == "="
    else:
        subject, value, equal = text.removeprefix("not "), BOOLEAN[1], not text.startswith("not ")
    return Context(subject if subject in variables else _term(subject, place, variables), value, equal)


def _check_context(theory: Theory, context: Context, variables: Mapping[str, str], place: Entry) -> None:
    if isinstance(context.subject, Term):
        states = home_of(theory, context.subject, variables, place).states
        if not isinstance(states, str):
            place.known(context.value, states, f"state of {context.subject.name}")
            return
    place.known(context.value, variables, "variable")


def _states(theory: Theory, resident: Entry) -> tuple[str, ...] | str:
    entry = resident["states"]
    if isinstance(entry.value, str):
        return entry.known(entry.value, theory.supertypes, "type")
    states = tuple(entry.texts()) if entry else BOOLEAN
    if len(states) < 2 or len(set(states)) < len(states):
        raise entry.error("Give at least two states, all different.")
    return states


def _rule(resident: Entry) -> str:
    rule = resident["combine"].text("mean")
    if not RULE.fullmatch(rule):
        raise resident["combine"].error(f"Use any, all, noisy-or, mean or 'at least N', not {rule!r}.")
    return rule


def _table(entry: Entry, shape: tuple[int, ...]) -> np.ndarray:
    try:
        table = np.array(entry.value, np.float64)
    except (TypeError, ValueError) as error:
        raise entry.error("Expected numbers, in rows of equal length.") from error
    if shape[-1] == 2 and table.shape == shape[:-1]:
        table = of_truth(table)
    if table.shape != shape:
        raise entry.error(
            f"The shape is {table.shape}, but must be {shape}: one level for each parent, then the states."
        )
    wrong = ~((table >= 0).all(axis=-1) & (np.abs(table.sum(axis=-1) - 1) < 1e-3))
    if wrong.any():
        row = "".join(f"[{index}]" for index in np.argwhere(wrong)[0])
        raise entry.error(f"Row {row or '[0]'} must hold chances from 0 to 1 that add up to 1.")
    return table / table.sum(axis=-1, keepdims=True)
