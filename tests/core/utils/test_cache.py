"""The least-recently-used caches."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from antlab.core.utils.cache import LruCache, ThreadLocalLruCache


def test_lru_cache_get_or_create_creates_each_value_once():
    cache = LruCache(2)
    assert cache.get_or_create("key", list) is cache.get_or_create("key", list)


def test_lru_cache_get_or_create_stores_nothing_if_factory_raises():
    cache = LruCache(2)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_create("key", lambda: 1 / 0)
    assert cache.get("key") is None


def test_lru_cache_compares_unhashable_keys_by_equality():
    cache = LruCache(2)
    cache.put([1, 2], "value")
    assert (cache.get([1, 2]), cache.get([2, 1])) == ("value", None)


def test_full_cache_evicts_least_recently_used_entry():
    evicted = []
    cache = LruCache(2, evicted.append)
    cache.put("a", 1)
    cache.put("b", 2)
    cache.get("a")
    cache.put("c", 3)
    assert evicted == [2]
    assert [cache.get(key) for key in "abc"] == [1, None, 3]


def test_lru_cache_put_evicts_previous_value_of_key_unless_identical():
    evicted = []
    cache = LruCache(2, evicted.append)
    for value in ("first", "first", "second"):
        cache.put("key", value)
    assert (evicted, cache.get("key")) == (["first"], "second")


def test_lru_cache_pop_removes_entry_without_calling_on_evict():
    evicted = []
    cache = LruCache(2, evicted.append)
    cache.put("a", 1)
    cache.put("b", 2)
    assert (cache.pop("a"), cache.pop("a"), cache.get("b"), evicted) == (1, None, 2, [])


def test_lru_cache_evict_where_evicts_only_matching_keys():
    evicted = []
    cache = LruCache(4, evicted.append)
    for key in range(4):
        cache.put(key, str(key))
    cache.evict_where(lambda key: key < 2)
    assert evicted == ["0", "1"]
    assert [cache.get(key) for key in range(4)] == [None, None, "2", "3"]


def test_lru_cache_clear_evicts_all_entries():
    evicted = []
    cache = LruCache(2, evicted.append)
    cache.put("a", 1)
    cache.clear()
    assert (cache.get("a"), evicted) == (None, [1])


@pytest.mark.parametrize(
    ("cache_class", "is_shared"), [(LruCache, True), (ThreadLocalLruCache, False)]
)
def test_threads_share_entries_of_lru_cache_but_not_of_thread_local_cache(cache_class, is_shared):
    cache = cache_class(1)
    value = cache.get_or_create("key", object)
    with ThreadPoolExecutor(1) as executor:
        other_value = executor.submit(lambda: cache.get_or_create("key", object)).result()
    assert (other_value is value) == is_shared
    assert cache.get("key") is value


def test_thread_local_cache_method_bound_elsewhere_uses_calling_threads_entries():
    cache = ThreadLocalLruCache(1)
    cache.put("key", "value")
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(cache.get, "key").result() is None
