"""The tables of a scenario file, each with the rules that it can check alone."""

import datetime
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from creditml.errors import CreditmlError, listing, suggestion
from creditml.scenario.durations import parse_duration


class UnknownKeyError(CreditmlError):
    def __init__(self, key: str, valid: list[str]) -> None:
        tables = (Data, Target, Backtest, Costs, Threshold)
        homes = [table.__name__.lower() for table in tables if key in table.model_fields]
        hint = f"It belongs under [{homes[0]}]." if homes else suggestion(key, valid)
        super().__init__(f"unknown key. {hint}")
        self.key = key


def _duration(text: str) -> str:
    parse_duration(text)
    return text


def _positive_duration(text: str) -> str:
    if not any(parse_duration(text)):
        raise ValueError(f"{text!r} is no time at all. It must be a day or more.")
    return text


def _date(value: Any) -> Any:
    if value is None or type(value) is datetime.date:
        return value
    try:
        return datetime.date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError(f"{str(value)!r} is not a date. Write it like 2010-12-31.") from None


def _duration_or_column(text: str) -> str:
    is_misspelt = re.fullmatch(r"\d+ ?(m|months?|years?|days?)?", text)
    return _duration(text) if is_misspelt else text


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _distinct(names: list[str]) -> list[str]:
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"{listing(repeated)} is listed twice.")
    return names


def _paths(given: Any) -> Any:
    return [*map(str, given)] if isinstance(given, list | tuple) else given and str(given)


def _either(rule: str) -> WrapValidator:
    """One message for a key that has two forms."""

    def check(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError(f"it must be {rule}, not {given!r:.60}.") from None

    return WrapValidator(check)


Span = Annotated[str, AfterValidator(_positive_duration)]
Date = Annotated[datetime.date, BeforeValidator(_date)]
Names = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_distinct)]
Statuses = Annotated[list[str | bool | int | float], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
Inner = float | str | None  # How the training rows are parted again.
Rule = Literal["profit", "break_even", "fixed", "approval_rate", "bad_rate"]
ValuedRule = Literal["fixed", "approval_rate", "bad_rate"]


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config.get("extra") != "allow":
            for key in given:
                if key not in cls.model_fields:
                    raise UnknownKeyError(str(key), list(cls.model_fields))
        return given


class Data(Section):
    path: Annotated[str | list[str] | None, BeforeValidator(_paths)] = None
    features: Names
    date: str | None = None
    id: str | None = None
    group: str | None = None
    weight: str | None = None
    where: str | None = None
    categorical: Names = Field(default_factory=list)
    special: Annotated[
        list[float] | dict[str, list[float]],
        _either("a list of numbers, or a table of such lists by column"),
    ] = Field(default_factory=list)
    ordered: dict[str, Statuses] = Field(default_factory=dict)
    sheet: Annotated[str | int | None, _either("a sheet's name or number")] = None
    header: Annotated[int, Field(ge=0)] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    query: str | None = None
    allow: Names = Field(default_factory=list)


class Target(Section):
    column: str
    bad: Statuses | None = None
    good: Statuses | None = None
    open: Statuses = Field(default_factory=list)
    ignore: Statuses = Field(default_factory=list)
    default_date: str | None = None
    horizon: Span | None = None
    lag: Annotated[str, AfterValidator(_duration)] | None = None
    as_of: Date | None = None
    final_after: Annotated[str, AfterValidator(_duration_or_column)] | None = None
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
            raise ValueError(f"default_date needs as_of. {AS_OF_HELP}")
        if self.lag and not self.timed:
            raise ValueError(f"lag adds to a horizon or to final_after.\n{TIMING_HELP}")
        return self


TIMING_HELP = (
    "Give target.default_date, the column of when each bad loan defaulted, with a horizon; or "
    "target.final_after, how long until the label cannot change (a duration or a column of months)."
)
AS_OF_HELP = "It is the date of the extract, which tells which loans are too young to judge."


class Backtest(Section):
    scheme: Literal["walk_forward", "kfold", "holdout", "bootstrap"] | None = None
    start: Date | None = None
    step: Span | None = None
    window: Span | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    test: str | None = None
    draws: Annotated[int, Field(ge=2, le=1000)] | None = None
    inner: Inner = None

    @model_validator(mode="after")
    def _inner_is_folds_or_share(self) -> Self:
        inner = self.inner
        is_number = isinstance(inner, float) and (0 < inner < 1 or inner in range(2, 101))
        if not is_number and inner not in (None, "leave_one_out", "bootstrap"):
            raise ValueError(
                f"inner is {inner!r}. Give 2 to 100 folds, a share such as 0.2, "
                '"leave_one_out" or "bootstrap".'
            )
        return self


class Costs(Section):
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
