"""The flags that say how to read a data file, for every command that takes one."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from rulegrove.models.table import Kind, ReadOptions

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
DECIMAL_NAMES = {"point": ".", "comma": ","}


def add_read_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the data file (each is worked out if not given)")
    group.add_argument("--encoding", help="such as utf-8, utf-16, cp1252 or gbk")
    group.add_argument(
        "--separator",
        type=lambda text: SEPARATOR_NAMES.get(text.lower(), text),
        help="comma, semicolon, tab, space, or any one character",
    )
    group.add_argument(
        "--decimal",
        type=lambda text: DECIMAL_NAMES.get(text.lower(), text),
        choices=(".", ","),
        metavar="MARK",
        help="the decimal mark: point or comma",
    )
    group.add_argument(
        "--header-row",
        type=_row_number,
        metavar="N",
        help="the row with the column names, counted from 1; 0 if there is none",
    )
    group.add_argument("--sheet", help="the sheet of a workbook, or the file within a zip")
    group.add_argument(
        "--date-order", choices=("dmy", "mdy", "ymd"), help="how to read a date like 03/04/05"
    )
    group.add_argument(
        "--day-count",
        choices=("excel", "sas"),
        help="whether a date like 18000 counts from 1900 or 1960",
    )
    group.add_argument(
        "--kind",
        dest="kinds",
        type=_column_kind,
        action="append",
        default=[],
        metavar="COL=KIND",
        help=f"read a column as one of: {', '.join(Kind)}; may be repeated",
    )


def read_options(args: Namespace) -> ReadOptions:
    given = {name: getattr(args, name, None) for name in ReadOptions.model_fields}
    return ReadOptions.model_validate({**given, "kinds": dict(args.kinds)})


def _row_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"'{text}' is no row number; count from 1, or give 0 for no header")
    return int(text)


def _column_kind(text: str) -> tuple[str, Kind]:
    column, _, kind = text.rpartition("=")
    if not column or kind.lower() not in tuple(Kind):
        raise ArgumentTypeError(f"'{text}' is not COL=KIND with a kind of: {', '.join(Kind)}")
    return column, Kind(kind.lower())
