"""Progress callbacks for long analyses."""

from collections.abc import Callable, Iterable, Iterator

Progress = Callable[[int, int], object] | None
"""An optional callback `progress(done, total)`. It may raise to cancel the work."""


def iterate_with_progress[Item](
    items: Iterable[Item], total: int, progress: Progress
) -> Iterator[Item]:
    """Yield each of `items`, calling `progress(done, total)` before each."""
    for done, item in enumerate(items):
        if progress:
            progress(done, total)
        yield item
