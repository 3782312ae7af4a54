"""SIMD operations on vectors of small integers.

These are LLVM's portable vectors, so they compile to AVX-512, AVX2 or NEON as the CPU allows. A
vector has 64 lanes; a *chunk* is a vector of 16 byte lanes. A comparison returns a mask,
which is an int64:

    bit   63        ..   1        0
          lane 63   ..   lane 1   lane 0

Only kernels can call the intrinsics, and they omit the first parameter, `typing_context`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from antlab.core.jit.intrinsics import LLVM_INDEX, LLVM_WORD, llvm_intrinsic
from antlab.core.jit.numba_internals import emit_bounds_check

LANE_COUNT = 64
CHUNK_LANE_COUNT = 16
LLVM_MASK = ir.IntType(LANE_COUNT)


def count_blocks(count: int) -> int:
    """Return the number of `LANE_COUNT`-lane vectors that are needed to hold `count` items."""
    return -(-count // LANE_COUNT)


class LanesType(types.Type):  # type: ignore[misc]
    """The numba type of a vector of `count` integers of the numba type `element`."""

    def __init__(self, element: Any, count: int = LANE_COUNT) -> None:
        self.element_type = element
        self.llvm_type = ir.VectorType(ir.IntType(element.bitwidth), count)
        super().__init__(f"Lanes({element}, {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: LanesType) -> None:
        super().__init__(manager, lanes_type, lanes_type.llvm_type)


def _emit_intrinsic_call(builder: Any, name: str, return_type: Any, *values: Any) -> Any:
    """Emit a call of the LLVM intrinsic `name` with `values`."""
    prototype = ir.FunctionType(return_type, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, fnty=prototype), values)


def _emit_lanes_pointer(
    context: Any, builder: Any, signature: Any, values: Any, lanes_type: LanesType
) -> Any:
    """Emit a pointer to a vector in the array `values[0]`, at the flat index `values[1]`."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    for index in (values[1], builder.add(values[1], LLVM_WORD(lanes_type.llvm_type.count - 1))):
        emit_bounds_check(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [values[1]]), lanes_type.llvm_type.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = _emit_lanes_pointer(context, builder, signature, values, signature.return_type)
    return builder.load(pointer, align=1)


@llvm_intrinsic
def load_lanes(typing_context: Any, array: Any, start: Any) -> Any:
    """Return the 64 elements of the contiguous `array` from flat index `start`, as a vector."""
    return LanesType(array.dtype)(array, types.int64), _emit_load


@llvm_intrinsic
def load_chunk(typing_context: Any, array: Any, start: Any) -> Any:
    """Return the 16 elements of the contiguous `array` from flat index `start`, as a chunk."""
    return LanesType(array.dtype, CHUNK_LANE_COUNT)(array, types.int64), _emit_load


@llvm_intrinsic
def store_lanes(typing_context: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write the vector `lanes` into the contiguous `array`, from flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _emit_lanes_pointer(context, builder, signature, values, lanes_type), align=1
        )

    lanes_type = LanesType(array.dtype, lanes.llvm_type.count)
    return types.void(array, types.int64, lanes_type), emit


@llvm_intrinsic
def broadcast_lanes(typing_context: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane. The lanes have the type of `value`."""
    lanes_type = LanesType(value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.insert_element(
            lanes_type.llvm_type(ir.Undefined), values[0], LLVM_INDEX(0)
        )
        return builder.shuffle_vector(vector, vector, ir.VectorType(LLVM_INDEX, LANE_COUNT)(None))

    return lanes_type(value), emit


@llvm_intrinsic
def bitwise_and(typing_context: Any, left: Any, right: Any) -> Any:
    """Return `left & right` for each lane."""
    return left(left, left), lambda context, builder, signature, values: builder.and_(*values)


@llvm_intrinsic
def bitwise_xor(typing_context: Any, left: Any, right: Any) -> Any:
    """Return `left ^ right` for each lane."""
    return left(left, left), lambda context, builder, signature, values: builder.xor(*values)


@llvm_intrinsic
def shuffle_chunk(typing_context: Any, chunk: Any, indices: Any) -> Any:
    """Return `chunk[indices]`, in one instruction. `indices` is a chunk of values below 16."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = chunk.llvm_type(ir.Undefined)
        for lane in map(LLVM_INDEX, range(CHUNK_LANE_COUNT)):
            index = builder.extract_element(values[1], lane)
            result = builder.insert_element(result, builder.extract_element(values[0], index), lane)
        return result

    return chunk(chunk, chunk), emit


def _emit_comparison(builder: Any, lanes_type: LanesType, relation: str, values: Any) -> Any:
    """Emit the lane-wise comparison `relation` of two `values`, signed if their type is."""
    compare = builder.icmp_signed if lanes_type.element_type.signed else builder.icmp_unsigned
    return compare(relation, *values)


@llvm_intrinsic
def select_maximum(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the lane-wise maximum of the vectors `left` and `right`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(_emit_comparison(builder, left, ">", values), *values)

    return left(left, left), emit


@llvm_intrinsic
def compare_less_equal(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the mask of the lanes in which `left <= right`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(_emit_comparison(builder, left, "<=", values), LLVM_MASK)

    return types.int64(left, left), emit


@llvm_intrinsic
def compare_equal(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the mask of the lanes in which `left == right`, for vectors or chunks."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(
            _emit_comparison(builder, left, "==", values), ir.IntType(left.llvm_type.count)
        )
        return builder.zext(bits, LLVM_MASK)

    return types.int64(left, left), emit


@llvm_intrinsic
def mask_lanes(typing_context: Any, lanes: Any, mask: Any) -> Any:
    """Return `lanes` with 0 in every lane whose bit in `mask` is clear."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.bitcast(values[1], ir.VectorType(ir.IntType(1), LANE_COUNT))
        return builder.select(flags, values[0], lanes.llvm_type(None))

    return lanes(lanes, types.int64), emit


@llvm_intrinsic
def reduce_maximum(typing_context: Any, lanes: Any) -> Any:
    """Return the largest of the 64 unsigned `lanes`, as a scalar of their type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.umax.v64i{lanes.element_type.bitwidth}"
        return _emit_intrinsic_call(builder, name, lanes.llvm_type.element, values[0])

    return lanes.element_type(lanes), emit
