"""Let a second thread produce the next item while the caller works on the last."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def read_ahead(items: Generator[T, None, None]) -> Iterator[Iterator[T]]:
    """One item ahead and no more, so that memory stays flat. No item may be None."""

    def taken(coming: Future[T | None]) -> Iterator[T]:
        while (item := coming.result()) is not None:
            coming = producer.submit(produce)
            yield item

    def produce() -> T | None:
        return next(items, None)

    with ThreadPoolExecutor(1) as producer:
        try:
            yield taken(producer.submit(produce))
        finally:
            producer.submit(items.close)  # Its files are closed by the thread that opened them.
