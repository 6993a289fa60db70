"""The flags of `fit` that choose the model behind the rules."""

import argparse
from pathlib import Path

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.cli.data_options import require_number_column, split_assignment
from rulegrove.services.runtime.files import refuse_overwriting
from rulegrove.services.runtime.phrases import listing, quoted


def add_teacher_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model that guides the search")
    one = group.add_mutually_exclusive_group()
    kinds = [kind.value for kind in TeacherKind if not kind.is_from_elsewhere]
    one.add_argument("--teacher", choices=kinds, help="train this model here (forest)")
    one.add_argument(
        "--model", type=Path, metavar="FILE", help="an XGBoost, LightGBM, CatBoost or PMML model"
    )
    one.add_argument(
        "--scores", metavar="COL", help="a column of a model's probabilities or scores"
    )
    add = group.add_argument
    add("--imitate", action="store_true", help="fit the model alone; needs no --target")
    add(
        "--map",
        action="append",
        default=[],
        metavar="INPUT=COL",
        help="the column of a model's input; COL=CATEGORY if one-hot, COL=A|B|C if coded 0, 1, 2",
    )
    add("--map-in-order", action="store_true", help="unnamed inputs are the columns, in order")
    add(
        "--model-trees",
        metavar="best|all|N",
        help="which trees count, if training stopped early",
    )
    add("--model-as-is", action="store_true", help="accept data that the thresholds do not fit")
    add("--model-missing", type=float, metavar="X", help="a number that the model reads as missing")
    add("--higher-is", choices=["riskier", "safer"], help="what a higher output of the model means")


def check_teacher_options(options: argparse.Namespace) -> None:
    """Before any file is read."""
    is_from_elsewhere = options.model or options.scores
    if options.target is None and not (options.imitate and is_from_elsewhere):
        raise InputError("--target is required, except with --imitate and --model or --scores.")
    if options.target is None and (options.bad or options.good):
        raise InputError("--bad and --good need --target, which names the outcome column.")
    if options.imitate and options.method not in (None, "points"):
        raise InputError("--imitate builds Points rules, so it cannot have another --method.")
    for flag in ("map", "map-in-order", "model-missing", "model-trees", "model-as-is"):
        given = getattr(options, flag.replace("-", "_"))
        if (given or isinstance(given, float)) and not options.model:
            raise InputError(f"--{flag} needs --model, which names the model's file.")
    if options.higher_is and not is_from_elsewhere:
        raise InputError("--higher-is needs --model or --scores.")
    if options.model:
        refuse_overwriting(options.model, options.out)


def with_teacher_options(project: Project, options: argparse.Namespace) -> Project:
    from dataclasses import replace

    from rulegrove.services.teachers.choosing import with_model_file, with_teacher
    from rulegrove.services.teachers.ensembles.early_stopping import parse_tree_choice
    from rulegrove.services.teachers.ensembles.matching import mapping_in_order, parse_source
    from rulegrove.services.teachers.importing.model_files import read_model_file

    given = {"kind": options.teacher, "higher_is": options.higher_is}
    if options.model:
        file = read_model_file(options.model)
        project, names = with_model_file(project, file), [one.name for one in file.ensemble.inputs]
        pairs = (_input_and_source(text, names) for text in options.map)
        mapping = {name: parse_source(source, project.table) for name, source in pairs}
        if options.map_in_order:
            in_order = mapping_in_order(file.ensemble, project.table, project.settings.data)
            mapping = in_order | mapping
        given |= {"mapping": mapping or None, "missing_value": options.model_missing}
        given |= {
            "model_trees": options.model_trees and parse_tree_choice(options.model_trees),
            "inputs_confirmed": options.model_as_is or None,
        }
    if options.scores:
        column = require_number_column(project.table, options.scores)
        given |= {"kind": TeacherKind.SCORES, "score_column": column}
    settings = project.settings
    if options.imitate:
        settings = settings.changed(rules=settings.rules.changed(imitate=True))
    teacher = settings.teacher.changed(**{k: v for k, v in given.items() if v is not None})
    return replace(project, settings=with_teacher(settings, teacher))


def _input_and_source(text: str, names: list[str]) -> tuple[str, str]:
    """An input's name may itself hold an equals sign."""
    name = max((name for name in names if text.startswith(f"{name}=")), key=len, default=None)
    if name is None:
        typed, _ = split_assignment(text, "--map", at_last=False)
        known = listing([quoted(name) for name in names], most=12)
        raise InputError(f"The model has no input {quoted(typed)}. Its inputs are {known}.")
    return name, text[len(name) + 1 :]
