"""How a job tells its caller how far it is."""

import logging
from collections.abc import Callable

# Called with the stage and the share of it that is done (None if unknown), from any thread.
Progress = Callable[[str, float | None], None]
# Gets a record, at the level INFO, as each kernel starts to compile.
COMPILING = logging.getLogger("creditml.compiling")


def silent(stage: str, share: float | None) -> None:
    """Report nothing."""
