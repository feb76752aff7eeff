"""The scenario of a loan book: its label, its costs and its cut-off."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from creditml.scenario.durations import is_duration
from creditml.scenario.key_types import Date, Lag, Names, Share, Span, SpanOrColumn, Statuses
from creditml.scenario.scenario import Scenario
from creditml.scenario.sections import Outcome, Section

Rule = Literal["profit", "break_even", "fixed", "approval_rate", "bad_rate"]
ValuedRule = Literal["fixed", "approval_rate", "bad_rate"]

TIMING_HELP = (
    "Give target.default_date, the column of when each bad loan defaulted, with a horizon; or "
    "target.final_after, how long until the label cannot change (a duration or a column of months)."
)
_AS_OF_HELP = "It is the date of the extract, which tells which loans are too young to judge."


class Target(Outcome):
    bad: Statuses | None = None
    good: Statuses | None = None
    open: Statuses = Field(default_factory=list)
    ignore: Statuses = Field(default_factory=list)
    default_date: str | None = None
    horizon: Span | None = None
    lag: Lag | None = None
    as_of: Date | None = None
    final_after: SpanOrColumn | None = None
    panel: bool = False

    @property
    def timed(self) -> bool:
        """Whether the scenario says when an outcome is known."""
        return bool(self.horizon or self.final_after)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [key for key in ("default_date", "panel", "final_after") if getattr(self, key)]
        if len(forms) > 1:
            raise ValueError(f"{' and '.join(forms)} are different forms of label. Keep one.")
        if self.horizon and self.final_after:
            raise ValueError("horizon and final_after are different forms of label. Keep one.")
        if self.horizon and not forms:
            raise ValueError(
                f"horizon = {self.horizon!r} cannot apply to a bare status: a lifetime status is "
                f"not known after {self.horizon}.\n{TIMING_HELP}"
            )
        if (self.default_date or self.panel) and not self.horizon:
            raise ValueError(f'{forms[0]} needs a horizon, such as horizon = "12mo".')
        if self.default_date and not self.as_of:
            raise ValueError(f"default_date needs as_of. {_AS_OF_HELP}")
        if self.lag and not self.timed:
            raise ValueError(f"lag adds to a horizon or to final_after.\n{TIMING_HELP}")
        return self


class Costs(Section):
    table = "costs"
    exposure: float | str = 1.0
    lgd: float | str | None = None
    margin: float | str | None = None
    realised: str | None = None

    @model_validator(mode="after")
    def _can_be_booked(self) -> Self:
        if (self.lgd is None) != (self.margin is None) or (self.lgd is None and not self.realised):
            raise ValueError("give both lgd and margin, or realised, or all three.")
        for key in ("lgd", "margin"):
            value = getattr(self, key)
            if isinstance(value, float) and not 0 <= value <= 1:
                raise ValueError(
                    f"{key} is {value:g}, but it is a share of the exposure, from 0 to 1. "
                    "Write 75% as 0.75, and costs of 19 to 1 as lgd = 0.95 and margin = 0.05."
                )
        if isinstance(self.exposure, float) and self.exposure <= 0:
            raise ValueError(f"exposure is {self.exposure:g}, but it must be above 0.")
        return self


class Threshold(Section):
    table = "threshold"
    rule: Rule = "profit"
    value: Share | None = None
    compare: dict[ValuedRule, Share] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _value_suits_rule(self) -> Self:
        if self.rule in ("profit", "break_even"):
            if self.value is not None:
                raise ValueError(
                    f'the rule {self.rule!r} takes no value. For a given Z, set rule = "fixed".'
                )
        elif self.value is None:
            raise ValueError(f"the rule {self.rule!r} needs a value from 0 to 1.")
        elif self.rule in self.compare:
            raise ValueError(f"{self.rule!r} is the rule, so it cannot be in compare too.")
        return self


class Validation(Section):
    table = "validation"
    grades: list[Share] | int | None = None
    grade: str | None = None
    segments: Names = Field(default_factory=list)
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    development_auc: Annotated[float, Field(ge=0.5, le=1)] | None = None

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        grades = self.grades
        if grades is None:
            return self
        if self.grade:
            raise ValueError("grade names a column of grades, so grades cannot set them. Keep one.")
        rising = isinstance(grades, list) and grades[:1] == [0] and grades == sorted(set(grades))
        if not (2 <= grades <= 50 if isinstance(grades, int) else rising and len(grades) > 1):
            raise ValueError(
                f"grades is {grades}. Give a number of grades from 2 to 50, or each grade's "
                "lowest PD, rising from 0, such as [0, 0.01, 0.05]."
            )
        return self


class LoanScenario(Scenario):
    target: Target
    costs: Costs | None = None
    threshold: Threshold | None = None
    validation: Validation | None = None

    @property
    def pds_are_given(self) -> bool:
        """Whether every model is a column of PDs made elsewhere, taken as it is."""
        return all(model.column and model.calibration == "none" for model in self.models)

    def other_columns(self) -> dict[str, str]:
        settings = self.validation or Validation()
        grade = {settings.grade: "validation.grade"} if settings.grade else {}
        return dict.fromkeys(settings.segments, "validation.segments") | grade

    @property
    def ids_repeat(self) -> bool:
        return self.target.panel

    def cost_columns(self) -> dict[str, str]:
        costs = {key: getattr(self.costs, key, None) for key in ("exposure", "lgd", "margin")}
        return {name: f"costs.{key}" for key, name in costs.items() if isinstance(name, str)}

    def label_columns(self) -> dict[str, str]:
        if self.target.panel:  # A snapshot's own status is known on its date.
            return {}
        defaulted = self.target.default_date
        return super().label_columns() | ({defaulted: "target.default_date"} if defaulted else {})

    def outcome_columns(self) -> dict[str, str]:
        cash = self.costs and self.costs.realised
        return self.label_columns() | ({cash: "costs.realised"} if cash else {})

    def timing_columns(self) -> dict[str, str]:
        term = self.target.final_after
        terms = {term: "target.final_after"} if term and not is_duration(term) else {}
        return super().timing_columns() | terms

    def date_columns(self) -> list[str]:
        return [name for name in (self.data.date, self.target.default_date) if name]

    @model_validator(mode="after")
    def _timing_is_complete(self) -> Self:
        target, data = self.target, self.data
        if not data.date and (target.timed or target.as_of):
            raise ValueError("data.date is required with timing in [target].")
        if self.point_in_time and not target.timed:
            raise ValueError(
                f"A walk-forward must know when each outcome was known.\n{TIMING_HELP}\n"
                'Or set backtest.scheme = "kfold", which is not point in time.'
            )
        if target.open and data.date and not target.as_of:
            raise ValueError(f"target.open needs target.as_of. {_AS_OF_HELP}")
        if target.panel and not data.group:
            raise ValueError("target.panel needs data.group, the column that names the account.")
        return self

    @model_validator(mode="after")
    def _rule_has_its_costs(self) -> Self:
        costs, rule = self.costs, (self.threshold or Threshold()).rule
        if costs and costs.realised and self.target.panel:
            raise ValueError(
                "costs.realised would count a loan once a month in a panel. Remove it."
            )
        if not (costs or self.threshold) or rule not in ("profit", "break_even"):
            return self
        if costs is None or (costs.lgd is None and (rule == "break_even" or self.point_in_time)):
            late = " Realised cash is known too late to set Z in a walk-forward." if costs else ""
            raise ValueError(f"threshold.rule = {rule!r} needs costs.lgd and costs.margin.{late}")
        return self


SCENARIO = LoanScenario
