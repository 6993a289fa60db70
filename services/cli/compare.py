"""The compare command."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import (
    Comparison,
    EntrantKey,
    EntrantMetrics,
    Recipe,
    Source,
)
from rulegrove.models.table import category_key
from rulegrove.services.cli.output import check_project_path, print_fields, print_json, warn
from rulegrove.services.presenting.comparison import (
    better_of,
    comparison_fields,
    describe_equal_approval,
    describe_swap,
    describe_verdict,
)
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "compare",
        help="compare rules, a scorecard and existing scores on the same held-out rows",
        description="Compares the rules, the kept candidates, the model behind them and any "
        "existing scores. The project keeps what you add and choose, and the report shows it.",
    )
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("project", type=Path, metavar="P.grove")
    recipes = [recipe.value for recipe in Recipe]
    parser.add_argument("--add", **repeated, choices=[*recipes, "all"], help="build a candidate")
    parser.add_argument("--keep", metavar="NAME", help="keep the current rules as a candidate")
    parser.add_argument("--remove", **repeated, metavar="NAME", help="a candidate or a column")
    parser.add_argument("--against", metavar="NAME", help="the candidate or the column to beat")
    parser.add_argument("--challenger", metavar="NAME", help="default: the policy, or the rules")
    parser.add_argument("--approve-share", type=float, metavar="SHARE", help="default: 0.8")
    parser.add_argument("--rebuild", action="store_true", help="build what is out of date again")
    parser.add_argument("--make-policy", metavar="NAME", help="make this candidate the policy")
    parser.add_argument("--out", type=Path, metavar="Q.grove", help="save to another project")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.cli.live_record import plain_rival
    from rulegrove.services.cli.saving import save
    from rulegrove.services.policy.monitoring.monitor import monitor
    from rulegrove.services.presenting.decisions import swap_fields
    from rulegrove.services.presenting.policy import describe_takeover
    from rulegrove.services.presenting.rivals import describe_rivals
    from rulegrove.services.projects.project_file import ProjectFile
    from rulegrove.services.validation.comparing.comparison import compare_candidates

    if options.out:
        check_project_path(options.out)
    file = ProjectFile(options.project)
    out = file.or_another(options.out)
    opened = file.open()
    project = _changed(opened, options)
    comparison = compare_candidates(project, Progress()).comparison
    if project is not opened or options.out:
        if project is not opened and not len(project.table):
            raise InputError(
                "This project was saved without customer data, so its comparison cannot be changed."
            )
        save(out, project)
    live = monitor(project) if len(project.table) else None
    rivals = live.rivals if live else ()
    takeover = describe_takeover(opened, project) if options.make_policy is not None else ""
    if options.json:
        further = {"live": list(map(plain_rival, rivals)), "policy_change": takeover or None}
        print_json(_document(comparison) | further)
        return
    for line in filter(None, [takeover, describe_rivals(rivals)]):
        print(line, end="\n\n")
    print(f"{describe_verdict(comparison)}\n{describe_equal_approval(comparison)}\n")
    print_fields(comparison_fields(comparison))
    print(f"\n{describe_swap(comparison)}")
    print_fields(swap_fields(comparison.swaps))
    for note in comparison.notes:
        print(f"Note: {note}")
    for caution in comparison.cautions:
        warn(caution)


def _changed(project: Project, options: Namespace) -> Project:
    from rulegrove.services.validation.comparing import candidates

    if project.comparison is None and len(project.table):
        project = candidates.with_plan(project)
    for name in options.remove:
        project = candidates.remove_entrant(project, _find(project, name))
    if options.rebuild:
        project = candidates.rebuild_candidates(project, Progress())
    if options.keep is not None:
        project = candidates.keep_chosen(project, options.keep)
    if options.add:
        recipes = list(Recipe) if "all" in options.add else map(Recipe, options.add)
        project = candidates.build_candidates(project, recipes, Progress())
    if options.make_policy is not None:
        project = candidates.make_policy(project, _find(project, options.make_policy))
    for side, name in (("challenger", options.challenger), ("reference", options.against)):
        if name is not None:
            project = candidates.with_side(project, side, _find(project, name))
    if options.approve_share is not None:
        if not 0 < options.approve_share < 1:
            raise InputError("--approve-share needs a share between 0 and 1, such as 0.8.")
        project = candidates.with_plan(project, approve_share=options.approve_share)
    return project


def _find(project: Project, name: str) -> EntrantKey:
    """By the name that the table prints, by its source in the JSON, or as a column."""
    from rulegrove.services.validation.comparing.entrants import named_models

    named = named_models(project)
    for key, printed in named.items():
        if category_key(name) == category_key(printed):
            return key
    if column := project.table.find_column(name):
        return EntrantKey.of_column(column.name)
    for key in named:
        if key.source is not Source.CANDIDATE and category_key(name) == key.source:
            return key
    known = listing([quoted(printed) for printed in named.values()], "or")
    raise InputError(f"{quoted(name)} is neither a column nor one of the models: {known}.")


def _document(comparison: Comparison) -> dict[str, object]:

    better = better_of(comparison)
    return {
        "verdict": describe_verdict(comparison),
        "challenger": comparison.challenger.name,
        "reference": comparison.reference.name,
        "better": better and better.name,
        "rows": comparison.rows,
        "bad_rows": comparison.bad_rows,
        "approve_share": comparison.approve_share,
        "candidates": [_entrant(own) for own in comparison.entrants],
        "swap_set": [asdict(group) for group in comparison.swaps],
        "cautions": comparison.cautions,
        "notes": comparison.notes,
    }


def _entrant(own: EntrantMetrics) -> dict[str, object]:
    return {
        "name": own.name,
        "source": own.key.source,
        **dict(zip(("rules", "conditions", "columns"), own.size or (None,) * 3, strict=True)),
        "auc": (own.gini[0] + 1) / 2,
        "gini": own.gini[0],
        "gini_interval": own.gini[1:],
        "gini_difference": own.gini_difference[0],
        "gini_difference_interval": own.gini_difference[1:],
        "ks": own.ks,
        "bad_rate_at_equal_approval": own.bad_rate,
        "curves": asdict(own.curves),
    }
