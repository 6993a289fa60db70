"""The stability command."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from rulegrove.models.search.stability import DEFAULT_RESAMPLES


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "stability",
        help="show how often each rule comes back on resampled rows",
        description="Builds the forest and the rules again on resamples of the training rows, "
        "and keeps the result in the project.",
    )
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument(
        "--resamples",
        type=int,
        default=DEFAULT_RESAMPLES,
        metavar="N",
        help="how many refits (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.cli.output import print_fields, print_json
    from rulegrove.services.presenting.rules import describe_stability, stability_fields
    from rulegrove.services.projects.project_file import ProjectFile
    from rulegrove.services.rules.wording import describe_rule
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.validation.stability import measure_stability

    file = ProjectFile(options.project)
    project = file.open()
    stability = measure_stability(project, options.resamples, Progress())
    file.save(replace(project, stability=stability))
    if options.json:
        rules = zip(
            stability.rule_set.rules, stability.shares, stability.mean_overlaps, strict=True
        )
        print_json(
            {
                "resamples": stability.n_resamples,
                "row_share": stability.row_share,
                "least_overlap": stability.least_overlap,
                "mean_stability": stability.mean_share,
                "rules": [
                    {"id": r.id, "text": describe_rule(r), "stability": share, "overlap": overlap}
                    for r, share, overlap in rules
                ],
            }
        )
        return
    print_fields(stability_fields(stability, project.dictionary))
    print(f"\n{describe_stability(stability)}")
