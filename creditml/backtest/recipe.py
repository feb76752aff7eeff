"""How one entry of a scenario becomes estimators."""

from dataclasses import dataclass, replace

from creditml.backtest.pipeline import naming_model
from creditml.backtest.sample import Sample
from creditml.backtest.task import Task
from creditml.data.schema import Schema
from creditml.data.values import label_of
from creditml.errors import CreditmlError
from creditml.features.encoder import Encoder, Style
from creditml.kernels.arrays import Floats, Ints
from creditml.models.base import Estimator
from creditml.models.calibration import Map
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.kinds import KINDS
from creditml.models.trees.monotone import directions_of
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.sections import Data
from creditml.selection.grid import Grid


@dataclass(frozen=True)
class Recipe:
    entry: ModelEntry
    task: Task
    schema: Schema  # Of the columns that this model reads.
    data: Data
    seed: int

    @classmethod
    def of(cls, entry: ModelEntry, task: Task, data: Data, schema: Schema, seed: int) -> "Recipe":
        if task.outcome not in KINDS[entry.kind].estimators:
            raise CreditmlError(f"The kind {entry.kind!r} cannot be used for {task.name}.")
        if task.outcome != "binary" and entry.calibration not in (None, "none"):
            raise CreditmlError(
                f"Model {entry.name!r} has calibration = {entry.calibration!r}, which is for "
                f"probabilities, and {task.name} are not. Remove it."
            )
        if task.outcome != "binary" and entry.imbalance:
            raise CreditmlError(
                f"Model {entry.name!r} has imbalance, but {task.name} have no classes."
            )
        if entry.imbalance and entry.kind == "scorecard":
            raise CreditmlError(
                f"Model {entry.name!r} has imbalance, so its points would not stand for the true "
                "odds. Remove it."
            )
        if entry.transform == "woe" and "monotonic_cst" in entry.parameters:
            raise CreditmlError(
                f"Model {entry.name!r} would constrain the weight of evidence and not the column. "
                "Remove transform or monotonic_cst."
            )
        column = entry.column
        if column and entry.calibration == "none" and schema.features[column] == "category":
            raise CreditmlError(
                f"{column!r} holds categories, so model {entry.name!r} needs calibration."
            )
        recipe = cls(entry, task, schema.only([column] if column else data.features), data, seed)
        with naming_model(entry.name):
            recipe.estimator_class().set_params(
                **entry.parameters, **dict.fromkeys(entry.search or ())
            )
        return recipe

    @property
    def kind(self) -> Kind:
        return KINDS[self.entry.kind]

    @property
    def estimator_class(self) -> type[Estimator]:
        return self.kind.estimators["continuous" if self.entry.ordinal else self.task.outcome]

    def target(self, sample: Sample) -> Floats:
        """What the estimator learns. Losses and calibration are always on `sample.target`."""
        if not self.entry.ordinal:
            return sample.target
        if sample.grades is None:
            raise CreditmlError(f"ordinal is for ratings, and {self.task.name} have no grades.")
        return sample.grades

    def size(self, sample: Sample, rows: Ints) -> Size:
        if not self.entry.ordinal:
            return self.task.size(sample, rows)
        graded = replace(sample, target=self.target(sample))
        return replace(self.task, outcome="continuous").size(graded, rows)._replace(ordinal=True)

    @property
    def style(self) -> Style:
        entry, accepted = self.entry, self.estimator_class.parameter_defaults()
        products = entry.interactions or False
        if isinstance(products, list):
            products = [names for names in products if self._dropped.isdisjoint(names)]
        return Style(
            transform=entry.transform or self.kind.transform,
            impute=not self.estimator_class.takes_blanks,
            codes="categorical_features" in accepted,
            bins="special_codes" in accepted,
            special=self.data.special,
            ordered={name: list(map(label_of, order)) for name, order in self.data.ordered.items()},
            categories=entry.categories,
            degree=entry.polynomial or 1,
            interactions=products,
            components=entry.components,
        )

    @property
    def calibration(self) -> Map:
        """What is learned from the inner predictions. A column's estimator is itself Platt's."""
        if self.entry.ordinal:
            return "logit"
        usual = "platt" if self.entry.imbalance else self.kind.calibration
        method = self.entry.calibration or (usual if self.task.outcome == "binary" else "none")
        return "none" if self.kind.reads_one_column and method == "platt" else method

    def default(self, parameter: str) -> object:
        """The estimator's own value of a parameter, or None if it has no such parameter."""
        return self.estimator_class.parameter_defaults().get(parameter)

    def only(self, features: list[str]) -> "Recipe":
        return replace(self, schema=self.schema.only(features))

    def grid(self, size: Size) -> Grid:
        """The values to compare on the inner predictions."""
        if self.entry.search is not None:
            return self.entry.search
        return {} if self.entry.parameters else self.kind.search(size)

    def parameters(self, size: Size, point: Parameters) -> Parameters:
        """Those that suit the data, then the scenario's, then a point of the grid."""
        given = self.entry.parameters | point
        return self.kind.settings(size, given) | given

    def estimator(self, parameters: Parameters, encoder: Encoder, statistics: bool) -> Estimator:
        """An unfitted estimator for the encoder's matrix."""
        layout = encoder.layout()
        offered = layout | {
            "random_state": self.seed,
            "standard_errors": statistics,
            "clip": self.task.outcome == "binary" and not self.entry.ordinal,
            "probability": self.calibration != "logit",  # That map takes a margin as it is.
            "calibrate": self.entry.calibration != "none",
        }
        accepted = self.estimator_class.parameter_defaults()
        engine = {name: value for name, value in offered.items() if name in accepted}
        parameters = {
            key: {name: one for name, one in value.items() if name not in self._dropped}
            if isinstance(value, dict)
            else value
            for key, value in parameters.items()
        }
        if constraints := parameters.get("monotonic_cst"):
            names, coded = layout["feature_names"], layout["categorical_features"]
            parameters["monotonic_cst"] = directions_of(constraints, names, coded)
        return self.estimator_class(**(engine | parameters))

    @property
    def _dropped(self) -> set[str]:
        """The features that a search took out. Settings that name one no longer apply."""
        return set(self.data.features) - self.schema.features.keys()
