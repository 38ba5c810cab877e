import itertools
import json

import numpy as np
import pytest

from wakeline import WakelineError
from wakeline.activity.mebn import Situation, learn_tables, parse_theory


def mfrag(term, variables="", context=(), **fields):
    lines = [f"[mfrags.{term.split('(')[0]}]", f"variables = {{ {variables} }}"]
    lines += [f"context = {json.dumps(list(context))}", f'[mfrags.{term.split("(")[0]}.residents."{term}"]']
    return "\n".join(lines + [f"{key} = {json.dumps(value)}" for key, value in fields.items()]) + "\n"


def test_the_published_vehicle_identification(data):
    case = json.loads((data / "activity/mebn/vehicle_identification.json").read_text())
    variables = 'obj = "Object", rgn = "Region", rpt = "Report", t = "TimeStep"'

    def node(term, parents=(), context=(), **more):
        name = term.split("(")[0]
        table = case["tables"][name]["table"]
        return mfrag(
            term, variables, context, states=case["states"][name], parents=parents, table=table, **more
        )

    located, seen = ["Location(obj) = rgn"], ["ReportedObject(rpt) = obj", "ReportedRegion(rpt) = rgn"]
    theory = parse_theory(
        '[types]\nObject = {}\nRegion = {}\nReport = {}\nTimeStep = { is = "time" }\n'
        + mfrag("Location(obj)", variables, states="Region")
        + mfrag("ReportedObject(rpt)", variables, states="Object")
        + mfrag("ReportedRegion(rpt)", variables, states="Region")
        + node("TerrainType(rgn)")
        + node("Weather(rgn)")
        + node("ObjectType(obj)", ["TerrainType(rgn)"], located)
        + node("GISReport(rpt)", ["TerrainType(rgn)"], seen[1:])
        + node("ImageTypeReport(rpt)", ["ObjectType(obj)", "Weather(rgn)"], seen)
        + node("MTI(rpt, t)", ["Speed(obj, t)"], seen[:1])
        + node(
            "Speed(obj, t)",
            ["ObjectType(obj)", "TerrainType(rgn)", "Speed(obj, t-1)"],
            located,
            first=case["tables"]["Speed_first"]["table"],
        )
    )
    situation = Situation(theory, case["entities"], case["findings"])
    for query, expected in case["expected"].items():
        assert situation.query(query) == pytest.approx(expected, abs=case["tolerance"])


def test_the_published_flat_network(data):
    nodes = json.loads((data / "activity/mebn/vehicles_flat_bn.json").read_text())
    text = "".join(
        mfrag(name, **{k: n[k] for k in ("states", "parents", "table")}) for name, n in nodes.items()
    )
    findings = {name: node["evidence"] for name, node in nodes.items() if node["evidence"]}
    situation = Situation(parse_theory(text), {}, findings)
    for name, node in nodes.items():
        assert list(situation.query(name).values()) == pytest.approx(node["expected"], abs=1e-5)


def combined(rule, draws):
    """The distribution of a rule's result, by trying every outcome of the draws."""
    if rule == "mean":
        return np.mean(draws, axis=0)
    result = np.zeros(len(draws[0]))
    for states in itertools.product(range(len(result)), repeat=len(draws)):
        ranked = [*sorted(states, reverse=True), 0]
        state = {"any": ranked[0], "all": min(states), "at least 2": ranked[1]}[rule]
        result[state] += np.prod([draw[s] for draw, s in zip(draws, states, strict=True)])
    return result


@pytest.mark.parametrize("seed", range(24))
def test_random_theories_agree_with_pyagrum(seed):
    """pyAgrum gets the network grounded here, with one full table for each combined node."""
    gum = pytest.importorskip("pyagrum")
    random = np.random.default_rng(seed)
    things, times = [f"e{i}" for i in range(random.integers(1, 4))], ["t0", "t1", "t2"]
    rule = ["any", "all", "mean", "at least 2"][seed % 4]
    sizes = dict(
        zip(("Kind", "State", "Sum", "Echo"), random.integers(2, 4, 4).tolist(), strict=True), Near=2
    )
    network, text = gum.BayesNet(), ""

    def table(*names):
        return random.dirichlet(np.ones(sizes[names[-1]]), [sizes[name] for name in names[:-1]])

    def declare(term, context=(), **fields):
        states = [f"s{i}" for i in range(sizes[term.split("(")[0]])]
        fields = {key: np.asarray(value).tolist() for key, value in fields.items()}
        return mfrag(term, 'a = "entity", b = "entity", t = "time"', context, states=states, **fields)

    def ground(name, parents, row):
        network.add(gum.LabelizedVariable(name, "", sizes[name.split("(")[0]]))
        for parent in parents:
            network.addArc(parent, name)
        for states in itertools.product(*(range(sizes[parent.split("(")[0]]) for parent in parents)):
            network.cpt(name)[dict(zip(parents, states, strict=True)) or slice(None)] = list(row(states))

    kind, near, state, first = (
        table("Kind"),
        table("Near"),
        table("Kind", "State", "State"),
        table("Kind", "State"),
    )
    link, default, echo = table("State", "Sum"), table("Sum"), table("Sum", "Kind", "Echo")
    text += declare("Kind(a)", table=kind) + declare("Near(a, b)", table=near)
    text += declare("State(a, t)", parents=["Kind(a)", "State(a, t-1)"], table=state, first=first)
    context = ["a != b", "Near(a, b) = s1"]
    text += declare("Sum(a, t)", context, parents=["State(b, t)"], table=link, default=default, combine=rule)
    text += declare("Echo(a, t)", parents=["Sum(a, t)", "Kind(a)"], table=echo)

    def summed(states):
        draws = [link[s] for s, on in zip(states[::2], states[1::2], strict=True) if on]
        return combined(rule, draws) if draws else default

    for a in things:
        ground(f"Kind({a})", [], kind.__getitem__)
        for before, t in zip([None, *times], times, strict=False):
            parents = [f"Kind({a})"] + ([f"State({a},{before})"] if before else [])
            ground(f"State({a},{t})", parents, (state if before else first).__getitem__)
    for a, b in itertools.permutations(things, 2):
        ground(f"Near({a},{b})", [], near.__getitem__)
    for a, t in itertools.product(things, times):
        ground(
            f"Sum({a},{t})",
            [n for b in things if b != a for n in (f"State({b},{t})", f"Near({a},{b})")],
            summed,
        )
        ground(f"Echo({a},{t})", [f"Sum({a},{t})", f"Kind({a})"], echo.__getitem__)

    names = sorted(network.names())
    evidence = {name: int(random.integers(2)) for name in names if random.random() < 0.3}
    peer = gum.LazyPropagation(network)
    peer.setEvidence(evidence)
    findings = {name: f"s{index}" for name, index in evidence.items()}
    situation = Situation(parse_theory(text), {"entity": things, "time": times}, findings)
    for name in map(str, random.choice(names, 6)):
        assert list(situation.query(name).values()) == pytest.approx(peer.posterior(name).tolist(), abs=1e-7)


ALARM = mfrag("Smoke(a)", 'a = "entity"', table=0.1) + mfrag(
    "Alarm", 'a = "entity"', parents=["Smoke(a)"], table=[0, 0.8], combine="noisy-or", leak=0.05, default=0.01
)


@pytest.mark.parametrize(("count", "expected"), [(0, 0.01), (1, 1 - 0.95 * 0.92), (60, 1 - 0.95 * 0.92**60)])
def test_noisy_or_with_leak_and_default(count, expected):
    situation = Situation(parse_theory(ALARM), {"entity": [f"room{i}" for i in range(count)]})
    assert situation.query("Alarm")["true"] == pytest.approx(expected)


def test_an_uncertain_reference_is_inferred():
    variables = 'a = "entity"'
    theory = parse_theory(
        mfrag("Big(a)", variables, table=0.5)
        + mfrag("Source", states="entity")
        + mfrag("Loud", variables, ["Source = a"], parents=["Big(a)"], table=[0.1, 0.9])
    )
    situation = Situation(theory, {"entity": ["x", "y"]}, {"Big(x)": True, "Big(y)": False, "Loud": True})
    assert situation.query("Source") == pytest.approx({"x": 0.9, "y": 0.1})


def test_a_parent_bound_twice_is_one_variable():
    variables = 'a = "entity", b = "entity"'
    both = mfrag("Both(a, b)", variables, parents=["Big(a)", "Big(b)"], table=[[0, 0], [0, 1]])
    situation = Situation(parse_theory(mfrag("Big(a)", variables, table=0.3) + both), {"entity": ["x"]})
    assert situation.query("Both(x, x)")["true"] == pytest.approx(0.3)


CHAIN = mfrag("On(t)", 't = "time"', parents=["On(t-1)"], table=[0.2, 0.9], first=0.5) + mfrag(
    "Seen(t)", 't = "time"', parents=["On(t)"], table=[0.1, 0.7]
)


def test_a_long_recursion_neither_overflows_nor_underflows():
    times = [f"t{i}" for i in range(1500)]
    belief = np.array([0.5, 0.5])
    for step in range(len(times)):
        belief = (belief @ [[0.8, 0.2], [0.1, 0.9]] if step else belief) * [0.9, 0.3]
        belief /= belief.sum()
    situation = Situation(parse_theory(CHAIN), {"time": times}, {f"Seen({t})": False for t in times})
    assert situation.query("On(t1499)")["true"] == pytest.approx(belief[1])


def test_cases_as_arrays_equal_cases_one_by_one():
    theory, times = parse_theory(CHAIN), ["t0", "t1", "t2"]
    blank = Situation(theory, {"time": times})
    seen = [blank.instance(f"Seen({t})") for t in times]
    cases = np.array(list(itertools.product([0, 1], repeat=3)))
    evidence = {name: np.eye(2)[:, column] for name, column in zip(seen, cases.T, strict=True)}
    network = blank.network(blank.instance("On(t1)"), seen)
    singles = [
        Situation(theory, {"time": times}, dict(zip(map(str, seen), c, strict=True)))
        for c in (cases > 0).tolist()
    ]
    assert network.posterior(theory.tables, evidence)[1] == pytest.approx(
        [s.query("On(t1)")["true"] for s in singles]
    )
    for name, counts in network.expected_counts(theory.tables, evidence).items():
        assert counts == pytest.approx(sum(s.network().expected_counts(theory.tables)[name] for s in singles))


def test_learning_counts_what_is_seen_and_infers_the_rest():
    theory, entities = parse_theory(CHAIN), {"time": ["t0"]}
    cases = [{"On(t0)": True, "Seen(t0)": seen} for seen in (True, False, False, False)]
    learned = learn_tables(theory, [Situation(theory, entities, case) for case in cases], strength=1)
    assert learned.tables["Seen", "table"][:, 1] == pytest.approx([0.1, (1 + 0.7) / 5])
    hidden = [Situation(theory, entities, {"Seen(t0)": case["Seen(t0)"]}) for case in cases]
    learned = learn_tables(theory, hidden, strength=0)
    assert Situation(learned, entities).query("Seen(t0)")["true"] == pytest.approx(0.25)


def test_a_cycle_is_named():
    theory = parse_theory(
        mfrag("A", parents=["B"], table=[0.1, 0.9]) + mfrag("B", parents=["A"], table=[0.1, 0.9])
    )
    with pytest.raises(WakelineError, match=r"cycle: .\(\) -> .\(\)"):
        Situation(theory, {}).query("A")


def test_impossible_findings_are_refused():
    theory = parse_theory(mfrag("A", table=0.5) + mfrag("B", parents=["A"], table=[0, 0]))
    with pytest.raises(WakelineError, match="impossible"):
        Situation(theory, {}, {"B": True}).query("A")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["Smoke(a)"]', '["Smok(a)"]', r"line 10, mfrags.Alarm.residents.Alarm.parents: .*mean 'Smoke'"),
        ('["Smoke(a)"]', '["Smoke(b)"]', "no variable 'b'"),
        ('["Smoke(a)"]', '["Smoke(a-1)"]', "Only a time"),
        ('["Smoke(a)"]', '["Smoke"]', "takes these arguments: entity"),
        ("[0, 0.8]", "[0, 0.8, 1]", "line 11.*shape"),
        ("[0, 0.8]", "[[1, 0], [0.5, 0.6]]", r"Row \[1\]"),
        ("noisy-or", "most", "line 12.*Use any"),
        ('residents."Alarm"', 'residents."Smoke"', "one MFrag only"),
        ("leak", "leek", "no key 'leek'"),
        ("leak =", "leak", "not valid TOML.*line 13"),
    ],
)
def test_errors_name_the_place(old, new, message):
    with pytest.raises(WakelineError, match=message):
        parse_theory(ALARM.replace(old, new))
