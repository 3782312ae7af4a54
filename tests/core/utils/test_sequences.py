"""Indexing a `LazySequence`."""

import numpy as np
import pytest

from antlab.core.utils.sequences import LazySequence


class Squares(LazySequence[int]):
    def __len__(self):
        return 4

    def _create_item(self, index):
        return index**2


@pytest.mark.parametrize("index", [0, -1, np.int64(-4), slice(1, 99), slice(None, None, -2)])
def test_lazy_sequence_indexing_and_slicing_match_list(index):
    assert Squares()[index] == [0, 1, 4, 9][index]


def test_lazy_sequence_iteration_ends_after_last_item():
    assert list(Squares()) == [0, 1, 4, 9]


@pytest.mark.parametrize("index", [4, -5])
def test_lazy_sequence_index_out_of_range_raises_index_error_naming_range(index):
    with pytest.raises(IndexError, match=f"from -4 to 3; got {index}"):
        Squares()[index]
