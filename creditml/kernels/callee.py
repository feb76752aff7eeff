"""A kernel as other kernels call it: LLVM text that becomes machine code only inside its caller.

Numba would wrap, optimise and assemble each function together with all that it calls, so code five
calls deep would be compiled five times. That nearly doubles the wait of a first run.
"""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


def as_callee(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """A dispatcher that kernels can call, and Python cannot."""
    options = {**options, "no_cpython_wrapper": True}
    return CPUDispatcher(function, targetoptions=options, pipeline_class=_CalleeCompiler)


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Unassembled(JITCodeLibrary):  # type: ignore[misc]
    # Only machine code has a place for the address of its Python environment.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0
