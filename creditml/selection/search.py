"""Grid, random and genetic search over hyperparameters, and genetic search over features."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Flags, Floats
from creditml.models.base import Estimator
from creditml.models.inputs import Bounds, Choices, as_matrix
from creditml.models.kind import Parameters
from creditml.optimize.evolution import Gene, genetic
from creditml.selection.grid import Grid, grid_points
from creditml.selection.study import Study

Method = Literal["grid", "random", "genetic"]
BUDGETS = {"random": 20, "genetic": 40, "features": 120}  # The most settings tried, by default.
_PATIENCE = 4
_BY_COLUMN = ("monotonic_cst", "ordered_features", "feature_names")


class Trial(NamedTuple):
    parameters: Parameters
    loss: float


class Found(NamedTuple):
    estimator: Estimator  # The best, refitted on all rows.
    parameters: Parameters
    loss: float  # In validation. Being the lowest of many, it flatters.
    trials: pl.DataFrame


def search(
    study: Study,
    grid: Grid,
    method: Method = "grid",
    budget: int | None = None,
    splits: Iterable[Split] | None = None,
) -> Found:
    """Validate settings from the grid on `splits` (default: five folds), and refit the best."""
    estimator, X, _ = _source(study)
    folds = list(splits or study.folds())
    trials = explore(grid, lambda points: study.losses(points, folds), method, budget, study.seed)
    best = min(trials, key=lambda trial: trial.loss)
    table = pl.DataFrame(
        [trial.parameters | {"loss": trial.loss} for trial in trials], strict=False
    )
    return Found(_refit(estimator.with_params(**best.parameters), X, study), *best, table)


def search_features(
    study: Study, budget: int | None = None, splits: Iterable[Split] | None = None
) -> Found:
    """Evolve a subset of the columns. The estimator found takes only `parameters["columns"]`."""
    estimator, X, _ = _source(study)
    features, folds = as_matrix(X), list(splits or study.folds())
    coded = estimator.coded_columns()
    for name, value in estimator.get_params().items():
        if isinstance(value, Mapping) or (name in _BY_COLUMN and value is not None):
            raise CreditmlError(
                f"{name} is set by column, and a feature search moves them. Unset it."
            )

    def narrowed(kept: Flags) -> tuple[Estimator, Floats]:
        places = [place for place, column in enumerate(np.flatnonzero(kept)) if column in coded]
        changes = {"categorical_features": places} if coded else {}
        return estimator.with_params(**changes), features[:, kept]

    def loss(kept: Flags) -> float:
        model, columns = narrowed(kept)
        learn = model.learner(*model.training_rows(columns, study.target, study.weight))
        return float(replace(study, learn=learn).losses([{}], folds)[0])

    subsets, losses = evolve_subsets(study.columns, loss, budget, study.seed)
    model, columns = narrowed(subsets[losses.argmin()])
    places = [np.flatnonzero(kept).tolist() for kept in subsets]
    return Found(
        _refit(model, columns, study),
        {"columns": places[losses.argmin()]},
        float(losses.min()),
        pl.DataFrame({"columns": places, "loss": losses}),
    )


def explore(
    grid: Grid,
    evaluate: Callable[[list[Parameters]], Sequence[float] | Floats],
    method: Method,
    budget: int | None,
    seed: int,
) -> list[Trial]:
    """The settings that a method tries, each once. `evaluate` gives the losses of several."""
    Choices(get_args(Method)).check("method", method)
    Bounds(1, whole=True, optional=True).check("budget", budget)
    sizes = [len(values) for values in grid.values()]
    if not all(sizes):
        raise CreditmlError("Every parameter of a search needs at least one value.")

    def settings(genomes: Iterable[Any]) -> list[Parameters]:
        return [
            {name: grid[name][int(index)] for name, index in zip(grid, genome, strict=True)}
            for genome in genomes
        ]

    budget = math.prod(sizes) if method == "grid" else budget or BUDGETS[method]
    if math.prod(sizes) <= budget:
        points = grid_points(grid)
    elif method == "random":
        random, drawn = np.random.default_rng(seed), dict[tuple[int, ...], None]()
        while len(drawn) < budget:
            drawn[tuple(random.integers(sizes))] = None
        points = settings(drawn)
    else:
        genes = [Gene.choice(size) for size in sizes]
        genomes, losses = _evolve(genes, lambda some: evaluate(settings(some)), None, budget, seed)
        return list(map(Trial, settings(genomes), losses.tolist()))
    return list(map(Trial, points, map(float, evaluate(points))))


def evolve_subsets(
    count: int, loss: Callable[[Flags], float], budget: int | None, seed: int
) -> tuple[Flags, Floats]:
    """The subsets of `count` columns that were tried, all of them first, and their losses."""
    Bounds(1, whole=True, optional=True).check("budget", budget)
    genomes, losses = _evolve(
        [Gene.bit()] * count,
        lambda some: [loss(genome > 0) if genome.any() else math.inf for genome in some],
        np.ones(count),
        budget or BUDGETS["features"],
        seed,
    )
    return genomes > 0, losses


def _evolve(
    genes: list[Gene],
    evaluate: Callable[[Floats], Sequence[float] | Floats],
    start: Floats | None,
    budget: int,
    seed: int,
) -> tuple[Floats, Floats]:
    left = budget

    def within_budget(genomes: Floats) -> Floats:
        nonlocal left
        losses, affordable = np.full(len(genomes), np.inf), genomes[:left]
        if left:
            losses[:left] = evaluate(affordable)
        left -= len(affordable)
        return losses

    population = max(4, round(math.sqrt(budget)))
    found = genetic(
        within_budget,
        genes,
        start,
        together=True,
        population=population,
        patience=_PATIENCE,
        seed=seed,
    )
    tried = np.isfinite(found.values)
    return found.genomes[tried], found.values[tried]


def _refit(estimator: Estimator, X: Any, study: Study) -> Estimator:
    extras = {"groups": study.groups} if estimator.takes_groups else {}
    return estimator.fit(X, _source(study)[2], study.weight, **extras)


def _source(study: Study) -> tuple[Estimator, Any, Any]:
    assert study.source, "A search needs a study from Study.of."
    return study.source
