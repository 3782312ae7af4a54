"""Integer operations that numba lacks or compiles poorly, emitted directly as LLVM instructions.

Only kernels can call an intrinsic, and they omit its first parameter, `typing_context`.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LLVM_WORD = ir.IntType(64)
LLVM_INDEX = ir.IntType(32)
"""The type of the index of a struct's field or of a vector's lane."""


def llvm_intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate `typer`, which returns a signature and an LLVM emitter, as a numba intrinsic."""
    return intrinsic(typer)


@llvm_intrinsic
def add_wrapping(typing_context: Any, left: Any, right: Any) -> Any:
    """Return `left + right` for vectors or integers, wrapping on overflow.

    With the `+` operator, numba lets LLVM assume that a signed sum never overflows.
    """
    return left(left, left), lambda context, builder, signature, values: builder.add(*values)


@llvm_intrinsic
def multiply_wrapping(typing_context: Any, left: Any, right: Any) -> Any:
    """Return `left * right` for vectors or integers, wrapping on overflow; see `add_wrapping`."""
    return left(left, left), lambda context, builder, signature, values: builder.mul(*values)


@llvm_intrinsic
def count_bits(typing_context: Any, mask: Any) -> Any:
    """Return the number of set bits in `mask`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), emit


@llvm_intrinsic
def find_lowest_bit(typing_context: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit in `mask`, which must be nonzero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(True))

    return types.int64(types.int64), emit


@llvm_intrinsic
def clear_lowest_bit(typing_context: Any, mask: Any) -> Any:
    """Return `mask & (mask - 1)`, without that expression's signed overflow at bit 63."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.and_(values[0], builder.sub(values[0], LLVM_WORD(1)))

    return types.int64(types.int64), emit


@llvm_intrinsic
def select_branchless(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true if condition else if_false` without a branch, to avoid mispredictions."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        selected = builder.select(*values)
        selected.set_metadata("unpredictable", builder.module.add_metadata([]))
        return selected

    return types.int64(types.boolean, types.int64, types.int64), emit


@llvm_intrinsic
def to_unsigned(typing_context: Any, value: Any) -> Any:
    """Return the non-negative index `value` as uint64, which skips numba's wraparound check."""
    return types.uint64(types.int64), lambda context, builder, signature, values: values[0]
