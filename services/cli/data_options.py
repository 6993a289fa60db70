"""The flags that choose outcome, columns, split and settings."""

import argparse
import json
from datetime import date
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.options import Options
from rulegrove.models.settings.pipeline import ALL_COLUMNS, DataSettings, Role, Settings
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.presets import as_published
from rulegrove.services.runtime.phrases import listing, quoted

ROLE_FLAGS = {
    "use": (Role.FEATURE, "use a column that is set aside by default"),
    "drop": (Role.IGNORED, "leave a column out"),
    "id": (Role.IDENTIFIER, "the column that identifies a row"),
    "amount": (Role.AMOUNT, "the amount at risk"),
    "protected": (Role.PROTECTED, "keep a column for audit, but never in a rule"),
    "existing-score": (Role.EXISTING_SCORE, "a score or grade to compare with, never in a rule"),
    "weight": (Role.WEIGHT, "how many loans each row stands for"),
}
BLANK_FLAGS = {
    "never": "a blank says that it never happened, and may lower the risk",
    "unknown": "a blank earns nothing, whatever the column's name suggests",
}


def add_data_options(parser: argparse.ArgumentParser, needs_target: bool = True) -> None:
    group = parser.add_argument_group("outcome and columns (most can be repeated)")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument("--target", required=needs_target, metavar="COL", help="the outcome column")
    group.add_argument("--bad", **repeated, metavar="V", help="a value that means bad")
    group.add_argument("--good", **repeated, metavar="V", help="one that means good")
    group.add_argument("--classes", action="store_true", help="a number target holds class codes")
    for flag, (_, meaning) in ROLE_FLAGS.items():
        group.add_argument(f"--{flag}", **repeated, metavar="COL", help=meaning)
    group.add_argument(
        "--special", **repeated, metavar="COL=A,B", help="special codes; COL may be * for all"
    )
    group.add_argument(
        "--derive", **repeated, metavar='"NAME = FORMULA"', help="add a computed column"
    )
    group.add_argument(
        "--where", **repeated, metavar="CONDITION", help="train and test only on these rows"
    )
    group.add_argument(
        "--drop-leaks", action="store_true", help="leave out very strong columns too"
    )
    group.add_argument("--weights-are", choices=["counts", "sampling"], help="if it is not clear")
    for flag, meaning in BLANK_FLAGS.items():
        group.add_argument(f"--blank-means-{flag}", **repeated, metavar="COL", help=meaning)
    group.add_argument("--max-empty", type=float, metavar="SHARE", help="set emptier columns aside")

    group = parser.add_argument_group("split and settings")
    group.add_argument("--holdout", type=float, metavar="SHARE", help="0 trains on all rows")
    group.add_argument("--split-by", metavar="COL", help="test on the latest rows by this date")
    group.add_argument("--test-from", type=_day, metavar="YYYY-MM-DD")
    group.add_argument("--undersample", action="store_true", help="balance the training rows")
    group.add_argument("--as-published", action="store_true", help="prepare as the paper does")
    group.add_argument("--seed", type=int, metavar="N")
    group.add_argument("--set", **repeated, metavar="NAME=V", help="such as forest.n_trees=200")


def with_derive_option(options: argparse.Namespace, table: Table) -> Table:
    """The table with the columns of --derive, which every other flag can then name."""
    from rulegrove.services.data.derived import derive_columns, read_definition

    return derive_columns(table, [read_definition(text) for text in options.derive])


def settings_from(options: argparse.Namespace, table: Table, **named: object) -> Settings:
    """`named` holds a command's own flags, by dotted name; None means not given."""
    data = DataSettings(
        target=None if options.target is None else require_column(table, options.target).name,
        bad=tuple(options.bad),
        good=tuple(options.good),
        target_as_classes=options.classes,
        roles=_roles(options, table),
        special_codes=dict(_special_codes(text, table) for text in options.special),
        undersample=options.undersample,
        split="file" if table.second_file_rows else "random",
        derived=table.derived,
        where=_all_of(options.where),
        weights_are=options.weights_are or "automatic",
        blank_means_never={
            require_column(table, name).name: flag == "never"
            for flag in BLANK_FLAGS
            for name in getattr(options, f"blank_means_{flag}")
        },
    )
    if labels := table.value_labels.get(data.target or ""):  # A code names its label.
        bad, good = ([labels.get(value, value) for value in own] for own in (data.bad, data.good))
        data = data.changed(bad=bad, good=good)
    if options.split_by:
        if table.second_file_rows:
            raise InputError("Use either --split-by or --test-file, not both.")
        column = require_column(table, options.split_by).name
        data = data.changed(split="date", split_column=column, test_from=options.test_from)
    elif options.test_from:
        raise InputError("--test-from needs --split-by, which names the date column.")
    settings = Settings(data=as_published(data) if options.as_published else data)
    named |= {
        "data.holdout": options.holdout,
        "data.seed": options.seed,
        "data.max_empty_share": options.max_empty,
    }
    for text in options.set:
        name, value = split_assignment(text, "--set", at_last=False)
        named[name] = _setting_value(name, value)
    for name, given in named.items():
        if given is not None:
            settings = with_setting(settings, name.split("."), given)
    if settings.data.target is None:
        return settings
    from rulegrove.services.cli.remarks import with_good_values

    return settings.changed(data=with_good_values(table, settings.data))


def _all_of(conditions: list[str]) -> str:
    return (
        conditions[0].strip()
        if len(conditions) == 1
        else " AND ".join(f"({c})" for c in conditions)
    )


def _roles(options: argparse.Namespace, table: Table) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for flag, (role, _) in ROLE_FLAGS.items():
        for given in getattr(options, flag.replace("-", "_")):
            is_amount = role is Role.AMOUNT
            name = (
                require_number_column(table, given)
                if is_amount
                else require_column(table, given).name
            )
            if roles.get(name, role).is_input != role.is_input:
                raise InputError(f"{quoted(name)} cannot be both used and left out of the rules.")
            if role is Role.WEIGHT and roles.get(name) not in (None, role, Role.IGNORED):
                raise InputError(f"{quoted(name)} cannot be the weight and have another role.")
            roles[name] = role
    return roles


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"needs a date like 2021-03-31, not {text!r}") from None


def _setting_value(name: str, text: str) -> object:
    try:
        return json.loads(text) if text.startswith(("[", "{")) else text
    except ValueError as error:
        raise InputError(f"The value of {name} is not valid JSON: {error}.") from error


def split_assignment(text: str, flag: str, at_last: bool = True) -> tuple[str, str]:
    name, equals, value = text.rpartition("=") if at_last else text.partition("=")
    if not equals:
        raise InputError(f"{flag} takes NAME=VALUE, not {quoted(text)}.")
    return name, value


def require_number_column(table: Table, name: str) -> str:
    column = require_column(table, name)
    if column.kind is not Kind.NUMBER:
        raise InputError(f"{quoted(column.name)} is not a number column.")
    return column.name


def _special_codes(text: str, table: Table) -> tuple[str, tuple[float, ...]]:
    from rulegrove.services.data.preparing.special_codes import parse_special_codes

    name, codes = split_assignment(text, "--special")
    return name if name == ALL_COLUMNS else require_number_column(table, name), parse_special_codes(
        codes
    )


def with_setting(options: Any, path: list[str], value: object) -> Any:
    known = list(type(options).model_fields) if isinstance(options, Options) else []
    if path[0] not in known:
        raise InputError(
            f"There is no setting {quoted(path[0])} here, only {listing(known)}."
            if known
            else f"There is no setting {quoted(path[0])} here."
        )
    if len(path) > 1:
        value = with_setting(getattr(options, path[0]), path[1:], value)
    return options.changed(**{path[0]: value})
