"""The mine command: a few rules that stop the worst rows within a budget."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.services.cli.output import check_project_path, print_json


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "mine",
        help="find a few decline rules that stop the most bad loans within a budget",
        description="Search the training rows for an OR of a few rules, and set it beside moving "
        "the cut-off by as much. Only --adopt changes the project.",
    )
    add, usual = parser.add_argument, MiningRequest()
    add("project", type=Path, metavar="P.grove")
    add(
        "--budget", type=float, default=usual.budget, metavar="SHARE", help="(default: %(default)s)"
    )
    add(
        "--max-rules", type=int, default=usual.max_rules, metavar="N", help="(default: %(default)s)"
    )
    add(
        "--max-rule-length",
        type=int,
        default=usual.max_rule_length,
        metavar="N",
        help="conditions per rule (default: %(default)s)",
    )
    add(
        "--among",
        default=usual.among,
        metavar="approved|all|declined|EXPR",
        help="the rows that the budget is a share of; among the declined, the safest are sought",
    )
    add("--aim", choices=("bad", "loss"), help="what to stop (default: loss, if there are amounts)")
    add("--set", type=int, metavar="N", help="another set of the front than the largest")
    add("--adopt", action="store_true", help="make the rules knock-outs, and save")
    add("--reason", default="", help="for the change log")
    add("--out", type=Path, metavar="Q.grove", help="with --adopt: save here, not over P.grove")
    add("--json", action="store_true", help="print for a program to read")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.cli.mining_summary import mining_document, print_mining
    from rulegrove.services.cli.saving import save
    from rulegrove.services.policy.mining.mine import adopt_mined, mine, request_for
    from rulegrove.services.projects.project_file import ProjectFile
    from rulegrove.services.runtime.progress import Progress

    if options.out:
        if not options.adopt:
            raise InputError("--out needs --adopt, since nothing else changes the project.")
        check_project_path(options.out)
    source = ProjectFile(options.project)
    target, project = source.or_another(options.out), source.open()
    limits = options.budget, options.max_rules, options.max_rule_length
    mining = mine(project, request_for(project, *limits, options.among, options.aim), Progress())
    chosen = len(mining.sets) - 1 if options.set is None else options.set - 1
    if mining.sets and not 0 <= chosen < len(mining.sets):
        raise InputError(f"--set must be from 1 to {len(mining.sets)}.")
    if is_adopted := options.adopt and bool(mining.sets):
        project = adopt_mined(project, mining, chosen, options.reason)
    if options.adopt and (is_adopted or options.out):
        save(target, project)
    if options.json:
        print_json(mining_document(project, mining, chosen, is_adopted))
    else:
        print_mining(project, mining, chosen, is_adopted)
