"""Each use of numba's private API still has its intended effect."""

import pickle

import numba
import numpy as np
import pytest
from numba import types

from antlab.core.jit import numba_internals as internals
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import llvm_intrinsic
from antlab.core.jit.random import draw_uint32, make_key, open_stream
from antlab.core.jit.structs import KernelSignature, Struct, call_kernel
from tests.helpers import run_python


class GridStruct(Struct):
    grid: np.ndarray
    number: int


def sum_zeros():
    return np.zeros(3).sum()


def test_jit_function_that_allocates_array_compiles_only_with_reference_counting():
    assert internals.make_jit_decorator(counts_references=True)(sum_zeros)() == 0
    with pytest.raises(internals.COMPILE_ERRORS):
        internals.make_jit_decorator(counts_references=False)(sum_zeros)()


def test_jit_emits_only_wrappers_that_callers_need():
    """There is never a C callback wrapper, and a Python wrapper only if `callable_from_python`."""

    # The IR contains this test's name, so that must not contain the strings searched for.
    def get_llvm_ir(**options):
        compiled = internals.make_jit_decorator(counts_references=False, **options)(lambda: 1)
        compiled.compile(())
        return compiled.inspect_llvm(())

    assert "cpython" in get_llvm_ir()
    assert "cfunc" not in get_llvm_ir()
    assert "cpython" not in get_llvm_ir(callable_from_python=False)


def test_fragment_is_compiled_once_without_standalone_machine_code():
    """A fragment is a callee that exists only as LLVM IR linked into its callers."""
    halve = internals.link_as_fragment(kernel(lambda value: value // 2))
    caller, compiled = kernel(lambda value: halve(value) + halve(8) + halve(10)), []
    with internals.event.install_recorder("numba:compile") as recorder:
        assert caller(2) == 10
    for _, event in recorder.buffer:
        if event.is_start and event.data["dispatcher"] is not caller:
            compiled += event.data["dispatcher"].overloads.values()
    (fragment,) = compiled
    assert not fragment.library.get_pointer_to_function(fragment.fndesc.llvm_func_name)
    assert (halve.signatures, halve(6)) == ([], 3)


def test_jit_compiled_user_kernel_can_be_recursive():
    @kernel
    def sum_up_to(count):
        return count + sum_up_to(count - 1) if count else 0

    assert kernel(lambda: sum_up_to(4))() == 10


def test_loading_cached_kernel_does_not_import_whole_numba_compiler():
    source = (
        "import sys; from antlab.core.jit.random import make_key;"
        "print(make_key(1, 2), 'numba.np.linalg' in sys.modules)"
    )
    key = make_key(1, 2)
    assert run_python(source).split() == [str(key), "False"]


def test_python_call_from_kernel_returns_result_and_propagates_exception():
    @llvm_intrinsic
    def call_python(typing, address, value):
        def emit(context, builder, signature, values):
            return internals.emit_python_call(context, builder, *values)

        return types.int64(types.int64, types.int64), emit

    def divide(value):
        return (1 << 62) // value

    caller = kernel(lambda address, value: call_python(address, value))
    assert caller(id(divide), -2) == -(1 << 61)
    with pytest.raises(ZeroDivisionError):
        caller(id(divide), 0)


def test_emit_int_or_zero_converts_none_to_zero_and_keeps_integers():
    @llvm_intrinsic
    def convert_or_zero(typing, value):
        def emit(context, builder, signature, values):
            return internals.emit_int_or_zero(context, builder, values[0], value)

        return types.int64(value), emit

    get_optional = numba.njit(lambda value: value if value > 1 else None)
    convert_all = kernel(
        lambda: (
            convert_or_zero(get_optional(5)),
            convert_or_zero(get_optional(1)),
            convert_or_zero(None),
            convert_or_zero(True),
        )
    )
    assert convert_all() == (5, 0, 0, 1)


def test_compile_callback_fires_on_compilation_but_not_on_later_calls():
    compiled, notifications = numba.njit(lambda: 1), []
    for _ in range(2):
        with internals.install_compile_listener(lambda: notifications.append(True)):
            compiled()
    assert notifications == [True]


def test_is_compiled_is_true_for_numba_dispatcher_and_false_for_function():
    compiled = numba.njit(fastmath=True, locals={"half": types.float32})(sum_zeros)
    assert (internals.is_compiled(compiled), internals.is_compiled(sum_zeros)) == (True, False)


def test_numba_jit_options_survive_pickling_and_recompilation():
    compiled = numba.njit(fastmath=True, locals={"half": types.float32})(sum_zeros)
    recompiled = numba.jit(**pickle.loads(pickle.dumps(internals.get_jit_options(compiled))))(
        sum_zeros
    )
    assert internals.get_jit_options(recompiled) == internals.get_jit_options(compiled)
    assert internals.get_jit_options(recompiled)["fastmath"]


def test_import_statement_in_jit_function_raises_compile_error():
    def import_module():
        import os  # noqa: F401

    with pytest.raises(internals.COMPILE_ERRORS):
        numba.njit(import_module)()


def test_kernel_called_by_address_returns_result_and_propagates_exception():
    @kernel
    def halve(struct, value):
        if value % 2:
            raise ValueError("odd")
        return value // struct.number

    call_bound = kernel(lambda bound, value: call_kernel(bound, value))
    bound = KernelSignature(types.int64, types.int64).bind(halve, GridStruct(np.zeros(1), 2))
    assert call_bound(bound, 8) == 4
    with pytest.raises(ValueError, match="odd"):
        call_bound(bound, 7)


def test_struct_members_have_correct_values_and_array_layout_in_kernel():
    grid = np.arange(6, dtype=np.int16).reshape(2, 3)
    read_members = kernel(
        lambda struct: (
            struct.grid.shape,
            struct.grid.strides,
            struct.grid.size,
            struct.grid[1, 2],
            struct.number,
        )
    )
    assert read_members(GridStruct(grid, 7)) == ((2, 3), (6, 2), 6, 5, 7)


def test_unknown_struct_member_raises_compile_error():
    grid = np.arange(6, dtype=np.int16).reshape(2, 3)
    with pytest.raises(internals.COMPILE_ERRORS, match="missing"):
        kernel(lambda struct: struct.missing)(GridStruct(grid, 7))


def test_struct_member_arrays_are_not_reference_counted_in_jit_code():
    @internals.make_jit_decorator(counts_references=True)
    def read_cell(struct, use_first_row):
        row = struct.grid[0] if use_first_row else struct.grid[1]
        if row[0] < 0:
            raise ValueError
        return row[1]

    assert read_cell(GridStruct(np.eye(2), 0), False) == 1
    assert (
        "call void @NRT_decref"
        not in read_cell.inspect_llvm(read_cell.signatures[0]).partition("cpython")[0]
    )


def test_emit_cast_keeps_reference_so_later_allocation_does_not_overwrite_array():
    @llvm_intrinsic
    def cast_to_same_type(typing, array):
        def emit(context, builder, signature, values):
            return internals.emit_cast(context, builder, values[0], array, array)

        return array(array), emit

    @numba.njit
    def cast_and_allocate():
        cast_array = cast_to_same_type(np.full(4, 1.0))
        return cast_array, np.full(4, 2.0)

    assert [array.sum() for array in cast_and_allocate()] == [4, 8]


def test_opening_random_stream_in_long_jit_loop_does_not_overflow_stack():
    draw_first = inline(lambda key: draw_uint32(open_stream(key)))

    @kernel
    def count_odd_draws(count):
        odd_count = 0
        for key in range(count):
            odd_count += draw_first(key) & 1
        return odd_count

    assert count_odd_draws(10_000_000) == pytest.approx(5_000_000, rel=0.01)


@pytest.mark.parametrize("bounds_check", [0, 1])
def test_emit_bounds_check_raises_index_error_only_with_numba_boundscheck_set(
    monkeypatch, bounds_check
):
    @llvm_intrinsic
    def check_index(typing, index):
        def emit(context, builder, signature, values):
            internals.emit_bounds_check(context, builder, values[0], values[0].type(3))

        return types.void(types.int64), emit

    monkeypatch.setenv("NUMBA_BOUNDSCHECK", str(bounds_check))
    checked_kernel, rejected_indices = kernel(lambda index: check_index(index)), []
    for index in (2, 3):
        try:
            checked_kernel(index)
        except IndexError:
            rejected_indices.append(index)
    monkeypatch.undo()
    numba.config.reload_config()
    assert rejected_indices == [3] * bounds_check


def test_numba_statement_visitor_reports_array_stores_only_inside_its_context():
    def assign(array):
        array[0] = 0.5

    statements = []
    with internals.visit_statements(
        lambda statement: statements.append((statement.location, statement.get_store()))
    ):
        numba.njit(assign)(np.zeros(1, np.uint8))
    numba.njit(assign)(np.zeros(1, np.int32))
    location = "assign", __file__, assign.__code__.co_firstlineno + 1
    assert [entry for entry in statements if entry[1]] == [(location, (types.uint8, types.float64))]
