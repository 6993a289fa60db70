"""Ways through the trees as rules, each with its class and counts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import and_

from rulegrove.models.bins import Bins
from rulegrove.models.dataset import Dataset
from rulegrove.models.messages import Message
from rulegrove.models.rules import Rule
from rulegrove.models.teachers.forest import Forest, TrainedForest
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.rules.boxes import Box, NodeBox, Side, box_conditions, merged, node_boxes
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.candidate_trees import candidate_trees

NO_RULES = Message.NO_VOTE_RULES()


@dataclass(frozen=True, slots=True)
class Candidate:
    box: Box
    tree: int | None
    rows: int  # A bit for each row it matches.
    matched: int
    correct: int
    predicts_bad: bool

    @property
    def length(self) -> int:
        return len(self.box)

    @property
    def precision(self) -> float:
        return smoothed_precision(self.correct, self.matched)


def smoothed_precision(correct: int, matched: int) -> float:
    return (correct + 1) / (matched + 2)


def candidate(steps: Sequence[Side], tree: int | None, rows: SearchRows) -> Candidate:
    """The rule takes the class of most of its rows; a tie is good."""
    bits = rows.matching(steps)
    matched, bad = bits.bit_count(), (bits & rows.bad_bits).bit_count()
    return Candidate(merged(steps), tree, bits, matched, max(bad, matched - bad), 2 * bad > matched)


def ways(forest: TrainedForest, trees: Sequence[int], progress: Progress) -> Iterator[NodeBox]:
    """The way to every node of these trees."""
    return _ways(forest.trees, forest.dataset, trees, progress)


def teacher_ways(teacher: Teacher, progress: Progress) -> Iterator[NodeBox]:
    """The way to every node of the trees that supply the teacher's rules."""
    forest, kept = candidate_trees(teacher)
    return _ways(forest, teacher.dataset, kept, progress)


def _ways(
    forest: Forest, dataset: Dataset, trees: Sequence[int], progress: Progress
) -> Iterator[NodeBox]:
    for done, node in enumerate(node_boxes(forest, dataset.bins, trees)):
        if done % 256 == 0:
            progress.report("Reading rules from the trees", trees.index(node.tree), len(trees))
        yield node


def leaf_candidates(
    nodes: Iterable[NodeBox],
    rows: SearchRows,
    shorten_by: float | None = None,
    admitted: Callable[[Candidate, SearchRows], Candidate | None] = lambda rule, _: rule,
) -> list[Candidate]:
    """A rule per leaf. One that is not admitted is cut back towards the root until it is."""
    found = []
    for node in nodes:
        if not node.is_leaf:
            continue
        steps = node.steps if shorten_by is None else shortened(node.steps, rows, shorten_by)
        cut_back = (candidate(steps[:end], node.tree, rows) for end in range(len(steps), 0, -1))
        if rule := next(filter(None, (admitted(rule, rows) for rule in cut_back)), None):
            found.append(rule)
    return distinct(found)


def distinct(rules: Iterable[Candidate]) -> list[Candidate]:
    """Of rules that match the same rows the shortest, and none that matches no row."""
    by_rows: dict[int, Candidate] = {}
    for rule in rules:
        if rule.matched and rule.length < by_rows.setdefault(rule.rows, rule).length:
            by_rows[rule.rows] = rule
    return list(by_rows.values())


def shortened(steps: Sequence[Side], rows: SearchRows, tolerance: float) -> tuple[Side, ...]:
    """Drop the least useful test while precision stays within `tolerance` of the whole rule's."""
    whole = candidate(steps, None, rows)
    of_class = rows.bad_bits if whole.predicts_bad else rows.every_row ^ rows.bad_bits
    kept = list(steps)
    while len(kept) > 1:
        passing = [rows.passing(side) for side in kept]
        before = accumulate(passing[:-1], and_, initial=rows.every_row)
        after = list(accumulate(passing[:0:-1], and_, initial=rows.every_row))[::-1]
        without = [
            smoothed_precision((bits & of_class).bit_count(), bits.bit_count())
            for bits in map(and_, before, after)
        ]
        if max(without) < whole.precision - tolerance:
            break
        del kept[without.index(max(without))]
    return tuple(kept)


def as_rules(
    chosen: Iterable[Candidate],
    bins: Sequence[Bins],
    weight: Callable[[Candidate], float] = lambda _: 1.0,
) -> tuple[Rule, ...]:
    """R1, R2, ...: those that say bad first, and then the widest first."""
    ordered = sorted(chosen, key=lambda rule: (not rule.predicts_bad, -rule.matched))
    return tuple(
        Rule(f"R{n}", box_conditions(c.box, bins), c.predicts_bad, weight(c), source_tree=c.tree)
        for n, c in enumerate(ordered, start=1)
    )
