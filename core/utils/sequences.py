"""A base class for sequences whose items are created on access."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import overload


class LazySequence[Item](Sequence[Item]):
    """Provides negative indices, slices and bounds checks from `__len__` and `_create_item`."""

    @abstractmethod
    def _create_item(self, index: int) -> Item:
        """Return the item at `index`, which is in `range(len(self))`."""

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        indices = range(len(self))
        if isinstance(index, slice):
            return [self._create_item(item_index) for item_index in indices[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"index must be from {-len(self)} to {len(self) - 1}; got {index}.")
        return self._create_item(indices[index])
