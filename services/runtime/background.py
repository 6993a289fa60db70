"""Let a second thread produce the next item while the caller works on the last."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def read_ahead(items: Generator[T, None, None]) -> Iterator[Iterator[T]]:
    """One item ahead and no more, so that memory stays flat. No item may be None."""

    def taken() -> Iterator[T]:
        coming = producer.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = producer.submit(next, items, None)
            yield item

    with ThreadPoolExecutor(1) as producer:
        try:
            yield taken()
        finally:
            producer.submit(items.close)  # Its files are closed by the thread that opened them.
