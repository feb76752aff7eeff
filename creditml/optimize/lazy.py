"""An attribute that is worked out when it is first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Lazy(Generic[Value]):
    """`functools.cached_property` without its lock.

    Before Python 3.12 all instances share that lock, so fits on different threads would queue.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
