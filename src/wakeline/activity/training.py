"""Learning from labelled events: the theory's tables, cues where they fall short, and where events end."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wakeline.activity.bindings import Spans
from wakeline.activity.cues import fit_cues
from wakeline.activity.episodes import Episode
from wakeline.activity.events import Event
from wakeline.activity.measures import Cases
from wakeline.activity.mebn.learning import Counter, maximise
from wakeline.activity.mebn.theory import of_truth
from wakeline.activity.playbook import Operation
from wakeline.activity.recognition import Recogniser
from wakeline.activity.scoring import average_precision
from wakeline.base.progress import stage

#: At most this many steps of each operation, and as many without it, are learned from.
SAMPLE = 3000
#: In EM an event weighs 1, and each row of the theory's own tables this much.
PRIOR, ROUNDS = 2.0, 8
#: All steps without an operation weigh at most this many times those with it.
IMBALANCE = 10.0
#: An operation gets cues if its conditions rank the steps of many events with a lower average precision.
GOOD_ENOUGH = 0.99
#: An operation that is seen so often in training, and never labelled, is not one that the user looks for.
#: Where the user has labels that the theory lacks, once is enough.
UNLABELLED = 3
_UNSURE, _NO, _YES = -1, 0, 1


class Lesson(NamedTuple):
    """Weighted cases of one operation, with whether it takes place in each."""

    operation: Operation
    cases: Cases
    truth: np.ndarray
    weights: np.ndarray


def train(
    recogniser: Recogniser, events: Sequence[Event], threshold: float, novel: Sequence[str]
) -> list[str]:
    """Teach the recogniser's reasoner from events labelled with its operations' names.

    Returns the operations that had a usable example. The others keep the theory's own tables.
    `novel` has the labels that the theory lacked.
    """
    reasoner, playbook = recogniser.reasoner, recogniser.playbook
    lessons = lessons_of(recogniser, events, {event.label for event in events})
    counters = [_counter(recogniser, lesson) for lesson in lessons if not lesson.operation.learned]
    playbook.theory.tables.update(maximise(playbook.theory.tables, counters, PRIOR, ROUNDS))
    with stage("Learning operations", len(lessons)) as advance:
        for operation, cases, truth, weights in lessons:
            question = operation.question
            prior = reasoner.chances(question, cases)
            if operation.learned and truth.all():  # With nothing against it, filling its roles is enough.
                chance = (weights.sum() + 1) / (weights.sum() + 2)
                playbook.theory.tables[question.variable, "table"] = of_truth(chance)
            elif not truth.all() and (operation.learned or _falls_short(truth, prior, weights)):
                reasoner.cues[question.variable] = fit_cues(cases, prior, truth, weights, question.lasts)
            advance(1)
    episodes = _ignore_unlabelled(recogniser, events, threshold, novel)
    reasoner.margins = _margins(episodes, _by_member(events), recogniser.scene.interval)
    return [lesson.operation.name for lesson in lessons]


def _ignore_unlabelled(
    recogniser: Recogniser, events: Sequence[Event], threshold: float, novel: Sequence[str]
) -> list[Episode]:
    """Stop looking for what the theory sees, no event names and no rule watches. Returns the episodes left.

    That may uncover lesser operations, as the tractor that moves in a tow, so it is repeated. The `novel`
    operations stand aside meanwhile, since they would hide those whose place they take.
    """
    wanted = {event.label for event in events} | {rule.during for rule in recogniser.playbook.rules}
    reasoner, often = recogniser.reasoner, 1 if novel else UNLABELLED
    reasoner.ignored = list(novel)
    while True:
        episodes = recogniser.episodes(threshold)
        seen = [episode.operation.name for episode in episodes]
        if not (unwanted := sorted(name for name in set(seen) - wanted if seen.count(name) >= often)):
            break
        reasoner.ignored += unwanted
    del reasoner.ignored[: len(novel)]
    return recogniser.episodes(threshold) if novel else episodes


def _falls_short(truth: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> bool:
    """Whether the conditions alone rank the steps badly. A few events must show more than many need to."""
    return average_precision(truth, chances, weights) < GOOD_ENOUGH - 0.5 / weights[truth].sum()


def lessons_of(recogniser: Recogniser, events: Sequence[Event], names: Collection[str]) -> list[Lesson]:
    """A lesson for each of these operations whose roles some event fills."""
    events_of, operations = _by_member(events), recogniser.playbook.operations
    lessons = (_lesson(recogniser, operations[name], events_of) for name in sorted(names))
    return [lesson for lesson in lessons if lesson]


def _by_member(events: Sequence[Event]) -> dict[int, list[Event]]:
    events_of = defaultdict(list)
    for event in events:
        for member in event.objects:
            events_of[member].append(event)
    return events_of


def _lesson(
    recogniser: Recogniser, operation: Operation, events_of: Mapping[int, list[Event]]
) -> Lesson | None:
    spans = recogniser.binder.nearby(operation.question)
    truth, weights = _truth(recogniser, operation, spans, events_of)
    yes, no = np.flatnonzero(truth == _YES), np.flatnonzero(truth == _NO)
    if not len(yes):
        return None
    total = weights[yes].sum()
    weights[no] = min(total / len(yes), IMBALANCE * total / max(len(no), 1))
    random, chosen = np.random.default_rng(0), []
    for rows in (yes, no):
        chosen.append(random.choice(rows, SAMPLE, replace=False) if len(rows) > SAMPLE else rows)
        weights[chosen[-1]] *= max(len(rows) / SAMPLE, 1)
    rows = np.sort(np.concatenate(chosen))
    return Lesson(operation, spans.cases(recogniser.scene)[1][rows], truth[rows] == _YES, weights[rows])


def _truth(
    recogniser: Recogniser, operation: Operation, spans: Spans, events_of: Mapping[int, list[Event]]
) -> tuple[np.ndarray, np.ndarray]:
    """For every step of the spans, whether the operation takes place, and a weight that sums to 1 an event.

    Steps at an event's edges are unsure. So are those within an event that outranks the operation: a tractor
    that tows is also moving, though nobody labels it so.
    """
    lengths = spans.last - spans.first + 1
    truth, weights = np.full(lengths.sum(), _NO, np.int8), np.zeros(lengths.sum())
    edge = recogniser.scene.steps(min(operation.question.lasts / 4, 2.0))
    rows_of = defaultdict(list)
    for objects, first, last, end in zip(
        spans.objects.tolist(), spans.first, spans.last, np.cumsum(lengths), strict=True
    ):
        for event in events_of.get(objects[0], ()):
            other = recogniser.playbook.operations[event.label]
            if set(objects) <= set(event.objects) and (other is operation or other.covers(operation)):
                steps = np.arange(max(event.first - edge, first), min(event.last + edge, last) + 1)
                truth[steps + end - 1 - last] = _UNSURE
                if other is operation:
                    rows_of[event].append(
                        steps[(steps >= event.first) & (steps <= event.last)] + end - 1 - last
                    )
    for parts in rows_of.values():
        rows = np.concatenate(parts)
        truth[rows], weights[rows] = _YES, 1 / max(len(rows), 1)
    return truth, weights


def _counter(recogniser: Recogniser, lesson: Lesson) -> Counter:
    pattern = recogniser.reasoner.pattern(lesson.operation.question, recogniser.scene.interval)
    evidence = pattern.evidence(lesson.cases) | {pattern.query: of_truth(lesson.truth).T}
    return partial(pattern.told().expected_counts, evidence=evidence, weights=lesson.weights)


def _margins(
    episodes: list[Episode], events_of: Mapping[int, list[Event]], interval: float
) -> dict[str, list[float]]:
    """By operation, the median seconds by which the labels start and end later than what is detected."""
    shifts = defaultdict(list)
    for episode in episodes:
        for event in events_of.get(episode.objects[0], ()):
            if (
                event.label == episode.operation.name
                and 2 * episode.overlap(event.first, event.last) > episode.length
            ):
                shifts[event.label].append((event.first - episode.first, event.last - episode.last))
    return {
        name: (np.median(pairs, axis=0) * interval).tolist()
        for name, pairs in shifts.items()
        if len(pairs) > 2
    }
