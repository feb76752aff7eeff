"""One `[[models]]` entry, checked against its kind's estimator."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from creditml.errors import CreditmlError, suggestion
from creditml.features.style import CategoryForm, Transform
from creditml.models.base import Estimator
from creditml.models.calibration import Method
from creditml.models.imbalance import Remedy
from creditml.models.kinds import KINDS
from creditml.scenario.key_types import Names
from creditml.scenario.sections import Section, UnknownKeyError
from creditml.selection.grid import linear_scale, power_scale
from creditml.selection.search import Method as SearchMethod

SELECTED = "selected"
# Estimator parameters that the engine sets.
_RESERVED = {
    "categorical_features", "ordered_features", "feature_names", "special_codes", "standard_errors",
    "calibrate", "clip", "validation_fraction", "probability",
}  # fmt: skip
_MOST_CANDIDATES = 1000


class _Range(Section):
    first: int | float
    last: int | float
    count: Annotated[int, Field(ge=2, le=_MOST_CANDIDATES)] = 10
    scale: Literal["linear", "power"] = "linear"


def _values(given: Any) -> Any:
    """A list as it is, and a range written out."""
    if not isinstance(given, dict):
        return given
    span = _Range.model_validate(given)
    return (power_scale if span.scale == "power" else linear_scale)(
        span.first, span.last, span.count
    )


class ModelEntry(Section):
    model_config = ConfigDict(extra="allow")

    kind: str
    name: str
    column: str | None = None
    members: Names | None = None
    transform: Transform | None = None
    categories: CategoryForm | None = None
    polynomial: Annotated[int, Field(ge=1, le=12)] | None = None
    interactions: bool | list[list[str]] | None = None
    components: Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)] | None = None
    ordinal: bool | None = None
    calibration: Method | None = None
    imbalance: Remedy | None = None
    search: dict[str, Annotated[list[Any], BeforeValidator(_values)]] | None = None
    search_method: SearchMethod | None = None
    search_budget: Annotated[int, Field(ge=1, le=_MOST_CANDIDATES)] | None = None
    search_features: bool | None = None
    diagnostics: bool | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """The estimator's parameters."""
        return dict(self.model_extra or {})

    def with_members(self, models: list["ModelEntry"]) -> "ModelEntry":
        """A blend with its members checked: by default the other `models`, less existing scores."""
        if not KINDS[self.kind].blends:
            return self
        others = {one.name: one for one in models if not KINDS[one.kind].blends}
        members = self.members or [name for name, one in others.items() if not one.column]
        if len(members) < 2:
            raise CreditmlError(f"The blend {self.name!r} needs two other models or more.")
        for name in members:
            if name not in others:
                hint = suggestion(name, others)
                raise CreditmlError(
                    f"The blend {self.name!r} cannot have {name!r} in members. {hint}"
                )
        return self.model_copy(update={"members": members})

    @model_validator(mode="before")
    @classmethod
    def _named_by_kind(cls, given: Any) -> Any:
        return {"name": str(given.get("kind")), **given} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _suits_kind(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f"there is no kind {self.kind!r}. {suggestion(self.kind, KINDS)}")
        if not re.fullmatch(r"\w[\w .+-]{0,59}", self.name) or self.name.casefold() == SELECTED:
            raise ValueError(
                f"the name {self.name!r} cannot be used. It names a file, so keep to 60 letters, "
                f"digits, spaces and _ . + -; and {SELECTED!r} is taken."
            )
        if KINDS[self.kind].reads_one_column:
            if self.column is None:
                raise ValueError(f"the kind {self.kind!r} needs column, the score's column.")
            if self.transform not in (None, "none"):
                raise ValueError(f"the kind {self.kind!r} takes its column as it is: no transform.")
        elif self.column is not None:
            raise ValueError('column belongs to kind = "column". Other kinds use data.features.')
        if self.imbalance and self.calibration == "none":
            raise ValueError("imbalance needs calibration, to bring PDs back to the true bad rate.")
        if self.search_budget and not self.search_features and self.search_method in (None, "grid"):
            raise ValueError('search_budget needs search_method = "random" or "genetic".')
        self._check_keys()
        self._check_ordinal()
        self._check_parameters()
        return self

    def _check_keys(self) -> None:
        """A blend and an existing score read no features, so most keys mean nothing to them."""
        kind, keys = KINDS[self.kind], set(type(self).model_fields) - {"kind", "name"}
        allowed = keys - {"members"}
        if kind.blends or kind.reads_one_column:
            allowed = {"members"} if kind.blends else {"column", "transform", "calibration"}
        if extra := sorted(key for key in keys - allowed if getattr(self, key) is not None):
            raise ValueError(f"the kind {self.kind!r} takes no {extra[0]}. Remove the key.")

    def _check_ordinal(self) -> None:
        if self.ordinal and "continuous" not in KINDS[self.kind].estimators:
            raise ValueError(f"the kind {self.kind!r} learns only two classes. Remove ordinal.")
        if self.ordinal and (self.imbalance or self.calibration not in (None, "platt")):
            raise ValueError(
                "ordinal brings its own calibration. Remove imbalance and calibration."
            )

    def _check_parameters(self) -> None:
        """Against each of the kind's estimators, since the task picks one later."""
        problems = []
        for estimator in KINDS[self.kind].estimators.values():
            try:
                return self._check_against(estimator)
            except ValueError as problem:
                problems.append(problem)
        raise problems[0]

    def _check_against(self, estimator: type[Estimator]) -> None:
        valid = [name for name in estimator.parameter_defaults() if name not in _RESERVED]
        search = self.search or {}
        for key in self.parameters:
            if key not in valid:
                raise UnknownKeyError(key, [*valid, *type(self).model_fields])
        for key, values in search.items():
            if key not in valid:
                raise UnknownKeyError(f"search.{key}", [f"search.{name}" for name in valid])
            if key in self.parameters or not values:
                raise ValueError(f"{key} needs either one value, or a list of them in search.")
            for value in values:
                estimator().set_params(**{key: value}).check_parameters()
        estimator().set_params(**self.parameters).check_parameters()
        candidates = math.prod(map(len, search.values()))
        if candidates > _MOST_CANDIDATES and self.search_method in (None, "grid"):
            raise ValueError(
                f"search has {candidates:,} points, and the limit is {_MOST_CANDIDATES:,}. "
                'Use fewer, or set search_method = "random" or "genetic".'
            )
