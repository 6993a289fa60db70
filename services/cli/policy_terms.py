"""The policy command's flags for grades and outputs, and the views that it prints on request."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulegrove.models.project import Project


def add_term_options(parser: Any) -> None:
    add = parser.add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add(
        "--grades",
        metavar="N|SCALE",
        help='so many grades, or a master scale such as "A=2%%,B=5%%,C=100%%", or none',
    )
    add(
        "--output",
        metavar='"NAME = FORMULA"',
        help="a result column, such as a limit; repeatable",
        **many,
    )
    add("--remove-output", metavar="NAME", help="repeatable", **many)
    add("--matrix", metavar="COL", help="cross the grades with this column")
    add("--swap-set", metavar="COL", help="compare with an existing score or past decisions")
    add("--fairer", action="store_true", help="list removals that narrow a gap between groups")
    add("--adopt-fairer", metavar="R1,K2", help="switch these off, and approve as many as before")


def without_old_terms(project: "Project", options: Namespace) -> "Project":
    """First, as they may stand in the way of other grades or another scale."""
    from rulegrove.models.policy.edits import RemoveKnockOut, RemoveOutput
    from rulegrove.services.policy.adjusting.editing import edit_project

    for name in options.remove_knock_out:
        project = edit_project(project, RemoveKnockOut(name.strip().upper()), options.reason)
    for name in options.remove_output:
        project = edit_project(project, RemoveOutput(name.strip()), options.reason)
    return project


def with_grades(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.policy.edits import SetGrades
    from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
    from rulegrove.services.policy.adjusting.grading import cut_grades, typed_grades

    if options.grades is None:
        return project
    policy, text, grades = policy_of(project), options.grades.strip(), None
    if text.removeprefix("-").isdecimal():
        grades = cut_grades(int(text[:9]), policy, project.table)
    elif text.lower() != "none":
        grades = typed_grades(text)
    if grades == policy.grades:
        return project
    return edit_project(project, SetGrades(grades), options.reason)


def with_outputs(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.errors import InputError
    from rulegrove.models.policy.edits import SetOutput
    from rulegrove.services.cli.output import warn
    from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
    from rulegrove.services.policy.adjusting.outputs import output_doubts, typed_output

    for text in options.output:
        try:
            name, _, formula = text.partition("=")
            if not formula:
                raise InputError('Write NAME = FORMULA, as in "limit = income * 0.2".')
            output = typed_output(name, formula, project)
            if output not in policy_of(project).outputs:
                project = edit_project(project, SetOutput(output), options.reason)
        except InputError as error:
            raise InputError(f"--output: {error}") from error
        for doubt in output_doubts(output, project):
            warn(f"{output.name}: {doubt}")
    return project


def with_fairer_rules(project: "Project", options: Namespace) -> "Project":
    from rulegrove.services.policy.adjusting.editing import find_rule, policy_of
    from rulegrove.services.policy.adjusting.fairer import Removal, adopt_removal

    if options.adopt_fairer is None:
        return project
    policy, names = policy_of(project), {name.strip() for name in options.adopt_fairer.split(",")}
    knock_outs = {k.id: k.enabled for k in policy.knock_outs if k.id in names}
    rules = {name: find_rule(policy.rule_set, name).enabled for name in names - set(knock_outs)}
    active = [frozenset(name for name in found if found[name]) for found in (rules, knock_outs)]
    removal = Removal(active[0], active[1])
    return project if removal == Removal() else adopt_removal(removal, project, options.reason)
