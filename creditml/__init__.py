"""Point-in-time backtests of credit-risk models, with the cut-off chosen in money."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from creditml.errors import CreditmlError
from creditml.version import __version__

if TYPE_CHECKING:
    from creditml.jobs.init import init
    from creditml.jobs.run import run
    from creditml.jobs.validate import validate
    from creditml.scoring.model import load_model

__all__ = ["CreditmlError", "__version__", "init", "load_model", "run", "validate"]

# Loaded on first use, so that `creditml --help` imports neither Numba nor Polars.
_HOMES = {
    "init": "creditml.jobs.init",
    "run": "creditml.jobs.run",
    "validate": "creditml.jobs.validate",
    "load_model": "creditml.scoring.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'creditml' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
