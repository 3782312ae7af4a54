"""Small least-recently-used caches, for the cases that `functools.lru_cache` does not cover.

Those are unhashable keys (a `Controller`, a `Board`), a key that is not the function's arguments,
values that must be closed or discarded, and values that threads must not share.
"""

import threading
from collections.abc import Callable


class LruCache[Key, Value]:
    """A thread-safe cache that evicts the least recently used entry beyond `max_size` entries.

    Keys are compared with `==`, so they need not be hashable, and a lookup takes linear time. None
    is not a valid value. To own a value exclusively, `pop` it, and `put` it back after use.

    Args:
        max_size: The maximum number of entries.
        on_evict: Called with each value that the cache drops, but not with one that `pop` returns.
    """

    def __init__(self, max_size: int, on_evict: Callable[[Value], object] | None = None) -> None:
        self._max_size = max_size
        self._on_evict = on_evict
        self._lock = threading.RLock()
        self._entries: list[tuple[Key, Value]] = []
        """The entries, from most to least recently used."""

    def get(self, key: Key) -> Value | None:
        """Return the value of `key` and mark it as the most recently used, or return None."""
        with self._lock:
            for index, (cached_key, value) in enumerate(self._entries):
                if cached_key == key:
                    if index:
                        self._entries.insert(0, self._entries.pop(index))
                    return value
        return None

    def get_or_create(self, key: Key, create: Callable[[], Value]) -> Value:
        """Return the value of `key`, first storing `create()` if there is none.

        `create` runs without the lock, so concurrent threads may each call it for one key.
        """
        if (value := self.get(key)) is None:
            self.put(key, value := create())
        return value

    def put(self, key: Key, value: Value) -> None:
        """Store `value` as the most recently used entry, evicting any other value of `key`."""
        with self._lock:
            previous_value = self.pop(key)
            self._entries.insert(0, (key, value))
            if previous_value is not None and previous_value is not value:
                self._notify_eviction(previous_value)
            if len(self._entries) > self._max_size:
                self._notify_eviction(self._entries.pop()[1])

    def pop(self, key: Key) -> Value | None:
        """Remove and return the value of `key`, or return None."""
        with self._lock:
            return None if self.get(key) is None else self._entries.pop(0)[1]

    def evict_where(self, predicate: Callable[[Key], bool]) -> None:
        """Evict each entry whose key satisfies `predicate`."""
        with self._lock:
            for index in reversed(range(len(self._entries))):
                if predicate(self._entries[index][0]):
                    self._notify_eviction(self._entries.pop(index)[1])

    def clear(self) -> None:
        """Evict all entries."""
        self.evict_where(lambda _: True)

    def _notify_eviction(self, value: Value) -> None:
        if self._on_evict:
            self._on_evict(value)


class ThreadLocalLruCache[Key, Value](LruCache[Key, Value], threading.local):
    """An `LruCache` with separate entries in each thread, for values with mutable kernel state.

    A thread's entries are released when it ends, without a call of `on_evict`.
    """
