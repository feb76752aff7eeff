"""The scenario of a return forecast: its horizon, and how forecasts are traded."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from creditml.errors import CreditmlError
from creditml.models.kinds import KINDS
from creditml.scenario.durations import parse_duration
from creditml.scenario.key_types import Lag, Span
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.scenario import Scenario
from creditml.scenario.sections import Outcome, Section

_RETUNE = "12mo"
_DAYS_IN_MONTH = 365.25 / 12


class Target(Outcome):
    horizon: Span
    lag: Lag | None = None
    lead: bool = False
    percent: bool = False

    @property
    def months(self) -> float:
        """The horizon's length."""
        span = parse_duration(self.horizon)
        return span.months + span.days / _DAYS_IN_MONTH

    @property
    def is_one_day(self) -> bool:
        return parse_duration(self.horizon) == (0, 1)


class Trading(Section):
    table = "trading"
    cost: Annotated[float, Field(ge=0, le=0.1)] = 0.001
    quantiles: Annotated[int, Field(ge=2, le=20)] = 5
    cross_section: Literal["1d", "1w", "1mo", "1q", "1y"] | None = None
    least_stocks: Annotated[int, Field(ge=2)] = 10


class ReturnScenario(Scenario):
    target: Target
    trading: Trading = Field(default_factory=Trading)
    sign_model: ModelEntry | None = None  # `with_models` moves it here from the models.

    @property
    def ids_repeat(self) -> bool:
        return True

    @property
    def target_is_label(self) -> bool:
        return False

    @property
    def cross_section(self) -> str:
        """The stretch of time whose rows count as one observation."""
        monthly = self.data.group and self.target.months > 0.9
        return self.trading.cross_section or ("1mo" if monthly else "1d")

    def model_columns(self) -> dict[str, str]:
        sign = self.sign_model
        own = {sign.column: f"model {sign.name!r}"} if sign and sign.column else {}
        return super().model_columns() | own

    def label_columns(self) -> dict[str, str]:
        """A past return is known on its row's date, unless it is recorded with a lag."""
        is_known = self.target.lead and not any(parse_duration(self.target.lag or "0d"))
        return {} if is_known else super().label_columns()

    def with_models(self, default: list[ModelEntry]) -> Self:
        """A kind that can only classify forecasts the return's sign, apart from the others."""
        models = self.models or default
        signs = [one for one in models if "continuous" not in KINDS[one.kind].estimators]
        others = [one for one in models if one not in signs]
        if len(signs) > 1 or not others:
            raise CreditmlError(
                f"The kind {signs[-1].kind!r} can only forecast a return's sign. List at most one "
                'such model, beside one or more that forecast the return, such as "ols".'
            )
        chosen: dict[str, object] = {"models": others}
        if signs and (self.models or not self.sign_model):
            chosen["sign_model"] = signs[0]
        if self.point_in_time and not self.backtest.retune:
            chosen["backtest"] = self.backtest.model_copy(update={"retune": _RETUNE})
        return super(ReturnScenario, self.model_copy(update=chosen)).with_models(others)

    @model_validator(mode="after")
    def _respects_time(self) -> Self:
        if not self.data.date:
            raise ValueError("data.date is required: a return is known one horizon after it.")
        if self.scheme == "bootstrap":
            raise ValueError(
                'backtest.scheme = "bootstrap" ignores time, so it would leak overlapping returns. '
                'Use "walk_forward", or "kfold" for blocks of time.'
            )
        if self.trading.cross_section and not self.data.group:
            raise ValueError("trading.cross_section needs data.group, the column of stocks.")
        return self


SCENARIO = ReturnScenario
