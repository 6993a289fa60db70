"""How each input may act in rules: what was found, and what the user has set instead."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from rulegrove.models.bins import CategoryBins
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.evidence import Trend
from rulegrove.models.settings.pipeline import MAX_FIXED_CUTS, Settings
from rulegrove.models.settings.rules import Direction
from rulegrove.models.table import Kind, category_key
from rulegrove.services.data.preparing.ordered_categories import MOST_CATEGORIES, order_by_spelling
from rulegrove.services.data.preparing.roles import input_columns
from rulegrove.services.data.preparing.traits import AgeScale, traits_of
from rulegrove.services.runtime.phrases import quoted

GROUPED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")


class Way(StrEnum):
    AS_FOUND = "as_found"
    RAISES = Direction.RAISES_RISK.value
    LOWERS = Direction.LOWERS_RISK.value
    TURNS = "turns"


@dataclass(frozen=True, slots=True)
class ColumnShape:
    column: str
    is_number: bool
    categories: tuple[str, ...]  # Empty for a number, or if there are too many to order.
    order: tuple[str, ...]
    found: Trend | None  # None before Points has seen the column in an order.
    way: Way
    is_age: bool = False  # Then, unless a way is set, being older only lowers the risk.


def column_shapes(project: Project, settings: Settings) -> list[ColumnShape]:
    front, table, rules = project.front, project.table, settings.rules
    trends = {own.column: own.trend for own in front.trends} if front else {}
    bins = {own.column: own for own in project.model.dataset.bins} if project.model else {}
    in_use, shapes = set(input_columns(table, settings.data)), []
    for column in (own for own in table.columns if own.name in in_use):
        name, is_number = column.name, column.kind is Kind.NUMBER
        values = () if is_number else table.frame[name].dropna().unique()
        categories = sorted(values, key=category_key) if len(values) <= MOST_CATEGORIES else []
        order = order_by_spelling(categories)
        if isinstance(own := bins.get(name), CategoryBins):
            order = own.labels[: own.n_ordered]
        order = settings.data.category_orders.get(name, order)
        way = Way.TURNS if name in rules.may_turn else Way(rules.directions.get(name, Way.AS_FOUND))
        is_age = traits_of(table, name).age not in (None, AgeScale.NO_ORDER)
        is_age &= bool(settings.data.bad)  # Other outcomes are no risk.
        shapes.append(
            ColumnShape(name, is_number, tuple(categories), order, trends.get(name), way, is_age)
        )
    return shapes


def with_way(settings: Settings, shape: ColumnShape, way: Way) -> Settings:
    name, rules = shape.column, settings.rules
    directions = {column: own for column, own in rules.directions.items() if column != name}
    if way in (Way.RAISES, Way.LOWERS):
        directions[name] = Direction(way.value)
    may_turn = (*(own for own in rules.may_turn if own != name), *[name] * (way is Way.TURNS))
    if way is not Way.AS_FOUND and not shape.is_number:
        if not shape.order:
            raise InputError(f"Put the categories of {quoted(name)} in order first.")
        settings = with_order(settings, shape, shape.order)  # Or other rows might not show it.
    return settings.changed(rules=rules.changed(directions=directions, may_turn=may_turn))


def with_order(settings: Settings, shape: ColumnShape, order: tuple[str, ...]) -> Settings:
    orders = settings.data.category_orders | {shape.column: order}
    settings = settings.changed(data=settings.data.changed(category_orders=orders))
    return settings if order else with_way(settings, shape, Way.AS_FOUND)


def with_cuts(settings: Settings, column: str, text: str) -> Settings:
    """An empty text leaves the cuts to the search."""
    cuts = settings.data.cuts | {column: parse_cuts(text)}
    return settings.changed(data=settings.data.changed(cuts={c: v for c, v in cuts.items() if v}))


def with_rounding(settings: Settings, column: str, text: str) -> Settings:
    others = {name: step for name, step in settings.data.rounding.items() if name != column}
    rounding = others | {column: parse_step(text)} if text.strip() else others
    return settings.changed(data=settings.data.changed(rounding=rounding))


def parse_step(text: str) -> float:
    steps = parse_cuts(text)
    if len(steps) != 1 or steps[0] <= 0:
        raise InputError(f"A rounding step is one number above 0, not {quoted(text)}.")
    return steps[0]


def parse_cuts(text: str) -> tuple[float, ...]:
    """Numbers between commas, semicolons or spaces. They rise, so 10,000 cannot pass for two."""
    plain = text
    if ";" in text or ", " in text or re.search(r",0\d\d(?!\d)", text):
        plain = GROUPED_THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
    parts = [part for part in re.split(r"[,;\s]+", plain) if part]
    try:
        cuts = tuple(map(float, parts))
    except ValueError:
        cuts = (math.nan,)
    is_doubtful = (";" in plain and "," in plain) or any(re.match(r"0\d", part) for part in parts)
    if is_doubtful or not all(map(math.isfinite, cuts)) or list(cuts) != sorted(set(cuts)):
        raise InputError(f"Write rising numbers such as 0.5, 10, 2500, and not {quoted(text)}.")
    if len(cuts) > MAX_FIXED_CUTS:
        raise InputError(f"A column can have at most {MAX_FIXED_CUTS} cut points.")
    return cuts
