"""The network in a scenario."""

from creditml.models.kind import Kind, Parameters, Size
from creditml.models.network.estimators import MLPClassifier, MLPRegressor

_SMALL, _LARGE = 8_000, 25_000  # Rows.
_MOST_INPUTS = 600  # A wide table gets fewer pieces a column.


def _suited_settings(size: Size, given: Parameters) -> Parameters:
    """One wide layer beside a linear path, on pieces of the ranks, stopped early.

    A penalty of k / rows is a normal prior on each weight with variance 1 / (2k). An epoch of a
    small book is cheap and short, so it gets more of them, more patience and more units.
    """
    small, large = size.rows < _SMALL, size.rows >= _LARGE
    gentle = 2 if size.events == size.rows else 1  # A continuous target is often nearly all noise.
    settings: Parameters = {
        "hidden_layer_sizes": [128 if small else 64],
        "n_pieces": min(max(_MOST_INPUTS // size.columns, 2), 10),
        "direct": True,
        "dropout": 0.2,
        "average": True,
        "l2": float(f"{gentle**2 * (2.5 if small else 5) / size.rows:.2g}"),
        "learning_rate_init": 0.002 / gentle,
        "batch_size": 64 if small else 256 if large else 128,
        "n_iter_no_change": 10 if small else 4,
        "tol": None,  # So that the refit runs all the epochs that were chosen.
    }
    if "max_iter" not in given and given.get("early_stopping", True):
        settings |= {"early_stopping": True, "max_iter": 150 if small else 60}
    return settings


KIND = Kind(
    {"binary": MLPClassifier, "continuous": MLPRegressor},
    transform="rank",
    settings=_suited_settings,
)
