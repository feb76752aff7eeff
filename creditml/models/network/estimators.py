"""Multi-layer perceptrons for classification and regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Singles, frozen
from creditml.kernels.losses import LogLoss, Loss, SquaredLoss
from creditml.kernels.units import ACTIVATIONS
from creditml.models.attribution import Scale
from creditml.models.base import Classifier, Regressor, Rows
from creditml.models.by_column import means_and_deviations
from creditml.models.inputs import Bounds, Choices, count_levels
from creditml.models.nearest import finite
from creditml.models.network.fitted import MOST_LAYERS, UNITS, FittedNetwork
from creditml.models.network.ramps import piece_ramps, standardising_ramps
from creditml.models.network.trainer import Habits, Trainer, mean_loss
from creditml.models.odds import logistic
from creditml.models.stopping import set_rows_aside, some_rows
from creditml.optimize.descent import Decay, Schedule, descend


@dataclass(kw_only=True, repr=False, eq=False)
class Perceptron(FittedNetwork):
    """Minimises `mean loss + l2 * sum(weights^2)` by backpropagation, in single precision.

    Biases are free. Columns are standardised inside, to condition the descent, but `l2` and
    `coefs_` refer to the columns as given. A column in `categorical_features` holds codes 0, 1,
    ..., each with its own weights in the first layer; a code that training never saw adds nothing.
    With `n_pieces`, a numeric column becomes up to that many inputs, each rising from 0 to 1
    between two of its quantiles, so that the first layer can bend and extreme values do no harm.

    `solver` is "adam" or "sgd", and `momentum` serves both. In epoch t, from 0, the rate is
    `learning_rate_init` times 1, exp(-k t) or 1 / (1 + k t), by `decay`, where k is `decay_rate`.
    `batch_norm` standardises each hidden unit over its batch, and when scoring by running means.
    `dropout` is the share of hidden units silenced for each training row. `direct` adds a linear
    path from the inputs to the score. `average` predicts with a mean of the weights over all
    steps, which favours the late ones. `n_networks` are trained, and their scores averaged.

    Training ends after `max_iter` epochs, or when more than `n_iter_no_change` in a row have not
    lowered the objective by `tol` times its first value (never, if `tol` is None). With
    `early_stopping` it ends when that many have not lowered the loss on `validation_fraction` of
    the rows, and the best epoch's weights stay.

    Fitted attributes:
        n_iter_: The number of epochs behind the weights.
        loss_curve_: The mean loss that the training rows met in each epoch, without the penalty.
        validation_loss_: The mean validation loss after each epoch.
        gradient_norms_: Epochs x layers, the mean norm of the loss's gradient in a layer's weights,
            over every eighth batch. The output follows the hidden layers, and then the direct path.
    """

    hidden_layer_sizes: Sequence[int] | int = (100,)
    activation: Literal["relu", "tanh", "logistic", "identity"] = "relu"
    l2: float = 0.0
    batch_norm: bool = False
    dropout: float = 0.0
    direct: bool = False
    n_pieces: int | None = None
    categorical_features: Sequence[int] | None = None
    n_networks: int = 1
    solver: Literal["adam", "sgd"] = "adam"
    batch_size: int = 200
    shuffle: bool = True
    learning_rate_init: float = 0.001
    momentum: float = 0.9
    decay: Decay = "none"
    decay_rate: float = 0.1
    average: bool = False
    max_iter: int = 200
    tol: float | None = 1e-4
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    random_state: int | None = 0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "activation": Choices(ACTIVATIONS),
        "l2": Bounds(0, 1e12),
        "dropout": Bounds(0, 0.9),
        "n_pieces": Bounds(1, 64, whole=True, optional=True),
        "n_networks": Bounds(1, 100, whole=True),
        "solver": Choices(("adam", "sgd")),
        "batch_size": Bounds(1, whole=True),
        "learning_rate_init": Bounds(0, above=True),
        "momentum": Bounds(0, 0.999),
        "decay": Choices(get_args(Decay)),
        "decay_rate": Bounds(0),
        "max_iter": Bounds(1, whole=True),
        "tol": Bounds(0, optional=True),
        "validation_fraction": Bounds(0, 0.5, above=True),
        "n_iter_no_change": Bounds(1, whole=True),
        "random_state": Bounds(0, whole=True, optional=True),
    }
    rounds_parameter = "max_iter"
    loss: ClassVar[Loss]

    def check_parameters(self) -> None:
        super().check_parameters()
        if len(sizes := self._sizes()) > MOST_LAYERS:
            raise CreditmlError(
                f"hidden_layer_sizes has {len(sizes)} layers, and the limit is {MOST_LAYERS}."
            )
        for units in sizes:
            UNITS.check("An entry of hidden_layer_sizes", units)
        if self.batch_norm and self.batch_size < 4:
            raise CreditmlError(
                f"batch_size is {self.batch_size}, but it must be at least 4 with batch_norm."
            )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Fit. `validation` is (X, y) or (X, y, weights), in place of `validation_fraction`.

        With `validation`, the last epoch's weights stay, and the caller may `keep_rounds`.
        """
        features = frozen(np.ascontiguousarray(self._training_matrix(X)))
        rows = Rows(finite(features), *self._outcomes(y, sample_weight, len(features)))
        if not rows.weight.all():
            rows = some_rows(rows, np.flatnonzero(rows.weight))
        self.levels_ = count_levels(rows.features, self.categorical_features, blanks=False)
        random = np.random.default_rng(self.random_state)
        held = None if validation is None else self._more_rows(*validation)
        if self.early_stopping and held is None:
            binary, seed = isinstance(self, Classifier), int(random.integers(2**32))
            rows, held = set_rows_aside(rows, self.validation_fraction, binary, seed)
        numeric = np.flatnonzero(self.levels_ == 0)
        self.input_columns_, self.input_ramps_ = (
            piece_ramps(rows, numeric, self.n_pieces)
            if self.n_pieces
            else standardising_ramps(rows, numeric)
        )
        self.layer_sizes_ = np.array(self._sizes(), np.int64)
        direct = self.direct and len(self.layer_sizes_) > 0
        self.form_ = np.array(
            [ACTIVATIONS.index(self.activation), self.batch_norm, direct], np.int64
        )
        self._train(rows, held, random)
        if self.early_stopping and validation is None:
            self.keep_rounds(int(self.validation_loss_.argmin()) + 1)
        return self

    def keep_rounds(self, count: int) -> None:
        """Go back to the weights after `count` epochs, once, after a fit with `validation`."""
        if count < self.n_iter_:
            if not 1 <= count <= len(getattr(self, "_history", [])):
                raise CreditmlError(
                    f"The weights after epoch {count} were not kept. Fit with validation first."
                )
            self.weights_ = self._history[count - 1]
            self.n_iter_ = count
        self._history: list[Singles] = []

    def _sizes(self) -> list[Any]:
        sizes = self.hidden_layer_sizes
        return list(sizes) if isinstance(sizes, list | tuple | np.ndarray) else [sizes]

    def _set_output(self, rows: Rows) -> tuple[Rows, float]:
        """Set `output_`. Give the rows to fit and the best constant."""
        raise NotImplementedError

    def _train(self, rows: Rows, held: Rows | None, random: np.random.Generator) -> None:
        architecture, (rows, baseline) = self._wire(), self._set_output(rows)
        stalls = self.tol is not None and not self.early_stopping
        schedule = Schedule(
            learning_rate=float(self.learning_rate_init),
            rate_name="learning_rate_init",
            momentum=self.momentum,
            adam=self.solver == "adam",
            decay=self.decay,
            decay_rate=self.decay_rate,
            tol=self.tol or 0.0,
            patience=1 + (self.n_iter_no_change if stalls else self.max_iter),
            max_epochs=self.max_iter,
        )
        penalties = architecture.penalties(self.l2, self._input_units())
        habits = Habits(self.n_networks, self.batch_size, self.shuffle, self.dropout, self.average)
        trainer = Trainer(
            architecture, self.loss, rows, baseline, penalties, schedule, habits, random
        )
        history, losses = [], []

        def enough() -> bool:
            if held is None:
                return False
            history.append(trainer.weights)
            scores = self._in_units(architecture.scores(history[-1], held.features))
            losses.append(mean_loss(self.loss, scores, held))
            idle = len(losses) - 1 - int(np.argmin(losses))
            return self.early_stopping and idle > self.n_iter_no_change

        descend(trainer.epoch, trainer.walker, trainer.at_start, schedule, enough)
        self.weights_, self._history, self.n_iter_ = trainer.weights, history, len(trainer.losses)
        self.validation_loss_ = np.array(losses)
        self.gradient_norms_ = np.array(trainer.gradient_norms)
        with np.errstate(over="ignore"):
            self.loss_curve_ = np.array(trainer.losses) * self.output_[1] ** 2


class MLPClassifier(Perceptron, Classifier):
    """A network whose score is the log-odds of the second class. `Perceptron` has the details."""

    loss = LogLoss()
    stored = (*Perceptron.stored, "classes_")

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class."""
        return self._scores(X)

    def score_scale(self) -> Scale:
        return Scale("log-odds", self.decision_function, logistic)

    def _set_output(self, rows: Rows) -> tuple[Rows, float]:
        self.output_ = np.array([0.0, 1.0])
        events, others = (np.sum(rows.weight * side) for side in (rows.target, 1 - rows.target))
        return rows, float(np.log(events / others))


class MLPRegressor(Perceptron, Regressor):
    """A network that minimises the squared error. `Perceptron` has the details.

    It is fitted to the standardised target, so that neither `l2` nor the rate depends on its unit.
    """

    loss = SquaredLoss()

    def forecast(self, X: Any) -> Floats:
        return self._scores(X)

    def _set_output(self, rows: Rows) -> tuple[Rows, float]:
        self.output_ = np.concatenate(means_and_deviations(rows.target[:, None], rows.weight))
        center, unit = self.output_[0], self.output_[1] or 1.0
        return rows._replace(target=frozen(rows.target / unit - center / unit)), 0.0
