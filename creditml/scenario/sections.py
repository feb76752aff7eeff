"""The tables of a scenario file, each with the rules that it can check alone."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from creditml.errors import CreditmlError, suggestion
from creditml.scenario.key_types import Date, Names, Paths, Sheet, Span, SpecialCodes, Statuses

Inner = float | str | None  # How the training rows are parted again.


class UnknownKeyError(CreditmlError):
    def __init__(self, key: str, valid: list[str]) -> None:
        homes = [table.table for table in _tables(Section) if key in table.model_fields]
        hint = f"It belongs under [{homes[0]}]." if homes else suggestion(key, valid)
        super().__init__(f"unknown key. {hint}")
        self.key = key


def _tables(base: type["Section"]) -> list[type["Section"]]:
    below = [table for child in base.__subclasses__() for table in _tables(child)]
    return [base, *below] if base.table else below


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
    path: Paths = None
    features: Names
    date: str | None = None
    id: str | None = None
    group: str | None = None
    weight: str | None = None
    where: str | None = None
    categorical: Names = Field(default_factory=list)
    special: SpecialCodes = Field(default_factory=list)
    ordered: dict[str, Statuses] = Field(default_factory=dict)
    sheet: Sheet = None
    header: Annotated[int, Field(ge=0)] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    dash: Literal["zero", "blank"] | None = None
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
