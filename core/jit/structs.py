"""Records that kernels take by pointer, and kernels that are bound to such a record.

A `Struct` is a frozen dataclass of numbers, arrays and other structs. A `BoundKernel` hides the
type of its struct behind a `KernelSignature`. One cached episode loop can thus call any controller,
and one thread loop any job, without being compiled for each.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

from antlab.core.jit.intrinsics import LLVM_INDEX, LLVM_WORD
from antlab.core.jit.numba_internals import (
    compile_entry_point,
    emit_call_at,
    emit_unowned_array,
    pack_array,
    register_attribute_resolver,
)

UNCOPYABLE_MESSAGE = (
    "A {} holds raw addresses, so it cannot be copied or pickled. Give the object that contains it "
    "a __reduce__ that creates a new one."
)


class StructType(types.Type):  # type: ignore[misc]
    """The numba type of a pointer to a `Struct` whose `members` are (name, numba type) pairs."""

    def __init__(self, name: str, members: tuple[tuple[str, Any], ...]) -> None:
        self.members = dict(members)
        super().__init__(
            f"{name}({', '.join(f'{key}: {member_type}' for key, member_type in members)})"
        )

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """The type's name in symbols: the class name without the members, to keep symbols short."""
        return self.name.partition("(")[0], ()


class BoundKernelType(types.Type):  # type: ignore[misc]
    """The numba type of a `BoundKernel` with the given return and argument types."""

    def __init__(self, return_type: Any, argument_types: tuple[Any, ...]) -> None:
        self.return_type = return_type
        self.argument_types = argument_types
        super().__init__(f"Bound({', '.join(map(str, argument_types))}) -> {return_type}")


_get_struct_type = cache(StructType)


@dataclass_transform(frozen_default=True, eq_default=False)
class Struct:
    """The base of frozen dataclasses that kernels take by pointer. Subclass it and list the fields.

    Arrays must be C-contiguous, and their contents may change. If there are fields `name` and
    `name_accessed`, a kernel that accesses the first sets element 0 of the second, an int64 array,
    to 1.

    The fields are packed in order, as 64-bit words:

        int or float            | value   |
        struct or bound kernel  | address |
        array                   | 0 | 0 | size | itemsize | data | shape ... | strides ... |
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __post_init__(self) -> None:
        members = []
        words = []
        for field in fields(self):  # type: ignore[arg-type]
            field_type, packed = _pack_field(field.name, getattr(self, field.name))
            members.append((field.name, field_type))
            words += packed
        memory = np.array(words, np.int64)
        name = f"{type(self).__module__}.{type(self).__qualname__}"
        struct_type = _get_struct_type(name, tuple(members))
        vars(self).update(_memory=memory, _address=memory.ctypes.data, _numba_type_=struct_type)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(UNCOPYABLE_MESSAGE.format(type(self).__name__))


class ReadOnlyArray(np.ndarray[Any, Any]):
    """An array field that kernels cannot assign to."""


@cache
def _get_array_type(dtype: np.dtype[Any], ndim: int, is_read_only: bool) -> Any:
    return types.Array(numba.from_dtype(dtype), ndim, "C", readonly=is_read_only)


def _pack_field(name: str, value: Any) -> tuple[Any, list[int]]:
    """Return the numba type of `value`, the field `name`, and its words in numba's layout."""
    if isinstance(value, Struct | BoundKernel):
        return vars(value)["_numba_type_"], [vars(value)["_address"]]
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError(
                f"The struct field {name} must be a C-contiguous array; got shape {value.shape} "
                f"with strides {value.strides}."
            )
        is_read_only = isinstance(value, ReadOnlyArray)
        return _get_array_type(value.dtype, value.ndim, is_read_only), pack_array(value)
    if isinstance(value, float):
        return types.float64, list(struct.unpack("q", struct.pack("d", value)))
    return types.int64, [int(value)]


class BoundKernel:
    """A kernel with its first argument, a struct, bound. Kernels run it with `call_kernel`.

    Compiled code sees it as a pointer to two 64-bit words:

        | address of the machine code | address of the struct |
    """

    def __init__(self, kernel_type: BoundKernelType, function: Any, state: Struct) -> None:
        code_address, return_type = compile_entry_point(
            function, (numba.typeof(state), *kernel_type.argument_types)
        )
        if return_type != kernel_type.return_type:
            raise TypeError(
                f"{function.__name__} must return {kernel_type.return_type}; got {return_type}."
            )
        self.state = state
        self._function = function
        self._memory = np.array([code_address, vars(state)["_address"]], np.int64)
        self._address = self._memory.ctypes.data
        self._numba_type_ = kernel_type

    @property
    def address(self) -> int:
        """The address of the two words that represent this object in compiled code."""
        return self._address

    def __call__(self, *arguments: object) -> Any:
        """Run the kernel from Python."""
        return self._function(self.state, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(UNCOPYABLE_MESSAGE.format(type(self).__name__))


class KernelSignature:
    """The return and argument types that interchangeable kernels share, excluding their struct."""

    def __init__(self, return_type: Any, *argument_types: Any) -> None:
        self.numba_type = BoundKernelType(return_type, argument_types)

    def bind(self, function: Callable[..., Any], state: Struct) -> BoundKernel:
        """Compile the kernel `function` for this signature, and return it bound to `state`."""
        return BoundKernel(self.numba_type, function, state)


@register_model(StructType)
@register_model(BoundKernelType)
class _PointerModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, LLVM_WORD.as_pointer())


@unbox(StructType)  # type: ignore[untyped-decorator]
@unbox(BoundKernelType)  # type: ignore[untyped-decorator]
def _unbox_pointer(numba_type: Any, value: Any, unboxing: Any) -> Any:
    """Emit the conversion of a Python `Struct` or `BoundKernel` to its pointer."""
    address = unboxing.pyapi.object_getattr_string(value, "_address")
    pointer = unboxing.builder.bitcast(
        unboxing.pyapi.long_as_voidptr(address), LLVM_WORD.as_pointer()
    )
    unboxing.pyapi.decref(address)
    return NativeValue(pointer)


register_attribute_resolver(StructType, lambda struct_type, name: struct_type.members.get(name))


def _emit_element_pointer(builder: Any, pointer: Any, index: int) -> Any:
    """Emit a pointer to element `index` of the LLVM aggregate at `pointer`."""
    return builder.gep(pointer, [LLVM_INDEX(0), LLVM_INDEX(index)], inbounds=True)


def _emit_invariant_load(builder: Any, pointer: Any, llvm_type: Any) -> Any:
    """Emit a load from `pointer`, marked as invariant so that LLVM may hoist it past stores."""
    if isinstance(llvm_type, ir.Aggregate):
        value = llvm_type(ir.Undefined)
        for index, element in enumerate(llvm_type.elements):
            element_pointer = _emit_element_pointer(builder, pointer, index)
            value = builder.insert_value(
                value, _emit_invariant_load(builder, element_pointer, element), index
            )
        return value
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _emit_member_load(
    context: Any, builder: Any, struct_type: StructType, pointer: Any, name: str
) -> Any:
    """Emit a load of the field `name` of the struct at `pointer`."""
    layout = ir.LiteralStructType(
        [context.get_value_type(member) for member in struct_type.members.values()]
    )
    index = list(struct_type.members).index(name)
    field = _emit_element_pointer(builder, builder.bitcast(pointer, layout.as_pointer()), index)
    value = _emit_invariant_load(builder, field, layout.elements[index])
    return (
        emit_unowned_array(builder, value)
        if isinstance(struct_type.members[name], types.Array)
        else value
    )


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _lower_member_access(
    context: Any, builder: Any, struct_type: StructType, pointer: Any, name: str
) -> Any:
    """Emit an access to the field `name`, setting its `_accessed` flag if the struct has one."""
    if flag_type := struct_type.members.get(f"{name}_accessed"):
        flag = _emit_member_load(context, builder, struct_type, pointer, f"{name}_accessed")
        builder.store(LLVM_WORD(1), context.make_array(flag_type)(context, builder, flag).data)
    return _emit_member_load(context, builder, struct_type, pointer, name)


def emit_call(
    context: Any, builder: Any, kernel_type: BoundKernelType, bound: Any, values: list[Any]
) -> Any:
    """Emit a call of the bound kernel at the pointer `bound`, propagating any exception."""
    code_address, state = (
        builder.load(builder.gep(bound, [LLVM_WORD(index)])) for index in range(2)
    )
    values = [builder.inttoptr(state, LLVM_WORD.as_pointer()), *values]
    return emit_call_at(
        context,
        builder,
        code_address,
        kernel_type.return_type(kernel_type, *kernel_type.argument_types),
        values,
    )


def _define_call_kernel(typing_context: Any, bound: Any, *argument_types: Any) -> Any:
    """Return the signature and the emitter of the `call_kernel` intrinsic."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = (
            builder.extract_value(values[1], index) for index in range(len(argument_types))
        )
        triples = zip(arguments, argument_types, bound.argument_types, strict=True)
        cast_arguments = [context.cast(builder, *triple) for triple in triples]
        return emit_call(context, builder, bound, values[0], cast_arguments)

    return bound.return_type(bound, types.StarArgTuple.from_types(argument_types)), emit


call_kernel: Callable[..., Any] = intrinsic(_define_call_kernel)
"""In a kernel, `call_kernel(bound, *arguments)` runs a `BoundKernel` and returns its result."""
