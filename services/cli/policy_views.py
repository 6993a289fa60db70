"""Grades and outputs, and the matrix, swap set and fairer alternatives, as text and as JSON."""

from argparse import Namespace
from dataclasses import asdict, dataclass

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.grades import GradeRecord
from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_fields
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.fairer import Alternative, Fairer, fairer_alternatives
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.policy.adjusting.incumbents import PastDecisions, incumbent_in
from rulegrove.services.policy.adjusting.matrix import Matrix, matrix_of
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.swaps import Comparison, compare, protected_columns
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.results import grades_of
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting import fairness, grades
from rulegrove.services.presenting.decisions import swap_fields
from rulegrove.services.presenting.policy import describe_swap
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress


@dataclass(frozen=True, slots=True)
class Views:
    """Each is None unless it was asked for."""

    matrix: Matrix | None = None
    swap_set: tuple[str, Rows, Comparison] | None = None  # With what the incumbent is taken for.
    fairer: dict[str, Fairer | None] | None = None


def views_of(project: Project, options: Namespace) -> Views:
    if not (options.matrix or options.swap_set or options.fairer):
        return Views()
    policy, swap_set = policy_of(project), None
    samples = project_samples(project.table, policy.front.dataset)
    training = samples[Rows.TRAINING]
    if options.swap_set:
        before = incumbent_in(options.swap_set, project)
        title = f"the existing score {quoted(before.column)}, cut to approve about as many"
        sample = samples.get(Rows.TEST, training)
        if isinstance(before, PastDecisions):
            approving = listing([*map(quoted, before.approving)], "or") or "no value"
            title = f"the decisions in {quoted(before.column)}, where {approving} means approved"
            sample = samples[Rows.ALL]
        swap_set = (title, sample.part, compare(before, policy, sample, policy.scale))
    fairer = None
    if options.fairer:
        columns = protected_columns(project)
        fairer = {name: fairer_alternatives(policy, training, name, Progress()) for name in columns}
    matrix = matrix_of(options.matrix, project, training) if options.matrix else None
    return Views(matrix, swap_set, fairer)


def print_terms(project: Project, samples: list[Sample]) -> None:
    policy = policy_of(project)
    if scale := grades_of(policy):
        units = ScoreUnits.of(policy)
        for sample in samples:
            records = grade_records(policy, sample)
            print(f"\nGrades, on {sample.part.phrase}. {grades.describe_grade_tests(records)}")
            print_fields(grades.grade_fields(records, scale, units))
        if not samples:
            print()
            print_fields(grades.bound_fields(scale, units))
        elif policy.drift:
            print(grades.RECALIBRATED)
    if policy.outputs:
        print()
        print_fields(grades.output_fields(policy, samples[0] if samples else None))


def print_views(views: Views, project: Project) -> None:
    dictionary = project.dictionary
    if matrix := views.matrix:
        print("\nBad rate and rows by grade, on training rows:")
        print_fields(grades.matrix_fields(matrix, dictionary.name(matrix.column)))
    if views.swap_set:
        title, part, comparison = views.swap_set
        print(f"\nAgainst {title}, on {part.phrase}:", describe_swap(comparison), sep="\n")
        print_fields(swap_fields([swap.group for swap in comparison.swaps]))
    if views.fairer == {}:
        print("\nNo column is marked as protected, so there are no groups to compare.")
    for name, found in (views.fairer or {}).items():
        verdict = fairness.describe_gap(found) if found else fairness.NO_GAP
        print(f"\nBy {dictionary.name(name)}, on training rows: {verdict}")
        if found and found.causes:
            print_fields(
                fairness.cause_fields(found, ScoreUnits.of(policy_of(project)), dictionary)
            )
        if found and found.alternatives:
            print()
            print_fields(fairness.alternative_fields(found, dictionary))
            print(fairness.REMOVALS_NOTE)


def plain_grade(record: GradeRecord) -> dict[str, object]:
    plain = asdict(record) | {"differs": record.differs}
    del plain["n_tested"]
    return plain


def plain_group(group: Group) -> dict[str, object]:
    return {"rows": group.rows, "share": group.share, "bad_rate": group.bad_rate}


def plain_views(views: Views) -> dict[str, object]:
    plain: dict[str, object] = {}
    if matrix := views.matrix:
        plain["matrix"] = [
            {"band": band.name, "condition": band.condition, "grade": cell.group.name}
            | plain_group(cell.group)
            | dict(zip(DECISIONS, cell.decided, strict=True))
            for band, cells in zip(matrix.bands, matrix.cells, strict=True)
            for cell in cells
        ]
    if views.swap_set:
        _, part, comparison = views.swap_set
        plain["swap_set"] = {
            "on": part,
            "approved": list(map(plain_group, comparison.approved)),
            "auc": comparison.auc,
            "groups": [{"name": s.group.name} | plain_group(s.group) for s in comparison.swaps],
        }
    if views.fairer is not None:
        plain["fairer"] = {
            name: found and _plain_fairer(found) for name, found in views.fairer.items()
        }
    return plain


def _plain_fairer(found: Fairer) -> dict[str, object]:
    def plain(one: Alternative) -> dict[str, object]:
        return {
            "without": fairness.removed_names(one.removal),
            "column": one.removal.column or None,
            "ratio": one.ratio,
            "bad_rate": one.bad_rate,
            "gini": one.gini,
            "gini_cost": one.gini_cost[0],
            "gini_cost_interval": one.gini_cost[1:],
        }

    return {
        "lowest": found.lowest.name,
        "highest": found.highest.name,
        "causes": [
            {"id": c.source.id, "coverage": c.coverage, "points": c.points} for c in found.causes
        ],
        "present": plain(found.present),
        "alternatives": list(map(plain, found.alternatives)),
    }
