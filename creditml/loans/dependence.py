"""What a final fit's PDs lean on, whatever its kind, and how a penalty shrinks a linear one."""

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.backtest.sample import Sample
from creditml.evaluation.quantiles import distribution, rounded, sample_rows
from creditml.features.categories import Categories
from creditml.features.encoder import Column
from creditml.kernels.arrays import Floats, Ints
from creditml.loans.segments import common_codes
from creditml.models.linear.base import LinearModel
from creditml.selection.paths import penalty_path

_ROWS, _MOST_CELLS = 200, 2_000_000
_CURVES, _POINTS = 6, 8
_ROWS_FOR_VALUES = _ROWS_FOR_PATH = 10_000
_PATH_FACTORS = np.geomspace(1e-2, 1e2, 9)
_CURVE_COLUMNS = {"feature": pl.String, "value": pl.Float64, "category": pl.String}


def dependence_tables(pipeline: Pipeline, sample: Sample) -> dict[str, pl.DataFrame]:
    """How far shuffling each feature moves a PD, and the mean PD along the strongest features."""
    names, everyone = list(pipeline.schema.features), np.arange(len(sample.row))
    rows = everyone[sample_rows(len(everyone), min(_ROWS, max(_MOST_CELLS // len(names) ** 2, 10)))]
    shuffled, weight = np.random.default_rng(0).permutation(rows), sample.weight[rows]
    swaps = [(name, _values(sample.columns[name])[shuffled]) for name in names]
    unchanged = names[0], _values(sample.columns[names[0]])[rows]
    usual, *moved = _predict_with(pipeline, sample, rows, [unchanged, *swaps])
    shifts = np.average(np.abs(np.array(moved) - usual), axis=1, weights=weight)
    reliance = pl.DataFrame({"feature": names, "mean_pd_shift": shifts})
    reliance = reliance.sort("mean_pd_shift", descending=True, maintain_order=True)
    strongest = reliance.filter(pl.col("mean_pd_shift") > 0)["feature"][:_CURVES]
    many = everyone[sample_rows(len(everyone), _ROWS_FOR_VALUES)]
    points = [(name, *point) for name in strongest for point in _grid(sample, name, many)]
    if not points:
        return {"reliance": reliance}
    held = [(name, np.full(len(rows), value)) for name, value, _ in points]
    means = np.average(_predict_with(pipeline, sample, rows, held), axis=1, weights=weight)
    shown = [(name, None if label else value, label) for name, value, label in points]
    curves = pl.DataFrame(shown, _CURVE_COLUMNS, orient="row").with_columns(mean_pd=means)
    return {"reliance": reliance, "partial_dependence": curves}


def path_table(pipeline: Pipeline, sample: Sample) -> pl.DataFrame | None:
    """A penalised linear fit's coefficients, from a hundredth of its penalty to 100 times it."""
    model = pipeline.estimator
    if not isinstance(model, LinearModel) or not (model.l1 or model.l2):
        return None
    penalty, chosen = ("l1", model.l1) if model.l1 else ("l2", model.l2)
    rows = np.arange(len(sample.row))[sample_rows(len(sample.row), _ROWS_FOR_PATH)]
    if not np.ptp(sample.target[rows]):
        return None
    matrix = pipeline.encoder.transform(sample.columns, rows)
    path = penalty_path(
        model, matrix, sample.target[rows], sample.weight[rows],
        penalty=penalty, values=(chosen * _PATH_FACTORS).tolist(), folds=None,
    )  # fmt: skip
    terms = list(model.explain(pipeline.labels())["coefficients"]["term"])[1:]
    return pl.DataFrame(
        {
            "penalty": penalty,
            "strength": np.repeat(path.values, len(terms)),
            "term": terms * len(path.values),
            "coefficient": np.ravel(path.coefficients),
        }
    )


def _values(column: Column) -> np.ndarray:
    return column.codes if isinstance(column, Categories) else column


def _grid(sample: Sample, name: str, rows: Ints) -> list[tuple[float, str | None]]:
    """Common categories as codes and labels, or numbers from the middle of each eighth."""
    column = sample.columns[name]
    if isinstance(column, Categories):
        codes = common_codes(
            column._replace(codes=column.codes[rows]), sample.groups_of(rows), _POINTS
        )
        return [(code, column.labels[code] or "(blank)") for code in sorted(codes.tolist())]
    spread = distribution(column[rows], sample.weight[rows])
    places = np.searchsorted(spread.shares, (np.arange(_POINTS) + 0.5) / _POINTS)
    numbers = rounded(spread.values[places]) if len(spread.values) else []
    return [(number, None) for number in sorted(set(numbers))]


def _predict_with(
    pipeline: Pipeline, sample: Sample, rows: Ints, changes: list[tuple[str, np.ndarray]]
) -> Floats:
    """Changes x rows: the PDs with one column's values replaced."""
    columns: dict[str, Column] = {}
    for name in pipeline.schema.features:
        column = sample.columns[name]
        own = _values(column)[rows]
        stacked = np.concatenate([new if changed == name else own for changed, new in changes])
        columns[name] = (
            Categories(stacked.astype(np.int32), column.labels)
            if isinstance(column, Categories)
            else stacked
        )
    return pipeline.predict(columns, np.arange(len(changes) * len(rows))).reshape(len(changes), -1)
