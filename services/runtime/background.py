"""Work on a stream of items in several threads, with only a few items in memory."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from rulegrove.services.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
THREADS = 2  # More would only wait for the reading.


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

    with ThreadPoolExecutor(THREADS) as pool:
        last = pool.submit(lambda: None)
        running: deque[Future[None]] = deque()
        try:
            for item in items:
                running.append(last := pool.submit(run, item, last))
                if len(running) > THREADS:
                    running.popleft().result()
            last.result()
        except KeyboardInterrupt:
            progress.cancel()  # Only the main thread hears of it.
            raise
