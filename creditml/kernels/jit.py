"""The one decorator that compiles kernels, and the policy for caching them."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

from creditml.kernels.callee import as_callee
from creditml.progress import COMPILING

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, inline: bool = False, reorder: bool = False) -> Callable[[Function], Function]:
    """Compile a serial function that releases the GIL and allocates nothing.

    `inline` is for small helpers inside loops that must vectorise. `reorder` lets the compiler
    regroup a floating-point sum, so that it vectorises. The result then depends on the length of
    the loop, so use it only over blocks that the thread count and the batch do not change.
    """
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        # Never the full fastmath set, which makes every NaN test false.
        "fastmath": {"contract", "reassoc"} if reorder else False,
        "forceinline": inline,
        "no_cfunc_wrapper": True,
        # Reference counts are atomic, so threads that share an array would queue on them.
        "_nrt": False,
    }

    def compile_lazily(function: Function) -> Function:
        return cast(Function, _Kernel(function, targetoptions=options, pipeline_class=_Announced))

    return compile_lazily


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it. It touches the cache at its first call, and not on import."""

    @cached_property
    def _numba_type_(self) -> Any:
        """What Numba sees when another kernel names this one."""
        self._callee = as_callee(self.py_func, self.targetoptions)
        return self._callee._numba_type_

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, signature: Any) -> Any:
        if not self.overloads and (folder := cache_folder()):
            shared_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                self._cache = _ForgivingCache(self.py_func)
            finally:
                numba.config.CACHE_DIR = shared_setting
        return super().compile(signature)


class _Announced(Compiler):  # type: ignore[misc]
    """Runs only for a kernel that is not in the cache."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        COMPILING.info("Compiling %s", function.__qualname__)
        return super().compile_extra(function)


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A damaged cache file or a full disk costs a compilation, never the job."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first imports the whole compiler, which cached code does not need.
            compiled = self._load_overload(signature, context)
        except Exception:  # Unpickling a cut file can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None
        # The cache has no lock, so two processes can file different signatures under one name.
        asked = normalize_signature(signature)[0]
        return compiled if compiled and compiled.signature.args == tuple(asked) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index, which a full disk leaves damaged.
            super().save_overload(signature, compiled)


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None when there is no private, writable place.

    The name is a hash of all kernel sources, since Numba misses an edit to a callee in another
    file. Cache files are pickles, so a folder that other users can write is never used.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    try:
        home = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(home, "creditml", hashlib.sha256(sources).hexdigest()[:16])
        for path in (folder.parent, folder):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not _is_private(path):
                return None
    except (OSError, RuntimeError):  # RuntimeError: the user has no home folder.
        return None
    return folder if os.access(folder, os.W_OK) else None


def _is_private(path: Path) -> bool:
    status = path.stat()
    return os.name != "posix" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)
