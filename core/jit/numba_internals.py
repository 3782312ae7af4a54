"""Every use of numba's private API, each with its reason.

A new numba release may break any of these, so `pyproject.toml` pins the tested minor version, and
ruff bans `numba.core` in every other file. `test_numba_internals.py` has a test for each.
"""

import pickle
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numba
from filelock import FileLock
from numba.core import cgutils, event, ir, serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.imputils import impl_ret_borrowed
from numba.core.lowering import Lower
from numba.core.runtime import rtsys
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr

COMPILE_ERRORS = (NumbaError, UnsupportedBytecodeError)
"""The exceptions that compiling a user's rules may raise. Neither derives from the other."""


class _FragmentLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM module of a *fragment*: a function that is optimised only as part of its callers.

    By default numba optimises a function and emits its machine code separately, and then again
    within each caller.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """The code generator, or once finalized a stub: no machine code exists to hold globals."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _FragmentCompiler(Compiler):  # type: ignore[misc]
    """A numba pipeline that compiles into a `_FragmentLibrary`."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _FragmentLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


def make_jit_decorator(
    counts_references: bool, callable_from_python: bool = True, **options: Any
) -> Any:
    """Return `numba.njit(**options)`, with two switches that numba does not document.

    Args:
        counts_references: If False, the code cannot allocate arrays, but passes them at no cost.
        callable_from_python: If False, the CPython wrapper is omitted, which saves compile time.
    """
    return numba.njit(
        _nrt=counts_references,
        no_cpython_wrapper=not callable_from_python,
        no_cfunc_wrapper=True,
        **options,
    )


def link_as_fragment(dispatcher: Any) -> Any:
    """Make compiled callers of `dispatcher` link it as a `_FragmentLibrary`, and return it.

    One version serves all literal arguments of a type. The function must not count references, and
    must not be recursive.
    """

    @cache
    def get_fragment() -> Any:
        options = get_jit_options(dispatcher) | {"no_cpython_wrapper": True}
        return numba.jit(pipeline_class=_FragmentCompiler, **options)(dispatcher.py_func)

    dispatcher.get_call_template = lambda arguments, keywords: get_fragment().get_call_template(
        tuple(map(numba.types.unliteral, arguments)), keywords
    )
    dispatcher.get_overload = lambda signature: get_fragment().get_overload(signature)
    return dispatcher


def _ignore_corrupt_entries(cache_file: Any) -> None:
    """Treat an unreadable index, or data with a wrong checksum, as a cache miss.

    numba would raise on a truncated file in every later process, and would run corrupt machine
    code. The checksum covers the key too, because a rebuilt index reuses the data files' names.
    """
    load_index, load, save = cache_file._load_index, cache_file.load, cache_file.save

    def compute_checksum(key: Any, payload: bytes) -> int:
        return zlib.crc32(payload, zlib.crc32(repr(key).encode()))

    def load_valid_index() -> Any:
        with suppress(Exception):  # unpickling corrupt bytes can raise any exception
            return load_index()
        return {}

    def load_valid_entry(key: Any) -> Any:
        with suppress(Exception):
            checksum, payload = load(key)
            if checksum == compute_checksum(key, payload):
                return pickle.loads(payload)
        return None

    def save_with_checksum(key: Any, entry: Any) -> None:
        payload = serialize.dumps(entry)
        save(key, (compute_checksum(key, payload), payload))

    cache_file._load_index = load_valid_index
    cache_file.load = load_valid_entry
    cache_file.save = save_with_checksum


def compile_with_cache(directory: Path, function: Any, **options: Any) -> Any:
    """Return `function` as a numba dispatcher that is cached in `directory`.

    `directory` and the function's name must identify its code, because numba's own hash of a
    closure differs in every process. `options` are those of `make_jit_decorator`.

    This patches four problems of numba's cache:

    - It has one directory for the whole process.
    - It takes no lock, so two processes could store different signatures under one file name.
    - It fails on a full disk, and warns of uncacheable code; both only require compiling again.
    - Before loading any code it imports all its implementations, which takes 0.25 s. Code that
      allocates no arrays needs none of them.
    """
    previous_directory = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(directory)
    try:
        dispatcher = make_jit_decorator(cache=True, **options)(function)
    finally:
        numba.config.CACHE_DIR = previous_directory
    disk_cache = dispatcher._cache
    save = disk_cache.save_overload
    _ignore_corrupt_entries(disk_cache._cache_file)

    def save_with_lock(*entry: Any) -> None:
        lock = FileLock(Path(disk_cache.cache_path, "lock"))
        with suppress(OSError), lock, warnings.catch_warnings(action="ignore"):
            save(*entry)

    def load_without_imports(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with disk_cache._guard_against_spurious_io_errors():
            return disk_cache._load_overload(signature, context)

    disk_cache.save_overload = save_with_lock
    if not options["counts_references"]:
        disk_cache.load_overload = load_without_imports
    disk_cache._index_key = lambda signature, codegen: (signature, codegen.magic_tuple())
    return dispatcher


def disable_disk_cache(dispatcher: Any) -> None:
    """Undo `cache=True`, because numba's cache does not detect that a frozen global changed."""
    dispatcher._cache = NullCache()


class ArrayStore(NamedTuple):
    """A statement that assigns a value of `value_type` to elements of an array of `dtype`."""

    dtype: Any
    value_type: Any


class Statement:
    """A typed statement for which numba is about to emit code."""

    def __init__(self, lowering: Any, instruction: Any) -> None:
        self._lowering = lowering
        self._instruction = instruction
        self._expression: Any = instruction.value if isinstance(instruction, ir.Assign) else None
        self._operation = self._expression.op if isinstance(self._expression, ir.Expr) else ""
        function = lowering.func_ir.func_id
        self.module_name: str = function.modname
        self.location = function.func_name, instruction.loc.filename, instruction.loc.line
        """The function's name, the file name and the line number."""

    def get_called_function(self) -> Any:
        """Return the library function that the statement calls, or None."""
        if self._operation != "call":
            return None
        return getattr(self._lowering.typeof(self._expression.func.name), "typing_key", None)

    def get_store(self) -> ArrayStore | None:
        """Return the types of an array item assignment or `fill` call, or else None."""
        if not (operands := self._get_store_operands()):
            return None
        target_type, value_type = (self._lowering.typeof(operand.name) for operand in operands)
        if self._operation == "call":
            target_type = target_type.this
        if not isinstance(target_type, numba.types.Array | numba.types.NumpyFlatType):
            return None
        return ArrayStore(getattr(target_type, "array_type", target_type).dtype, value_type)

    def emit_store_check(self, check: Callable[[Any], None]) -> None:
        """Emit `check(value)` before the store, if the array is a struct's and so has no owner."""
        lowering = self._lowering
        context, builder = lowering.context, lowering.builder
        target, value = self._get_store_operands()
        array, array_type = lowering.loadvar(target.name), lowering.typeof(target.name)
        if isinstance(array_type, numba.types.NumpyFlatType):
            array = context.make_helper(builder, array_type, array).array
        value_type = lowering.typeof(value.name)
        signature = numba.types.none(numba.types.unliteral(value_type))
        argument = context.cast(builder, lowering.loadvar(value.name), value_type, *signature.args)
        with builder.if_then(cgutils.is_null(builder, builder.extract_value(array, 0))):
            context.compile_internal(builder, check, signature, [argument])

    def _get_store_operands(self) -> tuple[Any, ...]:
        if isinstance(self._instruction, ir.SetItem | ir.StaticSetItem):
            return self._instruction.target, self._instruction.value
        if self.get_called_function() == (numba.types.Array, "fill"):
            return self._expression.func, *self._expression.args  # a bound method is its array
        return ()


@contextmanager
def visit_statements(visit: Callable[[Statement], None]) -> Iterator[None]:
    """Call `visit` before each statement that this thread compiles within the context.

    A custom pipeline would reach only the decorated function, and not the helpers that it calls.
    """

    def lower_visited(lowering: Any, instruction: Any) -> None:
        visit(Statement(lowering, instruction))
        lower_instruction(lowering, instruction)

    with global_compiler_lock:
        lower_instruction = Lower.lower_inst
        Lower.lower_inst = lower_visited
        try:
            yield
        finally:
            Lower.lower_inst = lower_instruction


def find_inference_line(error: Exception) -> int | None:
    """Return the line whose type inference raised `error`, or None if it was raised elsewhere.

    numba omits the location for `array += value` with an integer array and a float value.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    constraints = [
        frame.f_locals["constraint"] for frame in frames if "constraint" in frame.f_locals
    ]
    return constraints[-1].loc.line if constraints else None


def install_compile_listener(callback: Callable[[], object]) -> Any:
    """Return a context manager in which `callback` is called whenever numba starts compiling."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def is_compiled(value: object) -> bool:
    """Return whether `value` is a function decorated with `numba.njit` or `numba.jit`."""
    return isinstance(value, Dispatcher)


def get_jit_options(dispatcher: Any) -> dict[str, Any]:
    """Return the arguments of `numba.jit` that created `dispatcher`, for recreating it."""
    return {"locals": dispatcher.locals, **dispatcher.targetoptions}


def compile_entry_point(dispatcher: Any, signature: tuple[Any, ...]) -> tuple[int, Any]:
    """Compile `dispatcher` for `signature`, and return its code address and its return type.

    The public alternative, `cfunc`, cannot propagate exceptions and takes no arrays.
    """
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return address, compiled.signature.return_type


def emit_call_at(
    context: Any, builder: Any, address: Any, signature: Any, values: list[Any]
) -> Any:
    """Emit a call with `values` to the `address` from `compile_entry_point`, and return its result.

    The call uses numba's calling convention, and propagates exceptions.
    """
    convention = context.call_conv
    prototype = convention.get_function_type(signature.return_type, signature.args)
    function = builder.inttoptr(address, prototype.as_pointer())
    status, result = convention.call_function(
        builder, function, signature.return_type, signature.args, values
    )
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


def pack_array(array: Any) -> list[int]:
    """Return `array` as the 64-bit words of numba's array layout, for embedding in a struct.

        word   0         1        2      3          4      5 ..
               meminfo   parent   size   itemsize   data   shape, then strides

    The first two words are null, so the array has no owner and is not reference-counted.
    """
    return [0, 0, array.size, array.itemsize, array.ctypes.data, *array.shape, *array.strides]


def emit_unowned_array(builder: Any, array: Any) -> Any:
    """Emit `array` with a constant null owner, so that LLVM removes its reference counting.

    Users' rules can then allocate arrays, and still pass the world's arrays at no cost.
    """
    return builder.insert_value(array, array.type.elements[0](None), 0)


def register_attribute_resolver(type_class: type, resolve: Callable[[Any, str], Any]) -> None:
    """Register `resolve(numba_type, name)` to infer all attribute types of `type_class`.

    The public `overload_attribute` needs each name in advance.
    """

    @infer_getattr
    class Attributes(AttributeTemplate):  # type: ignore[misc]
        key = type_class

        def generic_resolve(self, instance: Any, name: str) -> Any:
            return resolve(instance, name)


def emit_cast(context: Any, builder: Any, value: Any, source_type: Any, target_type: Any) -> Any:
    """Emit `value` cast to `target_type`, with the new reference that an intrinsic must return."""
    return impl_ret_borrowed(
        context, builder, target_type, context.cast(builder, value, source_type, target_type)
    )


def emit_int_or_zero(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """Emit `value` as an int64 if it is an integer or a boolean, possibly optional; else emit 0."""
    zero = context.get_constant(numba.int64, 0)
    if isinstance(value_type, numba.types.Optional):
        optional = context.make_helper(builder, value_type, value)
        inner_value = emit_int_or_zero(context, builder, optional.data, value_type.type)
        return builder.select(cgutils.as_bool_bit(builder, optional.valid), inner_value, zero)
    is_integer = isinstance(value_type, numba.types.Integer | numba.types.Boolean)
    return context.cast(builder, value, value_type, numba.int64) if is_integer else zero


def emit_python_call(context: Any, builder: Any, address: Any, argument: Any) -> Any:
    """Emit a call of the Python function at `address`, which takes and returns an int64.

    Exceptions propagate. The public `objmode` recompiles in every process, and a ctypes callback
    would lose exceptions.
    """
    python_api = context.get_python_api(builder)
    gil_state = python_api.gil_ensure()
    boxed = python_api.long_from_longlong(argument)
    result = python_api.call_function_objargs(builder.inttoptr(address, python_api.pyobj), [boxed])
    python_api.decref(boxed)
    with builder.if_then(cgutils.is_null(builder, result), likely=False):
        python_api.gil_release(gil_state)
        context.call_conv.return_exc(builder)
    value = python_api.long_as_longlong(result)
    python_api.decref(result)
    python_api.gil_release(gil_state)
    return value


def emit_stack_variable(builder: Any, value: Any) -> Any:
    """Emit a stack variable set to `value`, and return its pointer.

    It is allocated once per function call, even inside a loop.
    """
    return cgutils.alloca_once_value(builder, value)


def emit_bounds_check(context: Any, builder: Any, index: Any, length: Any) -> None:
    """Emit code that raises `IndexError` unless 0 <= `index` < `length`, if checks are on."""
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, length)
