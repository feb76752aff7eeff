"""How a job tells its caller how far it is."""

from collections.abc import Callable

# Called with the stage and the share of it that is done (None if unknown), from any thread.
Progress = Callable[[str, float | None], None]


def silent(stage: str, share: float | None) -> None:
    """Report nothing."""
