"""From a theory, some entities and findings to the situation-specific Bayesian network (SSBN)."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from wakeline.activity.mebn.combining import Tally, fold_of, result_table, step_table
from wakeline.activity.mebn.document import unknown
from wakeline.activity.mebn.network import Network, Node
from wakeline.activity.mebn.theory import Resident, Term, Theory, split_call
from wakeline.base.errors import WakelineError

MOST_NODES = 200_000


class Instance(NamedTuple):
    """A random variable of the SSBN: a template with entities for arguments."""

    name: str
    entities: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.entities)})"


class _Binding(NamedTuple):
    """One way to fill an MFrag's ordinary variables."""

    draw: Node
    gates: dict[Instance, np.ndarray]
    """Context nodes without a finding, and for which of their states the binding holds."""


class Situation:
    """A theory applied to named entities, with findings such as `{"MTI(Rpt1, T0)": "Slow"}`.

    `entities` lists the names of each type; times are listed in order.
    """

    def __init__(
        self,
        theory: Theory,
        entities: Mapping[str, Sequence[str]],
        findings: Mapping[str, str | bool] | None = None,
    ) -> None:
        self.theory = theory
        if strangers := set(entities) - set(theory.supertypes):
            raise WakelineError(unknown(min(strangers), theory.supertypes, "type"))
        self._members = {
            kind: [name for own, names in entities.items() if theory.is_a(own, kind) for name in names]
            for kind in theory.supertypes
        }
        self._places = {name: (names, i) for names in entities.values() for i, name in enumerate(names)}
        if len(self._places) != sum(map(len, entities.values())):
            raise WakelineError("An entity is listed twice. List each once, under its narrowest type.")
        self.known: dict[Instance, int] = {}
        for text, value in (findings or {}).items():
            instance, state = self.instance(text), str(value).lower() if isinstance(value, bool) else value
            if state not in self.states(instance):
                raise WakelineError(unknown(state, self.states(instance), f"state of {instance}"))
            self.known[instance] = self.states(instance).index(state)

    def query(self, text: str) -> dict[str, float]:
        """The posterior of a variable such as `"ObjectType(Obj1)"`, by state."""
        instance = self.instance(text)
        states = self.states(instance)
        if instance in self.known:
            return {state: float(index == self.known[instance]) for index, state in enumerate(states)}
        return dict(zip(states, self.network(instance).posterior(self.theory.tables).tolist(), strict=True))

    def instance(self, text: str) -> Instance:
        """The variable that `text` names."""
        name, entities = split_call(text) or (text, [])
        if name not in self.theory.residents:
            raise WakelineError(unknown(name, self.theory.residents, "variable"))
        kinds = self.theory.residents[name].argument_types
        if len(entities) != len(kinds):
            raise WakelineError(f"{text}: {name} takes these arguments: {', '.join(kinds) or 'none'}.")
        for entity, kind in zip(entities, kinds, strict=True):
            if entity not in self._members[kind]:
                raise WakelineError(f"{text}: {unknown(entity, self._members[kind], kind)}")
        return Instance(name, tuple(entities))

    def states(self, instance: Instance) -> Sequence[str]:
        states = self.theory.residents[instance.name].states
        return self._members[states] if isinstance(states, str) else states

    def network(self, query: Instance | None = None, observed: Collection[Instance] = ()) -> Network:
        """The SSBN for a query, or without one for all findings. `observed` variables get evidence later."""
        nodes = self.expand([*self.known, *observed, *([query] if query else [])])
        return Network(_relevant(nodes, query, self.known) if query else nodes, query, self.known, observed)

    def expand(self, wanted: Iterable[Instance]) -> dict[Hashable, Node]:
        """These variables with their ancestors. Nothing else can bear on them."""
        nodes: dict[Hashable, Node] = {}
        waiting: list[Any] = list(wanted)
        while waiting:
            instance = waiting.pop()
            if instance not in nodes:
                made = self._instantiate(instance)
                nodes.update(made)
                waiting += [parent for node in made.values() for parent in node.parents]
            if len(nodes) > MOST_NODES:
                raise _too_large(instance)
        try:
            TopologicalSorter({name: node.parents for name, node in nodes.items()}).prepare()
        except CycleError as error:
            cycle = " -> ".join(str(name) for name in error.args[1] if isinstance(name, Instance))
            raise WakelineError(f"The theory has a cycle: {cycle}. Let one link go back in time.") from error
        return nodes

    def _instantiate(self, instance: Instance) -> dict[Hashable, Node]:
        """The node of a variable, with the helper nodes that its combining rule needs."""
        resident, size = self.theory.residents[instance.name], len(self.states(instance))
        if isinstance(resident.states, str):
            if not size:
                raise WakelineError(f"{instance} is one of the type {resident.states}, but none is listed.")
            return {instance: Node(size, (), np.full(size, 1 / size))}
        bindings = list(self._bindings(resident, instance, size))
        tables = self.theory.tables
        has_default = (instance.name, "default") in tables
        default = Node(size, (), (instance.name, "default") if has_default else np.full(size, 1 / size))
        if not bindings:
            if not has_default:
                raise WakelineError(f"No binding satisfies the context of {instance}. Give it a default.")
            return {instance: default}
        direct = not resident.combine.startswith("at least") and (instance.name, "leak") not in tables
        if direct and len(bindings) == 1 and not bindings[0].gates:
            return self._with_distinct_parents(instance, bindings[0].draw)
        return self._combine(instance, resident.combine, bindings, default)

    def _combine(
        self, instance: Instance, rule: str, bindings: list[_Binding], default: Node
    ) -> dict[Hashable, Node]:
        """A chain of tallies over the bindings, and the variable's own node at its end."""
        fold, size = fold_of(rule), default.size
        tallies: list[Tally] = [()]
        last: Hashable = (instance, "start")
        leak: Any = (instance.name, "leak")
        nodes: dict[Hashable, Node] = {
            last: Node(1, (), np.ones(1)),
            (instance, "default"): default,
            (instance, "leak"): Node(size, (), leak if leak in self.theory.tables else np.eye(size)[0]),
        }
        for index, (draw, gates) in enumerate(bindings):
            nodes.update(self._with_distinct_parents((instance, "draw", index), draw))
            counts = reduce(np.logical_and.outer, gates.values(), np.array(True))
            table, tallies = step_table(fold, tallies, size, counts)
            parents = (last, (instance, "draw", index), *gates)
            last = (instance, "tally", index)
            nodes[last] = Node(len(tallies), parents, table)
        parents = (last, (instance, "default"), (instance, "leak"))
        return nodes | {instance: Node(size, parents, result_table(fold, tallies, size))}

    def _with_distinct_parents(self, name: Hashable, node: Node) -> dict[Hashable, Node]:
        """The node, with a copy standing in wherever a binding gives it the same parent again."""
        nodes: dict[Hashable, Node] = {}
        parents: list[Any] = list(node.parents)
        for index, parent in enumerate(parents):
            if parent in parents[:index]:
                size = len(self.states(parent))
                parents[index] = (name, "copy", index)
                nodes[parents[index]] = Node(size, (parent,), np.eye(size))
        return nodes | {name: node._replace(parents=tuple(parents))}

    def _bindings(self, resident: Resident, instance: Instance, size: int) -> Iterator[_Binding]:
        """Every way to fill the other variables of the node's parents and context that the context allows."""
        given = dict(zip(resident.term.variables, instance.entities, strict=True))
        free = [name for name in _mentioned(resident) if name not in given]
        choices = [self._members[resident.variables[name]] for name in free]
        if math.prod(map(len, choices)) > MOST_NODES:
            raise _too_large(instance)
        for entities in product(*choices):
            values = given | dict(zip(free, entities, strict=True))
            gates = self._gates(resident, values)
            if gates is None:
                continue
            parents, kind = [self._ground(term, values) for term in resident.parents], "table"
            if None in parents:
                parents, kind = [self._ground(t, values) for t in resident.parents if not t.shifted], "first"
            if (instance.name, kind) in self.theory.tables:
                yield _Binding(Node(size, tuple(parents), (instance.name, kind)), gates)

    def _gates(self, resident: Resident, values: Mapping[str, str]) -> dict[Instance, np.ndarray] | None:
        """The context nodes that are uncertain, or None if one is known to fail."""
        gates: dict[Instance, np.ndarray] = {}
        for subject, value, equal in resident.context:
            if isinstance(subject, str):
                if (values[subject] == values[value]) != equal:
                    return None
                continue
            node = self._ground(subject, values)
            if node is None:
                return None
            wanted = values[value] if isinstance(self.theory.residents[node.name].states, str) else value
            holds = np.array([(state == wanted) == equal for state in self.states(node)], bool)
            if node not in self.known:
                gates[node] = gates.get(node, True) & holds
            elif not holds[self.known[node]]:
                return None
        return gates

    def _ground(self, term: Term, values: Mapping[str, str]) -> Instance | None:
        """The variable that a term names under a binding, or None if it lies outside the listed times."""
        entities = []
        for variable, shift in term.arguments:
            names, place = self._places[values[variable]]
            if not 0 <= place + shift < len(names):
                return None
            entities.append(names[place + shift])
        return Instance(term.name, tuple(entities))


def _mentioned(resident: Resident) -> list[str]:
    """The ordinary variables in a node's parents and context."""
    names = [name for parent in resident.parents for name in parent.variables]
    for subject, value, _ in resident.context:
        names += [*(subject.variables if isinstance(subject, Term) else [subject]), value]
    return [name for name in resident.variables if name in names]


def _relevant(nodes: dict[Hashable, Node], query: Instance, known: Collection[Any]) -> dict[Hashable, Node]:
    """The nodes whose tables are linked to the query through variables that have no finding."""
    users = defaultdict(list)
    for name, node in nodes.items():
        for member in (*node.parents, name):
            if member not in known:
                users[member].append(name)
    kept, waiting = set(), users.pop(query)
    while waiting:
        name = waiting.pop()
        kept.add(name)
        for member in (*nodes[name].parents, name):
            waiting += users.pop(member, [])
    return {name: node for name, node in nodes.items() if name in kept}


def _too_large(instance: Instance) -> WakelineError:
    return WakelineError(f"The network around {instance} has over {MOST_NODES:,} nodes. Use fewer entities.")
