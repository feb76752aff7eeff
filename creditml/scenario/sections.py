"""The tables of a scenario file, each with the rules that it can check alone."""

import datetime
import re
from typing import Annotated, Any, ClassVar, Literal, Self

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
        homes = [table.table for table in _tables(Section) if key in table.model_fields]
        hint = f"It belongs under [{homes[0]}]." if homes else suggestion(key, valid)
        super().__init__(f"unknown key. {hint}")
        self.key = key


def _tables(base: type["Section"]) -> list[type["Section"]]:
    below = [table for child in base.__subclasses__() for table in _tables(child)]
    return [base, *below] if base.table else below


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
Term = Annotated[str, AfterValidator(_duration_or_column)]
Lag = Annotated[str, AfterValidator(_duration)]
Date = Annotated[datetime.date, BeforeValidator(_date)]
Names = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_distinct)]
Statuses = Annotated[list[str | bool | int | float], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
Inner = float | str | None  # How the training rows are parted again.


class Section(BaseModel):
    table: ClassVar[str] = ""  # Its heading in a file, for a key that was put under another.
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
    table = "data"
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


class Outcome(Section):
    """What every task's `[target]` has."""

    table = "target"
    column: str


class Backtest(Section):
    table = "backtest"
    scheme: Literal["walk_forward", "kfold", "holdout", "bootstrap"] | None = None
    start: Date | None = None
    step: Span | None = None
    window: Span | None = None
    retune: Span | None = None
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
