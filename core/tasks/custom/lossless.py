"""Checks that reject a value which the integer arrays of a world or a board cannot represent.

numba and NumPy both truncate a float that is assigned to an integer array, without an error.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numba import types

from antlab.core.errors import InputError
from antlab.core.jit.numba_internals import ArrayStore, make_jit_decorator

LOSSY_STORE_MESSAGE = (
    "{location} stores {{:g}} in the {owner}, whose arrays hold integers{limits}. "
    "Convert it with int() or round(), or count in smaller units."
)


class TaskRuleError(InputError):
    """An error in a user's rules. It formats its message itself, because a kernel cannot."""

    def __init__(self, template: str, *values: Any) -> None:
        super().__init__(template.format(*values))

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, (str(self),)


@make_jit_decorator(counts_references=True)  # type: ignore[untyped-decorator]
def raise_rule_error(template: str, first: float, second: float, third: float) -> None:
    """Raise `TaskRuleError`, with the three numbers formatted into `template`.

    It is compiled separately from the rules' kernels, because raising allocates.
    """
    raise TaskRuleError(template, first, second, third)


def format_location(function_name: str, filename: str, line: int) -> str:
    """Return a source location for an error message, such as "act at line 12 of task.py"."""
    return f"{function_name} at line {line} of {Path(filename).name}"


def _create_message_template(location: str, owner: str, dtype: str) -> str:
    """Return the lossy-store message for `location`, with one placeholder for the value.

    `owner` is "world" or "board", and `dtype` names the array's integer type.
    """
    bounds = np.iinfo(dtype)
    return LOSSY_STORE_MESSAGE.format(
        location=location.replace("{", "{{").replace("}", "}}"),
        owner=owner,
        limits=f" (here from {bounds.min} to {bounds.max})" if bounds.bits < 64 else "",
    )


def create_store_check(store: ArrayStore, location: str) -> Any:
    """Return a function that raises if the value of `store` would change when it is stored.

    Return None if the types rule that out. `location` is the source location for the message.
    """
    if not isinstance(store.dtype, types.Integer):
        return None
    low, high = store.dtype.minval, store.dtype.maxval
    element_type = getattr(store.value_type, "dtype", store.value_type)
    if isinstance(element_type, types.IntegerLiteral):
        is_lossless = low <= element_type.literal_value <= high
    elif isinstance(element_type, types.Integer):
        is_lossless = store.dtype.bitwidth == 64 or element_type == store.dtype
    else:
        is_lossless = not isinstance(element_type, types.Float)
    if is_lossless:
        return None
    template = _create_message_template(location, "world", store.dtype.name)

    def check_scalar(value: Any) -> None:
        """Raise `TaskRuleError` unless `value` is an integer in the array's range."""
        if not (low <= value <= high and value == int(value)):
            raise_rule_error(template, float(value), 0, 0)

    if element_type is store.value_type:
        return check_scalar
    check_element = make_jit_decorator(counts_references=True)(check_scalar)

    def check_elements(values: Any) -> None:
        for value in np.asarray(values).flat:
            check_element(value)

    return check_elements


class LosslessArray(np.ndarray[Any, Any]):
    """An integer array for `make_board` that rejects an assignment which would change the value."""

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(value) is not int:  # NumPy checks the range of a Python int
            self._check_value(value)
        super().__setitem__(index, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Return the results of arithmetic as plain arrays and scalars."""
        return array[()] if return_scalar else array

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self._check_value(value)
        super().fill(value)

    @property
    def flat(self) -> Any:
        """A one-dimensional view, because assignments to NumPy's iterator cannot be checked."""
        return self.reshape(-1) if self.flags.c_contiguous else super().flat

    @flat.setter
    def flat(self, value: Any) -> None:
        self._check_value(value)
        np.asarray(self).flat = value

    def _check_value(self, value: Any) -> None:
        """Raise `TaskRuleError`, with the user's line, if casting `value` to `dtype` changes it."""
        values = np.asarray(value)
        if self.dtype.kind not in "iu" or np.can_cast(values.dtype, self.dtype):
            return
        with np.errstate(invalid="ignore"):
            is_changed = values.astype(self.dtype) != values
        if values.dtype.kind in "iuf" and is_changed.any():
            caller = sys._getframe(2)
            code = caller.f_code
            location = format_location(code.co_name, code.co_filename, caller.f_lineno)
            template = _create_message_template(location, "board", self.dtype.name)
            raise TaskRuleError(template, values[is_changed][0])
