"""The shape of what scoring reads from a model file's record."""

from collections.abc import Callable
from typing import Any, get_args

from creditml.data.formats import Format
from creditml.data.schema import SourceType

_NUMBER = int | float


def record_faults(record: dict[str, Any]) -> list[str]:
    """The keys whose values are misshapen. An entry of the wrong type may raise instead."""
    rules: dict[str, Callable[[Any], bool]] = {
        "id": lambda name: isinstance(name, str | None),
        "derive": lambda derive: _all(list(derive.values()), str),
        "operands": lambda types: set(types.values()) <= set(get_args(SourceType)),
        "formats": lambda forms: all(is_format(Format(**form)) for form in forms.values()),
        "costs": lambda costs: costs is None or _all(list(costs.values()), _NUMBER | str),
        "grades": lambda limits: limits is None or _all(limits, _NUMBER),
        "notches": lambda notches: _all(notches, int) and len(notches) > 0,
        "reference": lambda spreads: all(
            map(_is_distribution, [spreads["score"], *spreads["features"].values()])
        ),
    }
    return [key for key, rule in rules.items() if key in record and not rule(record[key])]


def is_format(form: Any) -> bool:
    return (
        isinstance(form, Format)
        and _all([form.kind, form.unit], str)
        and _all([form.decimal, form.date_format], str | None)
    )


def _is_distribution(spread: dict[str, Any]) -> bool:
    if "labels" in spread:
        bins, is_cut = spread["labels"], _all(spread["labels"], str)
    else:
        bins, ends = spread["edges"], spread["range"]
        is_cut = _all(bins, _NUMBER) and (ends is None or (_all(ends, _NUMBER) and len(ends) == 2))
    figures = [*spread["shares"], spread["rows"], spread["chi_square"]]
    return is_cut and _all(figures, _NUMBER) and len(spread["shares"]) == len(bins) + 2


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)
