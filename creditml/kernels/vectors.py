"""Several floats as one value in a kernel: the type, and the operations that every width has."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from creditml.kernels.intrinsics import address_of, call_external, operation

_ARITHMETIC = {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}


class Vector(types.Type):  # type: ignore[misc]
    """`count` floats of 32 or 64 `bits`. An array index counts elements, whatever the shape."""

    def __init__(self, count: int, bits: int) -> None:
        super().__init__(f"v{count}f{bits}")  # As in the names of LLVM's functions.
        self.count, self.bits, self.element = count, bits, types.Float(f"float{bits}")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.bits == 32 else ir.DoubleType(), self.count)

    def built_in(self, name: str, returns: Any = None) -> Any:
        return lambda context, builder, signature, arguments: call_external(
            builder, f"llvm.{name}.{self.name}", returns or self.llvm, list(arguments)
        )

    def read(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """The vector at the array and the index that the `arguments` start with."""
        address = address_of(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, self.llvm.as_pointer()), align=self.bits // 8)


def _define(symbol: Any, instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, Vector) and left == right else None

    type_callable(symbol)(lambda _: result_type)
    lower_builtin(symbol, Vector, Vector)(
        lambda context, builder, signature, pair: getattr(builder, instruction)(*pair)
    )


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))
for _symbol, _instruction in _ARITHMETIC.items():
    _define(_symbol, _instruction)


def pick(builder: Any, left: Any, right: Any, *places: int) -> Any:
    """The values at `places` among those of `left` and then `right`."""
    chosen = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(left, right, chosen)


def basic_operations(kind: Vector) -> tuple[Any, ...]:
    """load, store, every, multiply_add and total. Arrays must be contiguous."""

    @operation
    def load(_: Any, array: Any, flat_index: Any) -> Any:
        return kind(array, types.int64), kind.read

    @operation
    def store(_: Any, array: Any, flat_index: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = address_of(context, builder, signature, arguments)
            pointer = builder.bitcast(address, kind.llvm.as_pointer())
            builder.store(arguments[2], pointer, align=kind.bits // 8)

        return types.void(array, types.int64, kind), generate

    @operation
    def every(_: Any, value: Any) -> Any:
        """The value in every place."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = builder.insert_element(kind.llvm(None), arguments[0], ir.IntType(32)(0))
            return pick(builder, first, first, *[0] * kind.count)

        return kind(kind.element), generate

    @operation
    def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
        return kind(kind, kind, kind), kind.built_in("fmuladd")

    @operation
    def total(_: Any, vector: Any) -> Any:
        """The sum, with each half added to the other in turn."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (sums,) = arguments
            while half := sums.type.count // 2:
                low, high = (pick(builder, sums, sums, *range(at, at + half)) for at in (0, half))
                sums = builder.fadd(low, high)
            return builder.extract_element(sums, ir.IntType(32)(0))

        return kind.element(kind), generate

    return load, store, every, multiply_add, total
