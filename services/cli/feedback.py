"""The feedback command: add real outcomes to a project's live record, and show that record."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegrove.services.cli.output import check_project_path, print_json, print_table, warn
from rulegrove.services.cli.read_options import add_read_options, read_options

if TYPE_CHECKING:
    from rulegrove.models.monitoring import Monitoring
    from rulegrove.models.project import Project
    from rulegrove.services.policy.monitoring.feedback import Feedback


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "feedback",
        help="import real outcomes, and show each rule's live record",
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
    parser.add_argument("--by", choices=("month", "batch"), default="month")
    parser.add_argument("--reason", default="", help="for the change log")
    parser.add_argument("--out", type=Path, metavar="Q.grove", help="save here, not over P.grove")
    parser.add_argument("--json", action="store_true", help="print for a program to read")
    add_read_options(parser)
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    from rulegrove.models.errors import InputError
    from rulegrove.services.cli.saving import save
    from rulegrove.services.policy.monitoring.monitor import monitor
    from rulegrove.services.projects.project_file import ProjectFile

    if options.out:
        check_project_path(options.out)
    file = ProjectFile(options.project)
    out = file.or_another(options.out)
    project, fed = file.open(), None
    if options.outcomes:
        fed = _feed(project, options)
        if fed.project is not project or options.out:
            save(out, fed.project)
        project = fed.project
        for note in fed.notes:
            warn(note)
    record = monitor(project, by_month=options.by == "month")
    if record is None:
        raise InputError("This project has no live cases for its rules. Name a file of outcomes.")
    if options.json:
        counts = ("new", "replaced", "unchanged", "unknown")
        print_json({name: getattr(fed, name) if fed else 0 for name in counts} | _plain(record))
        return
    if fed:
        print(fed.summary, end="\n\n")
    _print_record(record)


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


def _plain(record: "Monitoring") -> dict[str, object]:
    def metrics(period: Any) -> dict[str, object]:
        return {n: getattr(period, n) for n in ("name", "cases", "known", "bad", "auc", "psi")}

    def rule_metrics(period: Any, position: int) -> dict[str, object]:
        own = period.records[position]
        shares = {"precision": own.precision, "coverage": period.coverage[position]}
        return {"hits": own.matched, "correct": own.correct, **shares}

    rules = [
        {
            "id": rule.id,
            "enabled": rule.enabled,
            "training": rule_metrics(record.training, position),
            "live": rule_metrics(record.total, position),
            "periods": [rule_metrics(period, position) for period in record.periods],
            "decayed": record.decayed.get(rule.id),
        }
        for position, rule in enumerate(record.rules)
    ]
    periods = [metrics(period) for period in record.periods]
    return {
        "live": metrics(record.total),
        "periods": periods,
        "rules": rules,
        "notes": record.notes,
    }


def _print_record(record: "Monitoring") -> None:
    from rulegrove.services.runtime.phrases import figure, percent

    print_table(
        ("Month" if record.by_month else "Batch", "Cases", "Known", "Bad rate", "AUC", "PSI"),
        [
            (
                *(p.name, f"{p.cases:,}", f"{p.known:,}"),
                *(percent(p.bad_rate), figure(p.auc), figure(p.psi)),
            )
            for p in (record.training, *record.periods, record.total)
        ],
    )
    print()
    total = record.total
    metrics = zip(record.rules, record.training.records, total.records, total.coverage, strict=True)
    print_table(
        ("Rule", "On", "Training precision", "Live hits", "Live precision", "Live coverage", ""),
        [
            (
                *(rule.id, "yes" if rule.enabled else "no", percent(trained.precision)),
                *(f"{live.matched:,}", percent(live.precision), f"{coverage:.1%}"),
                f"Decayed. {record.decayed[rule.id]}" if rule.id in record.decayed else "",
            )
            for rule, trained, live, coverage in metrics
        ],
    )
    print("", *record.notes, sep="\n")
