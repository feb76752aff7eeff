"""The types of value that a scenario's keys take."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from creditml.errors import listing
from creditml.scenario.durations import parse_duration


def repeated(names: Iterable[str]) -> list[str]:
    return sorted(name for name, count in Counter(names).items() if count > 1)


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
    if twice := repeated(names):
        raise ValueError(f"{listing(twice)} is listed twice.")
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
SpanOrColumn = Annotated[str, AfterValidator(_duration_or_column)]
Lag = Annotated[str, AfterValidator(_duration)]
Date = Annotated[datetime.date, BeforeValidator(_date)]
Names = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_distinct)]
Statuses = Annotated[list[str | bool | int | float], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
Paths = Annotated[str | list[str] | None, BeforeValidator(_paths)]
Sheet = Annotated[str | int | None, _either("a sheet's name or number")]
SpecialCodes = Annotated[
    list[float] | dict[str, list[float]],
    _either("a list of numbers, or a table of such lists by column"),
]
