"""From a model's input columns to the matrix that its estimator takes.

Each column is mapped by itself, to one output or more. Products of those outputs may follow them,
and principal components may then replace them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from creditml.errors import CreditmlError, suggestion
from creditml.features.categories import Categories, CategoryMap, fit_categories, fit_ordered
from creditml.features.numeric import NumericMap, fit_numeric
from creditml.features.style import Style, Training
from creditml.features.terms import (
    Components,
    Term,
    fill_terms,
    fit_components,
    plan_terms,
    term_name,
)
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.models.by_column import each_column

__all__ = ["Column", "Columns", "Encoder", "Step", "Style", "as_index", "fit_encoder"]
Column = Floats | Categories
Columns = Mapping[str, Column]
# A straight line is fitted or applied so quickly that its rows count for this much less. On short
# columns, threads would only wait for each other's turns in Python.
_LINE_DISCOUNT = 3


@dataclass(frozen=True)
class Step:
    """One input column's transform."""

    column: str
    mapping: NumericMap | CategoryMap
    codes: bool = False  # The output is category codes.
    # For an estimator that bins: whether the codes are in order, and which outputs are special.
    ordered: bool = False
    special: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Encoder:
    steps: list[Step]
    terms: list[Term] = field(default_factory=list)
    components: Components | None = None

    def __post_init__(self) -> None:
        mapped = set(range(self._firsts[-1]))
        if not all(len(term) > 1 and mapped.issuperset(term) for term in self.terms):
            raise CreditmlError("its products do not match its columns")
        if self.components and len(self.components.center) != self.width:
            raise CreditmlError("its principal components do not match its columns")

    @property
    def width(self) -> int:
        """The most columns that `transform` holds at once, before any principal components."""
        return self._firsts[-1] + len(self.terms)

    @cached_property
    def _firsts(self) -> list[int]:
        return list(accumulate((len(step.mapping.suffixes) for step in self.steps), initial=0))

    @cached_property
    def _straight(self) -> bool:
        maps = (step.mapping for step in self.steps)
        return all(isinstance(one, NumericMap) and not len(one.edges) for one in maps)

    def transform(self, columns: Columns, rows: Ints) -> Floats:
        """The matrix of the `rows`, stored by column."""
        return self.fill(columns, as_index(rows), np.empty((self.width, len(rows))))

    def fill(self, columns: Columns, index: Ints | slice, by_column: Floats) -> Floats:
        """As `transform`, working in `by_column` (width x rows), whose lines may be `columns`."""
        firsts = self._firsts

        def apply(place: int) -> None:
            step = self.steps[place]
            values: Any = _take(columns[step.column], index)
            step.mapping.apply(values, by_column[firsts[place] : firsts[place + 1]])

        discount = _LINE_DISCOUNT if self._straight and isinstance(index, slice) else 1
        each_column(apply, len(self.steps), by_column.shape[1] // discount)
        if self.terms:
            fill_terms(by_column, self.terms)
        return self.components.apply(by_column.T) if self.components else by_column.T

    def outputs(self) -> list[tuple[str, list[str]]]:
        """The name of each column of the matrix, and for category codes the name of each code."""
        if self.components:
            return [(name, []) for name in self.components.names()]
        outputs: list[tuple[str, list[str]]] = []
        for step in self.steps:
            coded = step.codes and isinstance(step.mapping, CategoryMap) and step.mapping
            levels = coded.level_names() if coded else []
            outputs += [(step.column + suffix, levels) for suffix in step.mapping.suffixes]
        names = [name for name, _ in outputs]
        return outputs + [(term_name(term, names), []) for term in self.terms]

    def layout(self) -> dict[str, Any]:
        """What an estimator may want to know of the matrix, by the names of its parameters."""
        placed = list(zip(self._firsts, self.steps, strict=False))
        return {
            "feature_names": [name for name, _ in self.outputs()],
            "categorical_features": [first for first, step in placed if step.codes] or None,
            "ordered_features": [first for first, step in placed if step.ordered] or None,
            "special_codes": {step.column: step.special for step in self.steps if step.special},
        }


def fit_encoder(
    style: Style,
    columns: Columns,
    rows: Ints | None,
    target: Floats,
    weight: Floats,
    groups: Ints | None,
) -> Encoder:
    """Learn from the `rows` of `columns`, or else all. The other arrays hold those rows alone."""
    if not weight.all():
        kept = np.flatnonzero(weight > 0)
        rows, target, weight = kept if rows is None else rows[kept], target[kept], weight[kept]
        groups = None if groups is None else groups[kept]
    style, training = style.settled(), Training(target, frozen(weight), groups)
    names, index = list(columns), slice(None) if rows is None else as_index(rows)

    def fit(place: int) -> Step:
        return _fit_step(style, names[place], _take(columns[names[place]], index), training)

    only_lines = style.transform in ("standard", "minmax") and not style.impute
    discount = _LINE_DISCOUNT if only_lines else 1
    encoder = Encoder(each_column(fit, len(names), len(weight) // discount))
    if style.degree > 1 or style.interactions:
        encoder = replace(encoder, terms=_plan(style, encoder))
    if style.components:
        mapped = encoder.fill(columns, index, np.empty((encoder.width, len(weight))))
        components = fit_components(mapped, weight, style.components)
        encoder = replace(encoder, components=components)
    return encoder


def _fit_step(style: Style, name: str, column: Column, training: Training) -> Step:
    special, ordered = style.special_in(name), name in style.ordered
    if not isinstance(column, Categories):
        if ordered:
            raise CreditmlError(f"Column {name!r} has an order, so it must be categorical.")
        if style.bins:
            return Step(name, fit_numeric(style, column, training), special=special)
        return Step(name, fit_numeric(style, column, training, special))
    if ordered:
        mapping = fit_ordered(style, name, column, training, special)
    else:
        mapping = fit_categories(style, column, training, special)
    if style.bins and style.codes:
        return Step(name, mapping, True, ordered, list(mapping.levels_apart(special)))
    return Step(name, mapping, style.codes and not ordered)


def _plan(style: Style, encoder: Encoder) -> list[Term]:
    """0/1 columns and category codes have no powers. Only a named interaction takes the former."""
    steps = {step.column: step for step in encoder.steps}
    firsts = dict(zip(steps, encoder._firsts, strict=False))

    def factors(name: str) -> list[int]:
        if name not in steps:
            hint = suggestion(name, steps)
            raise CreditmlError(f"interactions names {name!r}, which is not a feature. {hint}")
        if steps[name].codes:
            raise CreditmlError(
                f"interactions names {name!r}, whose category codes cannot be multiplied. "
                'Set categories = "one_hot" or "woe".'
            )
        suffixes = steps[name].mapping.suffixes
        return list(range(firsts[name], firsts[name] + (len(suffixes) if suffixes[0] else 1)))

    named = [] if isinstance(style.interactions, bool) else style.interactions
    for group in named:
        if isinstance(group, str) or len(group) < 2:
            raise CreditmlError(
                f"interactions holds {group!r}, but each entry must list two features or more."
            )
    quantities = [
        firsts[name] for name, step in steps.items() if not (step.codes or step.mapping.suffixes[0])
    ]
    return plan_terms(style, quantities, [list(map(factors, group)) for group in named])


def as_index(rows: Ints) -> Ints | slice:
    """A slice if the rows are one run, so that a view of them will do."""
    is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return slice(int(rows[0]), int(rows[-1]) + 1) if is_run else rows


def _take(column: Column, index: Ints | slice) -> Column:
    if isinstance(column, Categories):
        return Categories(column.codes[index], column.labels)
    return column[index]
