"""The points scorecard."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError, listing
from creditml.evaluation.binning import CELLS, TRENDS, Bins, Rules, bin_codes, bin_numbers
from creditml.evaluation.evidence import Outcomes
from creditml.kernels.arrays import Bytes, Floats, Ints, frozen
from creditml.models.attribution import Means, Method, Scale
from creditml.models.base import Classifier, Label
from creditml.models.by_column import (
    check_special_codes,
    columns_of,
    each_column,
    for_each_column,
    place_of,
)
from creditml.models.inputs import Bounds, Choices, count_levels
from creditml.models.kind import Kind
from creditml.models.odds import logistic
from creditml.models.scorecard.card import Card, Holds
from creditml.models.scorecard.weights import Ladder, Logit, adjust_gaps, fit_coefficients
from creditml.models.summary import Summary


@dataclass(kw_only=True, repr=False, eq=False)
class Scorecard(Classifier):
    """A table of points for each bin of each column. Their sum, the score, alone sets the PD.

    A score of `base_score` means odds of `base_odds` good loans to one bad, and every `pdo` points
    more double the odds. Points are rounded to `decimals` before anything is scored.

    A column gets at most `max_bins` bins, each with at least `min_bin_size` of the weight, beside
    one for blanks and one for each of its `special_codes`. `trend` says how the event rate may move
    over them: "ascending", "descending", "peak", "valley", "monotone" (the better direction) or
    "auto" (monotone, unless the data clearly shows one peak or valley). Both `trend` and
    `special_codes` take one setting for all columns, or a table by column name or place.

    A column in `categorical_features` holds codes 0, 1, ..., which are grouped by risk, or with
    their neighbours if it is in `ordered_features` too. `feature_names` names an array's columns.

    A bin's points start as its weight of evidence times its column's coefficient. These b >= 0
    minimise `mean negative log-likelihood + shrinkage * sum(freedom * b) / n + l2 * sum(b^2)`.
    `freedom` is what the column's bins would gain on noise alone, so a column that shows no more
    gets no points. `l2` defaults to 1 / n, and n is the effective number of rows. A second
    logit then stretches or shrinks each gap between bins, keeping their order. The prior variance
    of that move is `flexibility` times the gap, so at 0 points stay in proportion to evidence.

    Fitted attributes:
        base_points_: What every loan starts with.
        coef_, information_value_, trends_: One for each column.
    """

    base_score: float = 600.0
    base_odds: float = 50.0
    pdo: float = 20.0
    decimals: int = 1
    trend: str | Mapping[Any, str] = "auto"
    max_bins: int = Rules().max_bins
    min_bin_size: float = Rules().min_bin_size
    shrinkage: float = 1.0
    l2: float | None = None
    flexibility: float = 0.03
    special_codes: Sequence[float] | Mapping[Any, Sequence[float]] | None = None
    categorical_features: Sequence[int] | None = None
    ordered_features: Sequence[int] | None = None
    feature_names: Sequence[str] | None = None

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "base_score": Bounds(0, 10_000),
        "base_odds": Bounds(0, above=True),
        "pdo": Bounds(0, 1_000, above=True),
        "decimals": Bounds(0, 2, whole=True),
        "max_bins": Bounds(2, CELLS, whole=True),
        "min_bin_size": Bounds(0, 0.5),
        "shrinkage": Bounds(0),
        "flexibility": Bounds(0, 100),
        "l2": Bounds(0, above=True, optional=True),
    }
    stored = ("classes_", "coef_", "scale_", "converged_", *(f"{name}_" for name in Card._fields))
    takes_blanks = True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_special_codes(self.special_codes)
        for trend in self.trend.values() if isinstance(self.trend, Mapping) else [self.trend]:
            Choices(TRENDS).check("trend", trend)
        for name in ("ordered_features", "feature_names"):
            if not isinstance(given := getattr(self, name), list | tuple | np.ndarray | None):
                raise CreditmlError(f"{name} is {given!r}, but it must be a list.")
        if self.pdo * 10**self.decimals < 10:
            raise CreditmlError(
                f"pdo is {self.pdo:g}, but it must be at least 10 times the last decimal of the "
                "points, or rounding would spoil them. Raise pdo or decimals."
            )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features = self._training_matrix(X)
        target, weight = self._outcomes(y, sample_weight, len(features))
        if not weight.all():
            features, target, weight = (
                frozen(one[weight > 0]) for one in (features, target, weight)
            )
        outcomes = Outcomes.of(target, weight)
        card, cells, freedom = self._bin(features, outcomes)
        logit = self._weigh(card, cells, freedom, outcomes)

        per_point, factor = 10.0**self.decimals, self.pdo / math.log(2)
        exact = factor * per_point * logit.effects
        card = card._replace(ticks=np.round(exact) + 0.0)
        even = self.base_score - factor * math.log(self.base_odds)  # The score of a PD of a half.
        lost = np.sum(card.figure("share") * (exact - card.ticks))  # By the average loan.
        base = np.round((even - factor * logit.intercept) * per_point + lost)
        self.converged_ = logit.converged
        self.scale_ = np.array([base, per_point, even, factor])
        vars(self).update({f"{name}_": array for name, array in card._asdict().items()})
        return self

    def points(self, X: Any) -> Floats:
        """Each row's score. A higher one is safer."""
        features = self._checked(X)
        return (self._card().ticks_of(features, summed=True)[0] + self.scale_[0]) / self.scale_[1]

    def points_by_feature(self, X: Any) -> Floats:
        """Rows x columns: the points that, with `base_points_`, sum to the score."""
        features = self._checked(X)
        return self._card().ticks_of(features, summed=False).T / self.scale_[1]

    def mean_points(self) -> Floats:
        """Each column's points, averaged over the training rows."""
        card = self._card()
        return np.bincount(card.owner, card.figure("share") * card.ticks) / self.scale_[1]

    def decision_function(self, X: Any) -> Floats:
        points = self.points(X)
        return (self.scale_[2] - points) / self.scale_[3]

    @property
    def base_points_(self) -> float:
        return float(self.scale_[0] / self.scale_[1])

    @property
    def information_value_(self) -> Floats:
        card = self._card()
        return np.bincount(card.owner, card.figure("information_value")).astype(np.float64)

    @property
    def trends_(self) -> list[str]:
        return self._card().trends()

    def summary(self) -> Summary:
        """The scorecard, to print."""
        self._require_fit()
        labels = [Label(name) for name in self._column_names()]
        table = self.explain(labels)["scorecard"]
        facts = {"base_score": self.base_score, "base_odds": self.base_odds, "PDO": self.pdo}
        return Summary("Scorecard", facts, table, self.concerns(labels))

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        features = {
            "feature": [label.name for label in labels],
            "information_value": self.information_value_,
            "coefficient": self.coef_,
            "trend": self.trends_,
        }
        table = self._card().table(labels, self.base_points_, self.scale_[1])
        return {"scorecard": table, "information_values": features}

    def concerns(self, labels: list[Label]) -> list[str]:
        if not self.converged_:
            return ["The coefficients did not settle. Raise l2."]
        if not self._card().ticks.any():
            return ["No feature shows more than noise would, so every loan has the same score."]
        return []

    def score_scale(self) -> Scale:
        even, factor = self.scale_[2:]
        return Scale(
            "points lost", lambda X: -self.points(X), lambda lost: logistic((even + lost) / factor)
        )

    def exact_method(self) -> Method:
        return Method("points against the training mean", self._points_lost)

    def _points_lost(self, features: Floats, means: Means) -> tuple[Floats, float]:
        usual = self.mean_points()
        lost = usual[:, None] - self.points_by_feature(features).T
        return lost, -float(self.base_points_ + usual.sum())

    def _bin(self, features: Floats, outcomes: Outcomes) -> tuple[Card, Bytes, Floats]:
        """The card without points, the cells as columns x rows, and each column's freedom."""
        names = self._column_names()
        levels = count_levels(features, self.categorical_features, blanks=True)
        forms = [Holds.CATEGORIES if count else Holds.RANGE for count in levels]
        for column in () if self.ordered_features is None else self.ordered_features:
            place = place_of("ordered_features", column, names)
            forms[place] = Holds.ORDERED if levels[place] else Holds.RANGE
        trends = for_each_column("trend", self.trend, names, "auto")
        special = for_each_column("special_codes", self.special_codes, names, ())
        for place, count in enumerate(levels):
            codes = sorted(set(map(float, special[place])))
            if count:  # A list for all columns speaks of values, and not of category codes.
                by_name = isinstance(self.special_codes, Mapping)
                codes = [code for code in range(count) if by_name and code in codes]
            special[place] = codes
        by_column = columns_of(features)
        cells = np.empty(by_column.shape, np.uint8)

        def bin_column(place: int) -> Bins:
            values, codes = by_column[place], special[place]
            rules = Rules(trends[place], self.max_bins, self.min_bin_size)
            if not levels[place]:
                return bin_numbers(values, outcomes, rules, codes, cells[place])
            cells[place], ordered = np.fmax(values, -1) + 1, forms[place] == Holds.ORDERED
            return bin_codes(cells[place], levels[place], outcomes, rules, codes, ordered)

        columns = each_column(bin_column, *by_column.shape)
        freedom = np.array([bins.freedom for bins in columns])
        return Card.of(columns, forms, special, outcomes.book), cells, freedom

    def _weigh(self, card: Card, cells: Bytes, freedom: Floats, outcomes: Outcomes) -> Logit:
        """Set `coef_`, and return the effect of each bin."""
        size, evidence = outcomes.book.weight, card.figure("weight_of_evidence")
        charge, l2, work = (
            freedom * self.shrinkage / size,
            self.l2 or 1 / size,
            np.empty(cells.shape),
        )

        def look_up(by_bin: Floats, columns: Ints) -> Floats:
            def fill(line: int) -> None:
                by_cell = by_bin[card.bin_of_cell[columns[line]]]
                np.take(by_cell, cells[columns[line]], out=work[line], mode="clip")

            each_column(fill, len(columns), cells.shape[1])
            return work[: len(columns)]

        first = fit_coefficients(look_up(evidence, np.arange(len(cells))), outcomes, charge, l2)
        self.coef_, used = first.effects, np.flatnonzero(first.effects)
        effects = self.coef_[card.owner] * evidence
        if not self.flexibility or len(used) == 0:
            return first._replace(effects=effects)
        ladders: list[Ladder] = []
        ranks, places = np.zeros(len(evidence)), np.zeros(len(evidence), np.int64)
        for column in used:
            own = card.owner == column
            rungs = np.unique(np.append(evidence[own], 0))
            ranks[own] = rank = np.searchsorted(rungs, evidence[own])
            places[own] = rank + sum(len(ladder.rungs) for ladder in ladders)
            shares = np.bincount(rank, card.figure("share")[own], len(rungs)).astype(np.float64)
            pull = charge[column] + 2 * l2 * self.coef_[column]
            ladders.append(Ladder(rungs, shares, self.coef_[column], pull))
        last = adjust_gaps(
            look_up(ranks, used), ladders, first.intercept, outcomes, self.flexibility
        )
        effects = np.where(effects != 0, last.effects[places], 0.0)
        return Logit(last.intercept, effects, first.converged and last.converged)

    def _column_names(self) -> list[str]:
        if self.feature_names is None:
            return super()._column_names()
        if len(self.feature_names) != self.n_features_in_:
            raise CreditmlError(
                f"feature_names is {listing(self.feature_names)}, but it must name X's "
                f"{self.n_features_in_} columns."
            )
        return list(self.feature_names)

    def _checked(self, X: Any) -> Floats:
        features = self._scoring_matrix(X)
        count_levels(features, self.categorical_features, blanks=True)
        return features

    def _card(self) -> Card:
        return Card(*(getattr(self, f"{name}_") for name in Card._fields))

    def _is_sound(self) -> bool:
        shaped = self.scale_.shape == (4,) and self.coef_.shape == (self.n_features_in_,)
        usable = shaped and np.isfinite(self.scale_).all() and (self.scale_[[1, 3]] > 0).all()
        return bool(usable and self._card().is_sound(self.n_features_in_))


KIND = Kind({"binary": Scorecard}, opacity=1)
