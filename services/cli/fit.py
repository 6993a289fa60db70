"""The fit and demo commands: the main job, from a file to rules."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegrove.models.errors import NoRulesError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Pruner
from rulegrove.models.settings.points import Style
from rulegrove.models.settings.rules import Method
from rulegrove.models.table import Table
from rulegrove.services.cli.data_options import (
    add_data_options,
    settings_from,
    with_derive_option,
)
from rulegrove.services.cli.output import check_project_path, warn
from rulegrove.services.cli.read_options import add_read_options, read_options
from rulegrove.services.cli.shape_options import add_shape_options, shape_settings
from rulegrove.services.cli.teacher_options import (
    add_teacher_options,
    check_teacher_options,
    with_teacher_options,
)
from rulegrove.services.runtime.files import refuse_overwriting
from rulegrove.services.runtime.progress import Progress

if TYPE_CHECKING:
    from rulegrove.services.projects.project_file import ProjectFile

PUBLISHED = "prfre"


def register(commands: Any) -> None:
    demo = commands.add_parser("demo", help="build rules on the German credit sample")
    demo.add_argument("--out", type=Path, metavar="P.grove", help="save the project too")
    demo.set_defaults(run=run_demo)

    parser = commands.add_parser("fit", help="build a model and rules, and save the project")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, required=True, metavar="P.grove")
    parser.add_argument("--without-customer-data", action="store_true", help="save no rows")
    parser.add_argument("--test-file", type=Path, metavar="DATA", help="test on this file's rows")
    add_data_options(parser, needs_target=False)
    add_teacher_options(parser)
    group = parser.add_argument_group("rules")
    group.add_argument(
        "--method",
        choices=[*(method.value for method in Method), PUBLISHED],
        help=f"{PUBLISHED}: vote, with the data and the forest of its paper too",
    )
    group.add_argument("--style", choices=[style.value for style in Style], help="of Points")
    group.add_argument("--pruner", choices=[pruner.value for pruner in Pruner])
    group.add_argument("--pick", choices=["knee", "best"])
    group.add_argument("--max-rules", type=_at_least_one, metavar="N")
    group.add_argument("--max-conditions", type=_at_least_one, metavar="N", help="in all rules")
    group.add_argument("--max-rule-length", type=_at_least_one, metavar="N", help="per rule")
    group.add_argument("--min-coverage", type=float, metavar="SHARE")
    add_shape_options(parser)
    add_read_options(parser)
    parser.set_defaults(run=run_fit)


def run_demo(options: argparse.Namespace) -> None:
    from rulegrove.services.data.sample import sample_project

    _build_and_print(sample_project(), options.out and _project_file(options.out))


def run_fit(options: argparse.Namespace) -> None:
    from rulegrove.services.cli.remarks import settled
    from rulegrove.services.data.formula_edits import with_current_columns
    from rulegrove.services.data.preparing.outcome import require_column
    from rulegrove.services.data.reading.tables import read_table
    from rulegrove.services.data.reading.with_schema import append_test_file
    from rulegrove.services.methods.published import PUBLISHED_LEAF_ROWS
    from rulegrove.services.projects.stripping import rewording_note

    check_teacher_options(options)
    for path in filter(None, (options.data, options.test_file)):
        refuse_overwriting(path, options.out)
    file = _project_file(options.out)
    in_use = repr([options.split_by, options.derive, options.where]).lower()  # Dates matter there.
    table = read_table(
        options.data,
        read_options(options),
        must_settle=lambda doubt: doubt.option == "decimal" or doubt.column.lower() in in_use,
    )
    table = with_derive_option(options, table)
    if options.test_file:
        unused = [require_column(table, name).name for name in options.drop]
        table = append_test_file(table, options.test_file, unused=unused)
    named = ("method", "pick", "max_rules", "max_conditions", "max_rule_length", "min_coverage")
    flags = {f"rules.{name}": getattr(options, name) for name in named}
    flags |= {"rules.points.style": options.style, **shape_settings(options, table)}
    if options.method == PUBLISHED:
        options.as_published = True
        flags |= {"rules.method": Method.VOTE, "forest.min_leaf_rows": PUBLISHED_LEAF_ROWS}
    settings = settings_from(options, table, **flags, **{"pruning.pruner": options.pruner})
    project = with_teacher_options(with_current_columns(Project(table, settings)), options)
    table, data = project.table, project.settings.data
    if data.target is not None:
        data = settled(table, data, options.drop_leaks)
        project = replace(project, settings=project.settings.changed(data=data))
    project = _build_and_print(project, file, options.without_customer_data)
    _warn_of_doubts(project, table, data)
    if options.without_customer_data and (note := rewording_note(project)):
        warn(note)


def _warn_of_doubts(project: Project, table: Table, data: DataSettings) -> None:
    """After the work, so that a failure stays the only line on standard error."""
    from rulegrove.services.cli.remarks import remark_lines
    from rulegrove.services.cli.summary import chance_warning, outcome_doubts
    from rulegrove.services.data.formula_edits import formula_doubts

    assert project.model is not None
    doubts = outcome_doubts(table, project.model.dataset) if data.target else ()
    for note in (
        *table.notes,
        *doubts,
        *formula_doubts(table, data),
        *remark_lines(table, data),
        *chance_warning(project),
    ):
        warn(note)


def _project_file(path: Path) -> "ProjectFile":
    from rulegrove.services.projects.project_file import ProjectFile

    check_project_path(path)
    return ProjectFile(path)


def _build_and_print(
    project: Project, out: "ProjectFile | None", without_rows: bool = False
) -> Project:
    from rulegrove.services.cli.saving import save
    from rulegrove.services.cli.summary import print_data, print_forest, print_rules
    from rulegrove.services.pipeline import build_forest, build_rules
    from rulegrove.services.projects.stripping import without_customer_data

    failure = ""
    try:
        project = build_rules(project, Progress())
    except NoRulesError as error:
        if project.settings.data.bad or project.settings.rules.imitate:
            raise
        project, failure = build_forest(project, Progress()), f"{error} Only the model is kept."
    if out:
        save(out, without_customer_data(project, Progress()) if without_rows else project)
    assert project.model is not None
    print_data(project.table, project.model.dataset)
    print_forest(project.model)
    if project.front:
        print_rules(project)
    else:
        warn(failure)
    if out:
        print(f"\nSaved {out.path}")
    return project


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least 1, not {text!r}")
    return int(text)
