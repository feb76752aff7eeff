"""The scenario of a list of issuers, some of which have an agency rating."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from creditml.errors import suggestion
from creditml.scenario.key_types import Names
from creditml.scenario.scenario import Scenario
from creditml.scenario.sections import Section


class Ratings(Section):
    table = "ratings"
    name: str | None = None
    scale: Literal["sp", "moodys", "fitch", "dbrs"] | None = None
    axes: Names | None = None
    peers: Annotated[int, Field(ge=1, le=20)] = 3


class RatingScenario(Scenario):
    ratings: Ratings = Field(default_factory=Ratings)

    @property
    def scheme(self) -> str:
        """K-fold even with a date, since the job is to rate issuers that were never seen."""
        return self.backtest.scheme or "kfold"

    def other_columns(self) -> dict[str, str]:
        return {self.ratings.name: "ratings.name"} if self.ratings.name else {}

    @model_validator(mode="after")
    def _axes_are_features(self) -> Self:
        axes = self.ratings.axes
        if axes is not None and len(axes) != 2:
            raise ValueError(f"ratings.axes must name two features, not {len(axes)}.")
        for name in axes or ():
            if name not in self.data.features:
                hint = suggestion(name, self.data.features)
                raise ValueError(f"ratings.axes lists {name!r}, which is no feature. {hint}")
        return self


SCENARIO = RatingScenario
