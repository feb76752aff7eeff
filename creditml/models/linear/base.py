"""What every linear estimator shares: its parameters, its fit, and the summary of that."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.models.base import Forecaster, Label, Learner, Rows, forecast_rows
from creditml.models.inputs import Bounds, Choices, count_levels, group_codes
from creditml.models.linear import solvers
from creditml.models.linear.covariance import Covariance, design_effect, standard_errors
from creditml.models.linear.descent import Settings, descend_by_rows
from creditml.models.linear.design import Design, column_order, owners
from creditml.models.linear.fitted import FittedLinear
from creditml.models.linear.problem import Effort, Problem
from creditml.models.linear.stepwise import Move, select_columns
from creditml.models.linear.stream import survey
from creditml.models.summary import Summary, information_criteria
from creditml.optimize.descent import Decay
from creditml.optimize.newton import Solution


@dataclass(kw_only=True, repr=False, eq=False)
class LinearModel(FittedLinear):
    """Minimises `weighted mean loss + l1 * sum(|b|) + l2 * sum(b^2)`, with the intercept free.

    A column in `categorical_features` holds codes 0, 1, ..., and gets a coefficient for each, with
    code 0 as the reference when there is no penalty.

    `solver` is "auto" (Newton's method, or for least squares the Gram matrix or QR); "gd", "sgd" or
    "minibatch" (gradient descent on all rows, one row or `batch_size` rows a step); "hill_climb"
    or "genetic". Descent runs on standardised columns, and a setting left at None suits the data.

    `stepwise` ("forward" or "backward") first selects columns by `criterion` ("aic" or "bic").

    `covariance` is "classical", "robust", "newey_west" (over `lags` rows, which must be in order of
    time) or "auto": classical, unless weights are unequal or `fit` is given groups. Weights are
    inverse sampling probabilities, so their sum is never taken for the sample size.

    Fitted attributes:
        coef_, intercept_, terms_: The estimates, and the names of the intercept and coefficients.
        standard_errors_: One for each term, NaN for a term that was not estimated. None with an L1
            penalty, which has no honest ones. With L2 they describe the shrunken estimate.
        aliased_: Terms that earlier ones explain. Their coefficients are 0.
        separated_: Terms that split the classes perfectly, whose estimates have no limit.
        statistics_: The figures that `summary` prints, such as the log-likelihood, AIC and BIC.
        selected_, steps_: The columns kept, and each stepwise move as (column, criterion).
        converged_, n_iter_, trace_: How the solver went, and the objective at each step or epoch.
    """

    fit_intercept: bool = True
    categorical_features: Sequence[int] | None = None
    solver: str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    learning_rate: float | None = None
    momentum: float = 0.0
    decay: Decay | None = None
    decay_rate: float = 0.1
    batch_size: int = 64
    random_state: int | None = 0
    stepwise: str | None = None
    criterion: str = "aic"
    standard_errors: bool = True
    covariance: str = "auto"
    lags: int | None = None

    l1, l2 = 0.0, 0.0  # Parameters in the subclasses that have them.
    title: ClassVar[str]
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "l1": Bounds(0),
        "l2": Bounds(0),
        "solver": Choices(solvers.NAMES),
        "tol": Bounds(0, above=True, optional=True),
        "max_iter": Bounds(1, whole=True, optional=True),
        "learning_rate": Bounds(0, above=True, optional=True),
        "momentum": Bounds(0, 0.9999),
        "decay": Choices((None, "none", "exponential", "inverse")),
        "decay_rate": Bounds(0),
        "batch_size": Bounds(1, whole=True),
        "random_state": Bounds(0, whole=True, optional=True),
        "stepwise": Choices((None, "forward", "backward")),
        "criterion": Choices(("aic", "bic")),
        "covariance": Choices(("auto", "classical", "robust", "newey_west")),
        "lags": Bounds(0, whole=True, optional=True),
    }
    takes_groups = True

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.stepwise and (self.l1 or self.l2):
            raise CreditmlError("stepwise counts parameters, so it needs l1 = 0 and l2 = 0.")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit. With `groups`, such as borrowers, standard errors allow for ties within each."""
        return self.fit_problem(self.problem(X, y, sample_weight), groups)

    @classmethod
    def fit_together(cls, estimators: Sequence[Self], X: Any, y: Any, sample_weight: Any) -> None:
        """Fits that differ only in their penalties share a problem, each starting from the last."""
        for _, alike in groupby(estimators, lambda one: one.get_params() | {"l1": 0, "l2": 0}):
            first, *others = alike
            first.fit_problem(problem := first.problem(X, y, sample_weight))
            for estimator in others:
                estimator.check_parameters()
                vars(estimator).update(vars(first) | estimator.get_params())
                estimator.fit_problem(problem, warm=True)

    def learner(self, features: Floats, target: Floats, weight: Floats) -> Learner:
        """Fits that change only their rows and penalties skip the checks, and the statistics."""
        in_full = super().learner(features, target, weight)
        if self.solver != "auto" or self.stepwise:
            return in_full
        template = self.with_params(standard_errors=False)
        whole = template.problem(features, target, weight)

        def learn(settings: Sequence[dict[str, Any]], rows: Ints) -> list[Forecaster]:
            if any(setting.keys() - {"l1", "l2"} for setting in settings):
                return in_full(settings, rows)
            problem, forecasters = whole.part(rows), list[Forecaster]()
            for setting in settings:
                model = copy(template).set_params(**setting)
                for name, value in setting.items():
                    self.bounds[name].check(name, value)
                held, penalty = model.held(whole.design), whole.design.penalty(model.l1, model.l2)
                effort = Effort(self.tol, self.max_iter, warm=bool(model.l1 or model.l2))
                model._adopt(whole.design, problem.solve(penalty, held, effort), held, held)
                forecasters.append(partial(forecast_rows, model, features))
            return forecasters

        return learn

    def fit_batches(self, batches: Callable[[], Iterable[tuple[Any, ...]]]) -> Self:
        """Fit by mini-batch descent on more rows than memory holds.

        Each call of `batches()` yields all the data afresh, as (X, y) or (X, y, weights). Rows are
        shuffled only within a batch, so the data must not be sorted by its target. There are no
        standard errors.
        """
        if self.solver not in ("sgd", "minibatch") or self.stepwise:
            raise CreditmlError('fit_batches needs solver = "sgd" or "minibatch", and no stepwise.')
        sample, rows = survey(batches(), self.categorical_features)
        problem = self.problem(*sample)
        design = problem.design

        def designs() -> Iterable[Design]:
            return (design.on_rows(*checked(*batch)) for batch in batches() if len(batch[0]))

        def checked(*batch: Any) -> Rows:
            rows = self._more_rows(*batch)
            count_levels(rows.features, self.categorical_features, blanks=False)
            return rows

        held, penalty = self.held(design), design.penalty(self.l1, self.l2)
        found = descend_by_rows(problem, penalty, held, self._settings(), (designs, rows))
        solution = Solution(
            **vars(found), held=held, runaway=held & False, loss=np.nan, curvature=None
        )
        self._adopt(design, solution, held, held)
        self.statistics_: dict[str, Any] = {"rows": rows}
        return self

    def problem(self, X: Any, y: Any, sample_weight: Any = None) -> Problem:
        """Check the data and learn its shape: the first half of `fit`."""
        features, target, weight = self._rows_to_fit(X, y, sample_weight)
        self.levels_ = count_levels(features, self.categorical_features, blanks=False)
        design = Design.standardised(features, target, weight, self.levels_, self.fit_intercept)
        return self._problem(design if self.solver == "auto" else design.with_unit_variance())

    def held(self, design: Design) -> Flags:
        """The parameters that stay at zero: reference levels, and an unwanted intercept."""
        held, references = np.zeros(design.size, bool), design.layout.first_level[:-1]
        held[references[not self.fit_intercept :]] = self.l1 == self.l2 == 0
        held[0] = not self.fit_intercept
        return held

    def fit_problem(self, problem: Problem, groups: Any = None, warm: bool = False) -> Self:
        """The second half of `fit`. With `warm`, it starts from the problem's last solution."""
        design, covariance = problem.design, self._covariance(problem, groups)
        references = held = self.held(design)
        # Under sampling weights or groups, the likelihood misstates the evidence.
        sampled = self.covariance == "auto" and covariance.form != "classical"
        self.selected_ = np.ones(self.n_features_in_, bool)
        self.steps_: list[Move] = []
        if self.stepwise:
            columns, forward = owners(self.levels_), self.stepwise == "forward"
            self.selected_, self.steps_ = select_columns(
                problem,
                columns,
                held,
                forward,
                self.criterion,
                design_effect(problem, held, covariance) if sampled else 1.0,
            )
            held = held | ~np.append(self.selected_, True)[columns]
        penalty = design.penalty(self.l1, self.l2)
        warm = warm and bool(self.l1 or self.l2)
        effort = Effort(self.tol, self.max_iter, warm, for_errors=self.standard_errors)
        solution = solvers.solve(self.solver, problem, penalty, held, self._settings(), effort)
        self._adopt(design, solution, references, held)
        if self.standard_errors and solution.curvature:
            errors, self.freedom_ = standard_errors(problem, penalty, solution, covariance)
            self.standard_errors_ = errors[column_order(self.levels_)]
        estimated = int(np.count_nonzero(solution.estimate if self.l1 else ~solution.held))
        self.statistics_ = {
            "rows": problem.rows,
            "parameters": estimated,
            **self._fit_statistics(problem, solution.loss, estimated),
            **information_criteria(problem.log_likelihood(solution.loss), estimated, problem.rows),
            "covariance": None if self.standard_errors_ is None else covariance.form,
        } | (dict.fromkeys(["AIC", "BIC"]) if sampled else {})
        return self

    def summary(self) -> Summary:
        """The statistics of the fit, and each coefficient with its test and 95% limits."""
        self._require_fit()
        labels = self._labels()
        table = self._coefficients(labels)
        notes = self.concerns(labels)
        if self.stepwise:
            notes.append("The tests ignore that the same rows selected the columns.")
        facts = {"l1": self.l1, "l2": self.l2} if self.l1 or self.l2 else {}
        return Summary(self.title, facts | getattr(self, "statistics_", {}), table, notes)

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        trace = {"step": np.arange(len(self.trace_)), "series": "objective", "value": self.trace_}
        tables = {"coefficients": self._coefficients(labels)}
        return tables if self.solver == "auto" else tables | {"traces": trace}

    def _rows_to_fit(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        return self.training_rows(X, y, sample_weight)

    def _problem(self, design: Design) -> Problem:
        raise NotImplementedError

    def _fit_statistics(self, problem: Problem, loss: float, parameters: int) -> dict[str, Any]:
        raise NotImplementedError

    def _settings(self) -> Settings:
        batch_size = {"sgd": 1, "minibatch": self.batch_size}.get(self.solver)
        return Settings(
            batch_size, self.learning_rate, self.momentum, self.decay, self.decay_rate, self.tol,
            self.max_iter, self.random_state,
        )  # fmt: skip

    def _covariance(self, problem: Problem, groups: Any) -> Covariance:
        weight = problem.design.weight
        codes = None if groups is None else group_codes(groups, len(weight))
        if self.covariance == "newey_west":
            usual = int(4 * (len(weight) / 100) ** (2 / 9))
            return Covariance("newey_west", lags=usual if self.lags is None else self.lags)
        if self.covariance == "classical":
            return Covariance("classical")
        if groups is not None:
            return Covariance("grouped", codes)
        equal = self.covariance == "auto" and problem.design.weighing.equal
        return Covariance("classical" if equal else "robust")
