"""Keep two cores busy on a stream of items, with no more than three of them in memory."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from rulegrove.services.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def work_in_parallel(
    items: Iterable[Item],
    work: Callable[[Item], Result],
    finish: Callable[[Item, Result], None],
    progress: Progress,
) -> None:
    """The caller's thread takes the items. They are finished one by one, in their order."""

    def run(item: Item, earlier: Future[None]) -> None:
        result = work(item)
        earlier.result()  # Its failure is also this one's, so nothing is finished after a gap.
        finish(item, result)

    with ThreadPoolExecutor(2) as pool:
        last = pool.submit(lambda: None)
        try:
            for item in items:
                earlier, last = last, pool.submit(run, item, last)
                earlier.result()
            last.result()
        except KeyboardInterrupt:
            progress.cancel()  # Only the main thread hears of it.
            raise
