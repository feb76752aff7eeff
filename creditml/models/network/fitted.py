"""A trained network: the arrays that its file keeps, its scores, and its weights for users."""

from typing import Any, ClassVar

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles
from creditml.kernels.units import ACTIVATIONS
from creditml.models.base import Estimator, Label
from creditml.models.inputs import MOST_CATEGORIES, Bounds, count_levels
from creditml.models.network.architecture import Architecture, Form
from creditml.models.network.ramps import Ramps

UNITS = Bounds(1, 4096, whole=True)
MOST_LAYERS = 64


class FittedNetwork(Estimator):
    n_pieces: int | None
    weights_: Singles  # Networks x parameters, laid out by `Architecture`.
    layer_sizes_: Ints
    form_: Ints  # A `Form`.
    input_columns_: Ints  # These two are `Ramps`.
    input_ramps_: Floats
    levels_: Ints
    output_: Floats  # A score's origin and unit.
    n_iter_: int
    loss_curve_: Floats
    validation_loss_: Floats
    gradient_norms_: Floats

    stored: ClassVar[tuple[str, ...]] = (
        "weights_", "layer_sizes_", "form_", "input_columns_", "input_ramps_", "levels_", "output_",
        "n_iter_", "loss_curve_", "validation_loss_", "gradient_norms_",
    )  # fmt: skip

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, inputs x units, with any batch normalisation folded in.

        The numeric inputs come first, then the codes. Several networks are listed in turn.
        """
        return [weights for weights, _ in self._layers_as_given()]

    @property
    def intercepts_(self) -> list[Floats]:
        return [biases for _, biases in self._layers_as_given()]

    @property
    def n_parameters_(self) -> int:
        """The weights and biases, and under `batch_norm` the gains."""
        gains = self.form_[1] * self.layer_sizes_.sum() * len(self.weights_)
        return int(sum(array.size for layer in self._layers_as_given() for array in layer) + gains)

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        names = [f"layer {place + 1}" for place in range(len(self.layer_sizes_))]
        names += ["output", "direct path"]
        curves = {"training loss": self.loss_curve_, "validation loss": self.validation_loss_}
        for name, norms in zip(names, self.gradient_norms_.T, strict=False):
            curves[f"gradient norm, {name}"] = norms
        trace = {
            "step": np.concatenate([np.arange(len(curve)) + 1 for curve in curves.values()]),
            "series": [name for name, curve in curves.items() for _ in curve],
            "value": np.concatenate(list(curves.values())),
        }
        return {"traces": trace}

    def _wire(self) -> Architecture:
        """Set `_architecture` from the stored arrays."""
        ramps, form = Ramps(self.input_columns_, self.input_ramps_), Form(*self.form_.tolist())
        self._architecture = Architecture(ramps, self.levels_, self.layer_sizes_.tolist(), form)
        return self._architecture

    def _input_units(self) -> Floats:
        """What turns each input's weights into those of its column as given, or of its piece."""
        return np.ones(len(self.input_ramps_)) if self.n_pieces else self.input_ramps_[:, 1]

    def _in_units(self, scores: Floats) -> Floats:
        return self.output_[0] + self.output_[1] * scores

    def _scores(self, X: Any) -> Floats:
        features = self._scoring_matrix(X)
        count_levels(features, self.levels_.nonzero()[0].tolist(), blanks=False)
        return self._in_units(self._architecture.scores(self.weights_, features))

    def _layers_as_given(self) -> list[tuple[Floats, Floats]]:
        self._require_fit()
        architecture, layers = self._architecture, []
        origins, slopes, lows, _ = self.input_ramps_.T
        at_zero = lows if self.n_pieces else -origins * slopes
        for point in self.weights_:
            for place, (weights, biases) in enumerate(architecture.plain_layers(point)):
                if architecture.layers[place].source == 0:
                    biases += at_zero @ weights[: len(at_zero)]
                    weights[: len(at_zero)] *= self._input_units()[:, None]
                if place >= architecture.hidden:
                    weights *= self.output_[1]
                    biases = biases * self.output_[1] + self.output_[0] * (
                        place == architecture.hidden
                    )
                layers.append((weights, biases))
        return layers

    def _is_sound(self) -> bool:
        def within(values: Ints, least: float, most: Any) -> bool:
            whole = values.dtype == np.int64 and values.ndim == 1
            return whole and bool(np.all((least <= values) & (values <= most)))

        return bool(
            self.form_.shape == (3,)
            and within(self.form_, 0, [len(ACTIVATIONS) - 1, 1, 1])
            and within(self.layer_sizes_, 1, UNITS.most)
            and len(self.layer_sizes_) <= MOST_LAYERS
            and within(self.levels_, 0, MOST_CATEGORIES)
            and len(self.levels_) == self.n_features_in_
            and within(self.input_columns_, 0, self.n_features_in_ - 1)
            and self.input_ramps_.shape == (len(self.input_columns_), 4)
            and self.input_ramps_.dtype == self.output_.dtype == np.float64
            and self.output_.shape == (2,)
            and self.weights_.dtype == np.float32
            and self.weights_.shape[1:] == (self._wire().size,)
            and len(self.weights_) > 0
            and np.isfinite(self.weights_).all()
        )
