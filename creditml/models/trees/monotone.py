"""Monotone constraints, by column or by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from creditml.errors import CreditmlError, suggestion

Constraints = Sequence[int] | Mapping[str, int] | None


def check_constraints(given: Any) -> None:
    directions = list(given.values()) if isinstance(given, Mapping) else given
    listed = isinstance(directions, list | tuple | np.ndarray)
    if given is not None and not (listed and all(one in (-1, 0, 1) for one in directions)):
        raise CreditmlError(
            f"monotonic_cst is {given!r}, but it must be 1 (rising), -1 (falling) or 0 (free) for "
            "each column, as a list or by name."
        )


def directions_of(
    given: Constraints, names: Sequence[str], categorical: Sequence[int] | None
) -> list[int]:
    """A direction for each of the named columns."""
    if given is None or isinstance(given, Mapping):
        by_name = given or {}
        for name in by_name:
            if name not in names:
                hint = suggestion(str(name), names)
                raise CreditmlError(f"monotonic_cst names {name!r}, which is no feature. {hint}")
        given = [by_name.get(name, 0) for name in names]
    if len(given) != len(names):
        raise CreditmlError(
            f"monotonic_cst has {len(given)} entries, but there are {len(names)} columns."
        )
    for column in [] if categorical is None else categorical:
        if given[column]:
            raise CreditmlError(
                f"monotonic_cst constrains {names[column]!r}, but its categories have no order. "
                "Leave it free, or give it as a number."
            )
    return [int(direction) for direction in given]
