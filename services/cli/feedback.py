"""The feedback command: add real outcomes to a project's live record, and show that record."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegrove.models.errors import InputError
from rulegrove.models.policy.monitoring import Grouping
from rulegrove.services.cli.output import check_project_path, print_json, warn
from rulegrove.services.cli.read_options import add_read_options, read_options

if TYPE_CHECKING:
    from rulegrove.models.project import Project
    from rulegrove.services.policy.monitoring.feedback import Feedback
    from rulegrove.services.policy.monitoring.update import Proposal


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "feedback",
        help="import real outcomes, and give a verdict on the policy",
        description="Add the outcomes in a file to the project's live record, and save the "
        "project. Without a file, only show the record. Columns default to the project's own.",
    )
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("outcomes", type=Path, nargs="?", metavar="OUTCOMES")
    joining = parser.add_mutually_exclusive_group()
    joining.add_argument("--id", metavar="COL", help="the column that identifies a case")
    joining.add_argument("--no-id", action="store_true", help="recognise cases by their values")
    parser.add_argument("--target", "--outcome", metavar="COL", help="the outcome column")
    parser.add_argument("--bad", action="append", metavar="V", help="a value that means bad")
    parser.add_argument("--good", action="append", metavar="V", help="one that means good")
    parser.add_argument("--date", metavar="COL", help="the date that gives a case its month")
    parser.add_argument(
        "--applications", type=Path, metavar="FILE", help="the applicants' values, by identifier"
    )
    parser.add_argument(
        "--by",
        choices=[grouping.value for grouping in Grouping],
        help="default: the shortest period with enough cases",
    )
    parser.add_argument(
        "--window", metavar="MONTHS", help="judge the loans of this age or more; auto removes it"
    )
    parser.add_argument("--as-of", metavar="YYYY-MM", help="when the outcomes were read")
    change = parser.add_mutually_exclusive_group().add_argument
    change("--update", action="store_true", help="show what new rules would change")
    change(
        "--recalibrate", action="store_true", help="show the probabilities moved to the outcomes"
    )
    parser.add_argument(
        "--half-life", type=float, metavar="MONTHS", help="let an update favour recent loans"
    )
    parser.add_argument(
        "--only", action="append", metavar="RULE", help="take the update's change to it; repeatable"
    )
    parser.add_argument("--accept", action="store_true", help="make that change a new version")
    parser.add_argument("--reason", default="", help="for the change log")
    parser.add_argument("--out", type=Path, metavar="Q.grove", help="save here, not over P.grove")
    parser.add_argument("--json", action="store_true", help="print for a program to read")
    add_read_options(parser)
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    from rulegrove.services.cli.live_record import (
        plain_recalibration,
        plain_record,
        plain_update,
        print_recalibration,
        print_record,
        print_update,
    )
    from rulegrove.services.cli.saving import save
    from rulegrove.services.policy.adjusting.editing import as_new_version
    from rulegrove.services.policy.monitoring.monitor import monitor
    from rulegrove.services.policy.monitoring.recalibration import propose_recalibration
    from rulegrove.services.projects.project_file import ProjectFile

    is_update = options.update or (options.accept and not options.recalibrate)
    if (options.only or options.half_life is not None) and not is_update:
        raise InputError("--half-life and --only belong to --update.")
    if options.out:
        check_project_path(options.out)
    file = ProjectFile(options.project)
    out = file.or_another(options.out)
    project = opened = file.open()
    fed = proposal = moved = None
    if options.outcomes:
        fed = _feed(project, options)
        project = fed.project
    project = _with_window(project, options)
    # A program that names no period gets months, as it always has.
    usual = Grouping.MONTH if options.json else Grouping.AUTOMATIC
    record = monitor(project, grouping=Grouping(options.by or usual))
    if record is None:
        raise InputError("This project has no live cases for its rules. Name a file of outcomes.")
    if options.recalibrate:
        moved = propose_recalibration(project)
        if options.accept and moved.edit.points:
            seen = moved.shows_test_rows
            project = as_new_version(project, moved.edit, "Recalibrated", options.reason, seen)
    elif is_update:
        proposal = _proposal(project, options)
        if options.accept and proposal.differences:
            seen = proposal.shows_test_rows
            project = as_new_version(project, proposal.edit, "Updated", options.reason, seen)
    if project is not opened or (options.out and (fed or options.accept)):
        save(out, project)
    for note in fed.notes if fed else ():
        warn(note)
    if options.json:
        counts = ("new", "replaced", "unchanged", "unknown")
        plain = {name: getattr(fed, name) if fed else 0 for name in counts} | plain_record(record)
        if moved:
            plain["recalibration"] = plain_recalibration(moved, options.accept)
        print_json(plain | ({"update": plain_update(proposal)} if proposal else {}))
        return
    if fed:
        print(fed.summary, end="\n\n")
    print_record(record, project.dictionary)
    if moved:
        print_recalibration(moved, options.accept)
    if proposal:
        print_update(proposal, options.accept)


def _proposal(project: "Project", options: Namespace) -> "Proposal":
    from rulegrove.services.policy.monitoring.update import judged, propose_update
    from rulegrove.services.runtime.phrases import listing
    from rulegrove.services.runtime.progress import Progress

    proposal = propose_update(project, Progress(), options.half_life or 0.0)
    if not options.only:
        return proposal
    changed = {name.upper(): name for name in proposal.changed_rules}
    taken = {name.strip().upper() for names in options.only for name in names.split(",")}
    if unknown := sorted(taken - changed.keys()):
        offered = listing(proposal.changed_rules) or "none"
        raise InputError(f"The update does not change {listing(unknown)}. It changes {offered}.")
    return judged(project, proposal.found, [changed[name] for name in changed.keys() - taken])


def _with_window(project: "Project", options: Namespace) -> "Project":
    from rulegrove.models.policy.edits import SetWindow
    from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
    from rulegrove.services.policy.monitoring.maturity import typed_window

    if options.window is None and options.as_of is None:
        return project
    present, months, window = policy_of(project).live.window, (options.window or "").strip(), None
    if months.lower() != "auto":
        if not months.isdecimal():
            raise InputError("Give --window a whole number of months, such as 12, or auto.")
        as_of = present.as_of if present and options.as_of is None else options.as_of
        window = typed_window(int(months), as_of or "")
    return (
        project if window == present else edit_project(project, SetWindow(window), options.reason)
    )


def _feed(project: "Project", options: Namespace) -> "Feedback":
    from rulegrove.services.policy.monitoring.feedback import feed_back, usual_choices
    from rulegrove.services.policy.monitoring.outcome_file import read_outcome_file, status_key
    from rulegrove.services.runtime.progress import Progress

    file = read_outcome_file(options.outcomes, project.table, read_options(options))
    applications = options.applications and read_outcome_file(options.applications, project.table)
    usual = usual_choices(project, file)
    if applications and not usual.date:
        usual = replace(usual, date=usual_choices(project, applications).date)
    named = {status_key(label) for label in (options.bad or []) + (options.good or [])}
    choices = replace(
        usual,
        outcome=options.target or usual.outcome or project.settings.data.target or "",
        bad=(*(options.bad or ()), *(v for v in usual.bad if status_key(v) not in named)),
        good=(*(options.good or ()), *(v for v in usual.good if status_key(v) not in named)),
        identifier="" if options.no_id else options.id or usual.identifier,
        date=usual.date if options.date is None else options.date,
    )
    fed = feed_back(project, file, choices, Progress(), applications, options.reason)
    if choices.date and options.date is None:
        warn(f'Months are taken from "{choices.date}". --date names another column.')
    return fed
