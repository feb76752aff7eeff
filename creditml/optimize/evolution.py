"""The genetic algorithm, over real parameters, choices from a grid and bits.

Each member breeds with a mate drawn from the fittest, and the child takes its place unless it is
worse. A real gene crosses over by moving towards the mate's, and mutates by the difference between
two other members, so that mutations take the size and the slant of the population. A choice is
inherited from either parent, and mutates to a neighbour or to any other.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.kernels.breeding import DRAWS, breed_reals
from creditml.optimize.checks import check_count, check_tolerance, no_minimum
from creditml.optimize.optimum import Optimum

_ELITE = 0.2  # The share of the population from which mates are drawn.


class Gene(NamedTuple):
    """A number from `low` to `high`, both included."""

    low: float
    high: float
    whole: bool = False

    @classmethod
    def choice(cls, count: int) -> "Gene":
        """An index into `count` options."""
        return cls(0, count - 1, whole=True)

    @classmethod
    def bit(cls) -> "Gene":
        return cls.choice(2)


@dataclass(frozen=True)
class Evolution(Optimum):
    genomes: Floats  # Every genome that was evaluated, in order.
    values: Floats  # Their objectives, with infinity for NaN.


def genetic(
    objective: Callable[[Floats], Any],
    genes: Sequence[Gene | tuple[float, float]],
    start: ArrayLike | None = None,
    *,
    together: bool = False,
    population: int | None = None,
    patience: int = 20,
    tol: float = 1e-10,
    max_generations: int = 2000,
    seed: int = 0,
) -> Evolution:
    """Minimise `objective(genome)`, where a genome is one float for each gene.

    With `together`, the objective takes a generation's new genomes as the rows of a matrix, and
    returns a value for each. No genome is evaluated twice, and one whose objective is NaN or
    infinite is unfit. `start` is one or more genomes for the first generation. The population is
    by default ten a gene, from 20 to 200. The search has converged when, for `patience`
    generations, neither the best nor the median has improved by `tol` of the best.
    """
    pool = _Pool(genes, seed)
    size = min(max(10 * len(genes), 20), 200) if population is None else population
    check_count("population", size, 4)
    check_count("patience", patience)
    check_count("max_generations", max_generations)
    check_tolerance(tol)
    record = _Record(objective, together)
    members = pool.founders(size, start)
    values = record.values_of(members)
    trace: list[float] = []
    best_mark, median_mark, floor, idle = math.inf, math.inf, 0.0, 0
    while True:
        order = values.argsort(kind="stable")
        best, median = float(values[order[0]]), float(values[order[size // 2]])
        if best == -math.inf:
            raise no_minimum(members[order[0]])
        if not floor and best < math.inf:  # For an objective whose minimum is zero.
            floor = tol * abs(best)
        margin = tol * (abs(best) + floor)
        idle += 1
        if best < best_mark - margin or median < median_mark - margin:
            best_mark, median_mark, idle = best, median, 0
        trace.append(best)
        if idle >= patience or len(trace) > max_generations:
            break
        children = pool.children(members, order) if best < math.inf else pool.founders(size, None)
        theirs = record.values_of(children)
        fitter = theirs <= values
        members[fitter], values[fitter] = children[fitter], theirs[fitter]
    if best == math.inf:
        raise CreditmlError(
            f"The objective is not finite at any of the {len(record.seen):,} points tried. "
            "Check the data, or narrow the bounds."
        )
    genomes = np.frombuffer(b"".join(record.seen)).reshape(-1, len(genes))
    tried = np.fromiter(record.seen.values(), np.float64)
    return Evolution(
        genomes[tried.argmin()].copy(), idle >= patience, np.array(trace), genomes, tried
    )


class _Record:
    """The objective of every genome seen."""

    def __init__(self, objective: Callable[[Floats], Any], together: bool) -> None:
        self.objective, self.together = objective, together
        self.seen: dict[bytes, float] = {}

    def values_of(self, genomes: Floats) -> Floats:
        keys = (genomes + 0.0).view(f"V{genomes[0].nbytes}").ravel().tolist()  # Makes -0.0 zero.
        new = {key: row for row, key in enumerate(keys) if key not in self.seen}
        if new:
            fresh = genomes[list(new.values())]
            with np.errstate(all="ignore"):
                found = self.objective(fresh) if self.together else list(map(self.objective, fresh))
            values = np.asarray(found, np.float64)
            if values.shape != (len(new),):
                raise CreditmlError(
                    f"The objective gave the shape {values.shape} for {len(new)} genomes, "
                    "but it must give one number for each."
                )
            self.seen.update(zip(new, np.fmin(values, np.inf).tolist(), strict=True))
        return np.array([self.seen[key] for key in keys])


class _Pool:
    """Draws and breeds genomes."""

    def __init__(self, genes: Sequence[Gene | tuple[float, float]], seed: int) -> None:
        if not len(genes):
            raise CreditmlError("genes is empty, but a search needs at least one.")
        table = np.array([Gene(*gene) for gene in genes], np.float64)
        self.low, self.high, whole = table.T.copy()
        self.whole, self.choices = whole > 0, int(whole.sum())
        for index, gene in enumerate(genes):
            ends = float(self.low[index]), float(self.high[index])
            if not 0 <= ends[1] - ends[0] < math.inf or (whole[index] and any(np.mod(ends, 1))):
                raise CreditmlError(
                    f"Gene {index} runs from {gene[0]} to {gene[1]}, but the genetic algorithm "
                    "needs finite bounds, the lower first, and whole ones for a choice."
                )
        self.random = np.random.default_rng(seed)

    def founders(self, size: int, start: ArrayLike | None) -> Floats:
        """The given genomes, then others that cover each gene's range evenly."""
        strata = self.random.random((size, len(self.low))).argsort(axis=0)
        members = self._at((strata + self.random.random(strata.shape)) / size)
        if start is not None:
            given = np.array(start, np.float64, ndmin=2)
            if not (
                given.shape[1:] == self.low.shape
                and len(given) <= size
                and ((self.low <= given) & (given <= self.high)).all()
                and not (given[:, self.whole] % 1).any()
            ):
                raise CreditmlError(
                    f"start is {start!r}, but it must be at most {size} genomes, each with a "
                    f"value that its gene allows for each of the {len(self.low)} genes."
                )
            members[: len(given)] = given
        return members

    def children(self, members: Floats, order: np.ndarray) -> Floats:
        """One for each member. `order` ranks the members, the fittest first."""
        ranks = self.random.random(len(members)) * max(2, _ELITE * len(members))
        mates, children = order[ranks.astype(np.intp)], np.empty_like(members)
        if self.choices < len(self.whole):
            draws = self.random.random((len(members), DRAWS + len(self.whole)))
            breed_reals(members, mates, self.low, self.high, draws, children)
        if self.choices:
            np.copyto(children, self._choices(members, members[mates]), where=self.whole)
        return children

    def _choices(self, members: Floats, mates: Floats) -> Floats:
        parent, mutation, manner, anywhere = self.random.random((4, *members.shape))
        child = np.where(parent < 0.5, members, mates)
        up = (child == self.low) | ((manner < 0.25) & (child < self.high))
        neighbour = np.minimum(child + np.where(up, 1, -1), self.high)
        mutant = np.where(manner < 0.5, neighbour, self._at(anywhere))
        return np.where(mutation < 1 / max(2, self.choices), mutant, child)

    def _at(self, shares: Floats) -> Floats:
        """The genomes at shares, from 0 to under 1, of each gene's range."""
        values = self.low + shares * (self.high - self.low + self.whole)
        return np.minimum(np.where(self.whole, np.floor(values), values), self.high)
