"""The flags that say how a column may act in rules: its direction, its order and its cuts."""

import argparse
import csv
from collections.abc import Iterator

from rulegrove.models.table import Kind, Table
from rulegrove.services.cli.data_options import require_number_column, split_assignment

TURNS = "turns"
FLAGS = {
    "direction": (f"COL=raises|lowers|{TURNS}", "what a higher value may do to the risk"),
    "order": ("COL=A,B,C", "a column's categories, lowest first; COL= for no order"),
    "cuts": ("COL=10,20", "the only thresholds that rules may use"),
    "round": ("COL=STEP", "thresholds are multiples of this"),
}


def add_shape_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("directions and thresholds (each can be repeated)")
    for flag, (metavar, meaning) in FLAGS.items():
        group.add_argument(f"--{flag}", action="append", default=[], metavar=metavar, help=meaning)


def shape_settings(options: argparse.Namespace, table: Table) -> dict[str, object]:
    """By dotted name; None where no flag was given."""
    from rulegrove.services.data.preparing.ordered_categories import checked_order, spelt_order
    from rulegrove.services.data.preparing.outcome import require_column
    from rulegrove.services.rules.shaping import parse_cuts, parse_step

    def given(flag: str) -> Iterator[tuple[str, str]]:
        for text in getattr(options, flag):
            # A category such as ">= 5" holds an equals sign more often than a column's name does.
            name, value = split_assignment(text, f"--{flag}", at_last=flag != "order")
            yield require_column(table, name).name, value

    orders = {
        name: checked_order(table, name, next(csv.reader([text], skipinitialspace=True)))
        for name, text in given("order")
    }
    directions = dict(given("direction"))
    for name in directions:
        if require_column(table, name).kind is not Kind.NUMBER and not orders.get(name):
            orders[name] = spelt_order(table, name)
    named: dict[str, object] = {
        "rules.directions": {name: way for name, way in directions.items() if way != TURNS},
        "rules.may_turn": tuple(name for name, way in directions.items() if way == TURNS),
        "data.category_orders": orders,
        "data.cuts": {
            require_number_column(table, name): parse_cuts(text) for name, text in given("cuts")
        },
        "data.rounding": {
            require_number_column(table, name): parse_step(text) for name, text in given("round")
        },
    }
    return {name: value or None for name, value in named.items()}
