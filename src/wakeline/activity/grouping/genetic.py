"""The two-stage genetic algorithm: first the number of groups, then their centres."""

import numpy as np

from wakeline.activity.grouping.lcvqe import refine

POPULATION, GENERATIONS, CROSSOVER, MUTATION = 50, 150, 0.7, 0.07
#: So many of the fittest pass unchanged into the next generation.
ELITE = 3
#: The second stage starts when this share of the population agrees on the number, or at half time.
CONSISTENT = 0.8
#: What one more group costs, in squared track distance. It lets one group, or all alone, be the fittest.
GROUP_COST = 0.001


class Population:
    """Individual `i` is the centres `centres[i, :counts[i]]`, which start at points drawn at random."""

    def __init__(
        self,
        points: np.ndarray,
        forbidden: np.ndarray,
        rule: int,
        counts: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self.points, self.forbidden, self.rule, self.counts, self.random = (
            points,
            forbidden,
            rule,
            counts,
            random,
        )
        self.centres = points[random.random((len(counts), len(points))).argsort(axis=1)]
        self.labels = np.empty((len(counts), len(points)), np.int64)
        self.errors = np.empty(len(counts))

    def refine(self, rounds: int) -> np.ndarray:
        """Run rounds of k-means on every individual, and return their costs: the lower, the fitter."""
        refine(
            self.points,
            self.forbidden,
            self.rule,
            rounds,
            self.centres,
            self.counts,
            self.labels,
            self.errors,
        )
        return self.errors + GROUP_COST * self.counts

    def select(self, costs: np.ndarray, by_count: bool) -> None:
        """Draw the next generation by rank; `by_count`, by the best rank of each number of groups."""
        order = np.argsort(costs, kind="stable")
        chances = 1 / np.arange(1.0, len(order) + 1)
        if by_count:
            _, best, classes, sizes = np.unique(self.counts[order], True, True, True)
            chances = (chances[best] / sizes)[classes]
        drawn = self.random.choice(order, len(order) - ELITE, p=chances / chances.sum())
        parents = np.r_[order[:ELITE], drawn[np.argsort(self.counts[drawn], kind="stable")]]
        self.centres, self.counts, self.labels = (
            self.centres[parents],
            self.counts[parents],
            self.labels[parents],
        )

    def cross(self) -> None:
        """Neighbours with equal numbers of groups swap the centres beyond a cut along the first axis."""
        unused = np.arange(len(self.points)) >= self.counts[:, None]
        order = np.where(unused, np.inf, self.centres[..., 0]).argsort(axis=1)
        self.centres = np.take_along_axis(self.centres, order[..., None], axis=1)
        a = np.arange(ELITE, len(self.counts) - 1, 2)
        a = a[(self.counts[a] == self.counts[a + 1]) & (self.random.random(len(a)) < CROSSOVER)]
        beyond = (np.arange(len(self.points)) >= self.random.integers(self.counts[a])[:, None])[..., None]
        first, second = self.centres[a], self.centres[a + 1]
        self.centres[a], self.centres[a + 1] = (
            np.where(beyond, second, first),
            np.where(beyond, first, second),
        )

    def mutate_counts(self, rate: float, fewest: int) -> None:
        """Some individuals gain a centre, and some lose one."""
        chosen = self._some(rate)
        gains = self.random.random(len(chosen)) < 0.5
        gaining = chosen[gains & (self.counts[chosen] < len(self.points))]
        losing = chosen[~gains & (self.counts[chosen] > fewest)]
        self.centres[gaining, self.counts[gaining]] = self._outlying_points(gaining)
        lost = self.random.integers(self.counts[losing])
        self.centres[losing, lost] = self.centres[losing, self.counts[losing] - 1]
        self.counts[gaining] += 1
        self.counts[losing] -= 1

    def mutate_centres(self, rates: np.ndarray) -> None:
        """Some individuals move one of their centres."""
        chosen = self._some(rates)
        self.centres[chosen, self.random.integers(self.counts[chosen])] = self._outlying_points(chosen)

    def _some(self, rates: float | np.ndarray) -> np.ndarray:
        chosen = np.flatnonzero(self.random.random(len(self.counts)) < rates)
        return chosen[chosen >= ELITE]

    def _outlying_points(self, individuals: np.ndarray) -> np.ndarray:
        """A point for each individual, drawn in proportion to its squared distance from its centre."""
        own = self.centres[individuals[:, None], self.labels[individuals]]
        errors = ((self.points - own) ** 2).sum(axis=2)
        return self.points[(errors / self.random.exponential(size=errors.shape)).argmax(axis=1)]


def evolve(
    points: np.ndarray, forbidden: np.ndarray, rule: int, fewest: int, random: np.random.Generator
) -> Population:
    """The last generation of a search over `fewest` up to as many groups as there are points."""
    counts = random.integers(fewest, len(points) + 1, POPULATION)
    population = Population(points, forbidden, rule, counts, random)
    counting = True
    for generation in range(GENERATIONS):
        costs = population.refine(1)
        consistency = np.bincount(population.counts).max() / POPULATION
        counting = counting and consistency < CONSISTENT and generation < GENERATIONS // 2
        population.select(costs, by_count=counting)
        if counting:
            population.mutate_counts(max(MUTATION, 1 - consistency), fewest)
        else:
            costs = population.refine(1)
            population.mutate_centres(MUTATION * costs / costs.mean())
        population.cross()
    return population
