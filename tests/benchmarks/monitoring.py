"""How often the verdict is wrong, on simulated books whose truth is known.

    python -m tests.benchmarks.monitoring [DRAWS [SEED]]

Each book gets one development sample and its default rules. The verdict is then taken on draws of
later applicants, from the same world and from one with 1.5 times the bad rate. SEED gives other
development samples and draws.
"""

import sys
from collections import Counter
from dataclasses import dataclass

from rulegrove.models.policy.monitoring import Grouping, State
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.policy.monitoring.monitor import monitor
from tests import simulated_books as simulated
from tests.simulated_books import VIEWS, World

MAX_FALSE_ACT, MAX_FALSE_WATCH, MIN_TRUE_ACT = 0.02, 0.15, 0.9


@dataclass(frozen=True)
class Book:
    world: World
    development: int
    live: int  # Cases in the file, so booked loans where refusals are not listed.
    approved: float
    approved_now: float | None = None  # The cut-off has moved since the loans were booked.
    knock_out: str = ""
    method: str = "points"

    def __str__(self):
        moved = f", now {self.approved_now:.0%}" if self.approved_now else ""
        return (
            f"{self.world.bad_rate:.0%} bad, {self.development:,} + {self.live:,} rows, "
            f"{self.approved:.0%} approved{moved}{', knock-out' * bool(self.knock_out)}"
            f"{', Vote' * (self.method == 'vote')}"
        )


BOOKS = (
    Book(World(0.14), 8_000, 5_000, 0.7),
    Book(World(0.14), 8_000, 6_000, 0.8, approved_now=0.6),
    Book(World(0.2, 0.7), 6_000, 5_000, 0.6, approved_now=0.8),
    Book(World(0.3, 1.2), 4_000, 10_000, 0.5, knock_out="late > 1"),
    Book(World(0.08), 20_000, 8_000, 0.85, knock_out="debt > 45"),
    Book(World(0.05, 1.2), 30_000, 12_000, 0.75),
    Book(World(0.12), 10_000, 25_000, 0.9),
    Book(World(0.2), 8_000, 5_000, 0.8, method="vote"),
    Book(World(0.04), 10_000, 5_000, 0.7),
)


def policies(book, seed):
    """The one that booked the loans, and the one in force."""
    settings = Settings(rules=RuleSettings(method=book.method))
    project = simulated.built(book.world.draw([seed, 0], book.development)[0], settings)
    if book.knock_out:
        project = simulated.with_knock_out(project, book.knock_out)
    then = simulated.approving(project, book.approved)
    return then, simulated.approving(then, book.approved_now) if book.approved_now else then


def verdicts(book, then, now, view, times, draws, seed):
    for draw in range(draws):
        rows, probability = book.world.draw([seed, draw + 1], 3 * book.live, times)
        rows = simulated.as_booked(then, rows, probability, view, draw)[: book.live]
        yield monitor(simulated.with_live_cases(now, rows), Grouping.YEAR).verdict


def main(draws=100, seed=0):
    print("Book | Outcomes | Stable: Act | Stable: Watch | 1.5 times: Act")
    totals = Counter()
    for number, book in enumerate(BOOKS):
        book_seed = 100 * seed + number
        then, now = policies(book, book_seed)
        for view in VIEWS:
            stable, worse = (
                Counter(v.state for v in verdicts(book, then, now, view, times, draws, book_seed))
                for times in (1, 1.5)
            )
            counts = stable[State.ACT], stable[State.WATCH], worse[State.ACT]
            totals.update({(view, place): count for place, count in enumerate(counts)})
            print(_line(book, view, [count / draws for count in counts]), flush=True)
    for view in VIEWS:
        print(_line("All books", view, [totals[view, n] / draws / len(BOOKS) for n in range(3)]))


def _line(book, view, shares):
    is_met = shares[0] <= MAX_FALSE_ACT and shares[1] <= MAX_FALSE_WATCH
    remark = "" if is_met and shares[2] >= MIN_TRUE_ACT else " | misses the target"
    return f"{book} | {view} | {' | '.join(f'{share:.1%}' for share in shares)}{remark}"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
