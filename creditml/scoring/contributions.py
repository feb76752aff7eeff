"""How much each feature moves a prediction from the model's baseline. The parts sum exactly.

Every sum here runs a column at a time, so a row's result depends on no other row.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from creditml.backtest.baseline import typical_row
from creditml.backtest.pipeline import Members, Pipeline, naming_model
from creditml.errors import CreditmlError
from creditml.features.encoder import Columns, Encoder
from creditml.features.terms import fill_terms
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map, spans
from creditml.models.attribution import Method
from creditml.models.blend import BlendClassifier, BlendRegressor

_MOST_FOR_ALL_ORDERS = 6
_ORDERS = 4  # Each is also taken backwards.
_CELLS_AT_ONCE = 2**21
_LEAST_GAP = 1e-9  # Below this, relative to the parts, a secant is mostly rounding.


class Contributions(NamedTuple):
    """For each row, `baseline` plus its `values` is the model's score, in `unit`."""

    features: list[str]
    values: Floats  # Features x rows.
    baseline: float
    unit: str


def features_of(pipeline: Pipeline) -> list[str]:
    return list(dict.fromkeys(step.column for step in pipeline.encoder.steps))


def contributions(pipeline: Pipeline, columns: Columns, rows: Ints) -> Contributions:
    """For the ascending `rows`. A value above 0 raises the prediction."""
    encoder, unit = pipeline.encoder, pipeline.estimator.score_scale().unit
    features = features_of(pipeline)
    values, baseline = np.zeros((len(features), len(rows))), 0.0
    if len(rows) == 0:
        return Contributions(features, values, np.nan, unit)
    if isinstance(encoder, Members):
        for weight, member in _weighted_members(pipeline):
            part = _as_prediction(member, contributions(member, columns, rows))
            values[[features.index(name) for name in part.features]] += weight * part.values
            baseline += weight * part.baseline
        return Contributions(features, values, baseline, unit)
    if pipeline.baseline is None:
        raise CreditmlError(f"Model {pipeline.name!r} has no training means, so it has no reasons.")
    mapped = Encoder(encoder.steps).transform(columns, rows)
    owners = [features.index(step.column) for step in encoder.steps for _ in step.mapping.suffixes]
    with naming_model(pipeline.name):
        if method := _exact(pipeline):
            parts, baseline = method.parts(mapped, pipeline.baseline)
            for owner, part in zip(owners, parts, strict=True):
                values[owner] += part
        else:
            typical = typical_row(encoder.steps, pipeline.baseline)
            baseline = _swap_in(_scorer(pipeline, encoder), mapped, typical, owners, values)
    return Contributions(features, values, float(baseline), unit)


def describe_method(pipeline: Pipeline) -> str:
    """How `contributions` treats this model, for people."""
    unit = pipeline.estimator.score_scale().unit
    if isinstance(pipeline.encoder, Members):
        return f"its members' contributions, each scaled to {unit} and weighted"
    if method := _exact(pipeline):
        return f"{method.name}, in {unit}"
    if (count := len(pipeline.encoder.steps)) == 1:
        return f"the change from the typical training row, in {unit}"
    orders = "all" if count <= _MOST_FOR_ALL_ORDERS else f"{2 * _ORDERS} fixed"
    return f"Shapley values against the typical training row, over {orders} orders, in {unit}"


def _exact(pipeline: Pipeline) -> Method | None:
    """Products and principal components mix features, so their parts belong to no single one."""
    encoder = pipeline.encoder
    is_plain = isinstance(encoder, Encoder) and not (encoder.terms or encoder.components)
    return pipeline.estimator.exact_method() if is_plain else None


def _weighted_members(blend: Pipeline) -> list[tuple[float, Pipeline]]:
    assert isinstance(blend.encoder, Members)
    assert isinstance(blend.estimator, BlendClassifier | BlendRegressor)
    pairs = zip(blend.estimator.weights_.tolist(), blend.encoder.pipelines, strict=True)
    return [(weight, member) for weight, member in pairs if weight]


def _as_prediction(pipeline: Pipeline, parts: Contributions) -> Contributions:
    """Scale a row's parts by the slope from the baseline to its prediction, which keeps signs."""

    def predict(scores: Floats) -> Floats:
        return pipeline.calibration(pipeline.estimator.score_scale().link(scores))

    gap = sum(parts.values, np.zeros(parts.values.shape[1]))
    least = _LEAST_GAP * (abs(parts.baseline) + np.abs(parts.values).max(axis=0)) + 1e-300
    gap = np.where(np.abs(gap) > least, gap, least)
    baseline = float(predict(np.array([parts.baseline]))[0])
    slope = (predict(parts.baseline + gap) - baseline) / gap
    return parts._replace(values=parts.values * slope, baseline=baseline)


def _scorer(pipeline: Pipeline, encoder: Encoder) -> Callable[[Floats], Floats]:
    """From mapped columns x rows to scores."""
    scores = pipeline.estimator.score_scale().scores

    def score(by_column: Floats) -> Floats:
        if encoder.terms:
            by_column = np.pad(by_column, [(0, len(encoder.terms)), (0, 0)])
            fill_terms(by_column, encoder.terms)
        return scores(encoder.components.apply(by_column.T) if encoder.components else by_column.T)

    return score


def _swap_in(
    score: Callable[[Floats], Floats],
    mapped: Floats,
    typical: Floats,
    owners: list[int],
    values: Floats,
) -> float:
    """Turn the typical row into each row, a feature at a time, and add each step to `values`.

    Return the typical row's score.
    """
    sets, steps = _plan(len(values))
    swapped = sets[:, owners].T[:, :, None]

    def fill(span: tuple[int, int]) -> None:
        rows, out = mapped[slice(*span)].T, values[:, slice(*span)]
        mixed = np.where(swapped, rows[:, None, :], typical[:, None, None])
        scores = score(mixed.reshape(len(typical), -1)).reshape(len(sets), -1)
        for feature, before, after, weight in steps:
            out[feature] += weight * (scores[after] - scores[before])

    parallel_map(fill, spans(len(mapped), max(16, _CELLS_AT_ONCE // swapped.size)))
    return float(score(typical[:, None].copy())[0])


@cache
def _plan(count: int) -> tuple[np.ndarray, list[tuple[int, int, int, float]]]:
    """The sets of features to score, as flags, and steps: (feature, set before, after, weight).

    An order and its reverse put each feature once on either side of every other, so the values
    are exact Shapley values wherever features interact only in pairs.
    """
    if count <= _MOST_FOR_ALL_ORDERS:
        orders = list(permutations(range(count)))
    else:
        random = np.random.RandomState(0)  # Its stream is the same in every NumPy.
        orders = [tuple(random.permutation(count).tolist()) for _ in range(_ORDERS)]
        orders += [order[::-1] for order in orders]
    places: dict[frozenset[int], int] = {}
    taken: Counter[tuple[int, int, int]] = Counter()
    for order in orders:
        way = [places.setdefault(frozenset(order[:end]), len(places)) for end in range(count + 1)]
        taken.update(zip(order, way, way[1:], strict=False))
    sets = np.array([[feature in chosen for feature in range(count)] for chosen in places])
    return sets, [(*step, times / len(orders)) for step, times in taken.items()]
