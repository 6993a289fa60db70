"""The policy command: change a project's policy, save it, and print it."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegrove.services.cli import policy_terms
from rulegrove.services.cli.output import check_project_path, print_json, warn

if TYPE_CHECKING:
    from rulegrove.models.policy.edits import Edit
    from rulegrove.models.project import Project
    from rulegrove.services.policy.mining.mine import Mining


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "policy",
        help="set knock-outs, cut-offs, grades, outputs and more, and show the policy",
        description="Change the policy, save the project and print the policy. Without a change, "
        "only print it. EXPR is written as for --where, and a comparison with a missing value "
        "is false. Shares and bad rates are those of the training rows.",
    )
    add = parser.add_argument
    add("project", type=Path, metavar="P.grove")
    many: dict[str, Any] = {"action": "append", "default": []}
    add(
        "--decline-if",
        metavar="EXPR",
        help="a knock-out; it may test score or risk_grade; repeatable",
        **many,
    )
    add("--refer-if", metavar="EXPR", help='the same for referral, such as "dti IS NULL"', **many)
    add("--remove-knock-out", metavar="NAME", help="such as K1; repeatable", **many)
    add("--suggest", action="store_true", help="list the rules that mine finds by default")
    target = parser.add_mutually_exclusive_group().add_argument
    target("--approve-share", type=float, metavar="SHARE", help="after knock-outs, such as 0.8")
    target("--bad-rate", type=float, metavar="SHARE", help="at most this among the approved")
    target("--most-profit", action="store_true", help="the cut-off that earns most")
    add("--scale", metavar="POINTS:ODDS:PDO", help="such as 600:50:20, or none")
    policy_terms.add_term_options(parser)
    add("--lgd", type=float, metavar="SHARE", help="loss given default, such as 0.6")
    add("--margin", type=float, metavar="SHARE", help="what a good loan earns, such as 0.12")
    add("--dictionary", type=Path, metavar="FILE", help="a sheet of names, units and reasons")
    add("--write-dictionary", type=Path, metavar="FILE", help="write such a sheet to fill in")
    add(
        "--reasons-against",
        choices=("all", "cutoff"),
        help="measure reasons against all applicants (the default), or those who only just pass",
    )
    add("--owner", metavar="NAME", help="who answers for the policy, for the report")
    add("--reason", default="", help="for the change log")
    add("--out", type=Path, metavar="Q.grove", help="save here, not over P.grove")
    add("--json", action="store_true", help="print for a program to read")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.cli.policy_summary import policy_document, print_policy
    from rulegrove.services.cli.policy_views import plain_views, print_views, views_of
    from rulegrove.services.cli.saving import save
    from rulegrove.services.policy.adjusting.editing import policy_of
    from rulegrove.services.policy.deciding.deployed import obstacle
    from rulegrove.services.projects.project_file import ProjectFile

    if options.out:
        check_project_path(options.out)
    source = ProjectFile(options.project)
    target = source.or_another(options.out)
    project = opened = source.open()
    policy_of(project)  # Refuses a project without rules.
    for change in (
        _with_dictionary,
        policy_terms.without_old_terms,
        policy_terms.with_fairer_rules,
        _with_terms,
        policy_terms.with_grades,
        _with_knock_outs,
        policy_terms.with_outputs,
        _with_cutoffs,
    ):
        project = change(project, options)
    suggestions = _suggestions(project) if options.suggest else None
    views = views_of(project, options)
    if options.write_dictionary:
        _write_dictionary(project, options)
    if project is not opened or options.out:
        save(target, project)
    if problem := obstacle(project):
        warn(problem)
    if options.json:
        print_json(policy_document(project, suggestions) | plain_views(views))
    else:
        print_policy(project, suggestions)
        print_views(views, project)


def _suggestions(project: "Project") -> "Mining":
    """Too few rows to mine are no reason to drop the other changes."""
    from rulegrove.models.errors import InputError
    from rulegrove.services.policy.mining.mine import Mining, mine, request_for
    from rulegrove.services.runtime.progress import Progress

    try:
        return mine(project, request_for(project), Progress())
    except InputError as error:
        warn(str(error))
        return Mining(request_for(project))


def _edited(project: "Project", edit: "Edit", options: Namespace) -> "Project":
    from rulegrove.services.policy.adjusting.editing import edit_project

    return edit_project(project, edit, options.reason)


def _with_dictionary(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.policy.edits import DescribeColumns
    from rulegrove.services.data.dictionary import read_dictionary

    if options.dictionary is None:
        return project
    sheet = read_dictionary(options.dictionary, project.table, project.dictionary)
    for note in sheet.notes:
        warn(note)
    if not sheet.entries:
        return project
    return _edited(project, DescribeColumns(sheet.entries, options.dictionary.name), options)


def _with_knock_outs(project: "Project", options: Namespace) -> "Project":
    """One that the policy has already is left alone, so that a script can be run twice."""
    from rulegrove.models.errors import InputError
    from rulegrove.models.policy.edits import SetKnockOut
    from rulegrove.services.policy.adjusting.editing import policy_of
    from rulegrove.services.policy.adjusting.knock_out_checks import (
        knock_out_doubts,
        knock_out_for,
    )

    for decision in ("decline", "refer"):
        for formula in getattr(options, f"{decision}_if"):
            try:
                knock_out = knock_out_for(formula, decision, project, policy_of(project))
                if knock_out not in policy_of(project).knock_outs:
                    project = _edited(project, SetKnockOut(knock_out), options)
            except InputError as error:
                raise InputError(f"--{decision}-if: {error}") from error
            for doubt in knock_out_doubts(knock_out, project, policy_of(project)):
                warn(f"{knock_out.id}: {doubt}")
    return project


def _with_terms(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.errors import InputError
    from rulegrove.models.policy.edits import SetEconomics, SetOwner, SetReference, SetScale
    from rulegrove.models.policy.reasons import Reference
    from rulegrove.models.policy.scale import Economics
    from rulegrove.services.policy.adjusting.editing import policy_of
    from rulegrove.services.policy.deciding.score_units import typed_scale

    policy = policy_of(project)
    if options.scale is not None:
        scale = None if options.scale.strip().lower() == "none" else typed_scale(options.scale)
        if scale != policy.scale:
            project = _edited(project, SetScale(scale), options)
    if options.owner is not None and options.owner.strip() != policy.owner:
        project = _edited(project, SetOwner(options.owner.strip()), options)
    if options.reasons_against not in (None, policy.reference):
        project = _edited(project, SetReference(Reference(options.reasons_against)), options)
    shares = (options.lgd, options.margin)
    if shares == (None, None):
        return project
    if None in shares or not all(0 <= share <= 1 for share in shares):
        raise InputError("Give both --lgd and --margin as shares from 0 to 1, such as 0.6 for 60%.")
    if Economics(*shares) == policy.economics:
        return project
    return _edited(project, SetEconomics(Economics(*shares)), options)


def _with_cutoffs(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.errors import InputError
    from rulegrove.models.policy.edits import SetCutoffs
    from rulegrove.services.policy.adjusting import targets
    from rulegrove.services.policy.adjusting.curves import (
        amount_column,
        approval_curve,
        policy_counts,
    )
    from rulegrove.services.policy.adjusting.editing import policy_of
    from rulegrove.services.policy.adjusting.samples import training_sample

    if options.approve_share is None and options.bad_rate is None and not options.most_profit:
        return project
    policy = policy_of(project)
    sample = training_sample(project.table, policy.front.dataset)
    curve = approval_curve(policy_counts(policy, sample, amount_column(project)))
    if options.approve_share is not None:
        cutoffs = targets.for_approval_share(curve, policy.cutoffs, options.approve_share)
        if remark := targets.describe_miss(curve, cutoffs, options.approve_share):
            warn(remark)
    elif options.bad_rate is not None:
        cutoffs = targets.for_bad_rate(curve, policy.cutoffs, options.bad_rate)
    elif policy.economics is None:
        raise InputError("--most-profit needs --lgd and --margin.")
    else:
        cutoffs = targets.for_most_profit(curve, policy.cutoffs, policy.economics)
    if cutoffs == policy.cutoffs:
        return project
    return _edited(project, SetCutoffs(cutoffs), options)


def _write_dictionary(project: "Project", options: Namespace) -> None:
    from rulegrove.models.errors import InputError
    from rulegrove.services.data.dictionary import dictionary_sheet
    from rulegrove.services.data.tables_out import write_table
    from rulegrove.services.runtime.files import refuse_overwriting

    path = options.write_dictionary
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError("--write-dictionary writes a .csv or an .xlsx file.")
    if options.dictionary:
        refuse_overwriting(options.dictionary, path)
    write_table(dictionary_sheet(project.table, project.dictionary), path)
