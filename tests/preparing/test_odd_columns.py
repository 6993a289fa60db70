"""Special codes, identifiers, infinity and repeated applicants."""

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dataset import Part
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import prepare, select
from rulegrove.services.data.preparing.overview import survey
from rulegrove.services.data.preparing.remarks import Topic
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.screening import without_leaks
from rulegrove.services.runtime.progress import Progress

N = 1200
SETTINGS = DataSettings(target="bad", bad=("1",))


def draw(low, high, seed=0):
    return np.random.default_rng([seed, abs(low), high]).integers(low, high, N).astype(float)


def mixed(values, *codes):
    return np.where(draw(0, 10, seed=5) == 0, np.resize(codes, N), values)


def table_of(**columns):
    frame = pd.DataFrame({"bad": draw(0, 2), **columns})
    return Table("loans", frame, describe_columns(frame))


def remarks(table, topic, settings=SETTINGS):
    return [r for r in survey(table, settings, Progress()).remarks if r.topic is topic]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (mixed(-draw(0, 600) * 10, 365243), (365243,)),
        (mixed(draw(0, 24), -7, -8, -9), (-9, -8, -7)),
        (mixed(draw(0, 9), 96, 98), (96, 98)),
        (mixed(draw(300, 850), 999), (999,)),
        (mixed(draw(0, 500) * 100, -99999, 9999999), (-99999, 9999999)),
        (mixed(draw(0, 90), -1), (-1,)),
        (draw(-2, 9), ()),
        (draw(-50, 50), ()),
        (mixed(draw(1, 100), 100), ()),
        (mixed(draw(0, 100), 99), ()),
        (np.resize([6.0, 12, 24, 36, 360], N), ()),
        (np.random.default_rng(0).lognormal(5, 1.5, N).round(-1), ()),
    ],
)
def test_special_codes_are_found_by_their_values(values, codes):
    assert prepare(table_of(x=values), SETTINGS, Progress()).bins[0].special_codes == codes


def test_codes_can_be_declared_for_all_columns_or_refused_for_one():
    table = table_of(a=draw(-9, 30), b=draw(0, 30), c=mixed(draw(0, 30), 9999))
    settings = SETTINGS.changed(special_codes={"*": (-7, -8), "c": ()})
    assert [b.special_codes for b in prepare(table, settings, Progress()).bins] == [
        (-8, -7),
        (),
        (),
    ]
    assert [remark.column for remark in remarks(table, Topic.SPECIAL_CODES)] == ["c"]


def test_infinity_gets_a_bin_of_its_own_at_either_end():
    values = pd.Series(mixed(draw(0, 90) / 7, np.inf, -np.inf))
    bins = prepare(table_of(x=values), SETTINGS, Progress()).bins[0]
    for code, end in ((0, -np.inf), (len(bins.cuts), np.inf)):
        condition = bins.condition(np.arange(bins.n_codes) == code)
        assert (condition.covers(values) == (values == end)).all()


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("x", np.cumsum(draw(1, 5000)), Role.IDENTIFIER),
        ("x", np.random.default_rng(0).permutation(30_000)[:N] + 5e5, Role.IDENTIFIER),
        ("客户编号", draw(0, 10**6), Role.IDENTIFIER),
        ("x", draw(1000, 10**6), Role.FEATURE),
        ("loan_amount", np.cumsum(draw(1, 5000)), Role.FEATURE),
    ],
)
def test_identifiers_are_told_from_amounts(name, values, role):
    assert assign_roles(table_of(**{name: values}), SETTINGS)[name].role is role


def test_chinese_names_are_set_aside_as_english_ones_are():
    names = ["collection_calls", "催收次数", "gender", "客户性别", "月收入"]
    table = table_of(**dict.fromkeys(names, draw(0, 5)))
    assert prepare(table, without_leaks(table, SETTINGS), Progress()).columns == ("月收入",)


def test_a_dropped_leak_keeps_its_reason():
    table = table_of(score=draw(0, 2) * 100 + draw(0, 50))
    assert "suspected leak" in assign_roles(table, without_leaks(table, SETTINGS))["score"].reason


def test_numbers_without_an_order_get_a_remark():
    branch, chance = draw(0, 20), draw(0, 100)
    rates = np.random.default_rng(1).permutation(20) * 4
    for bad, expected in ((chance < rates[branch.astype(int)], 1), (chance < branch * 4, 0)):
        assert len(remarks(table_of(x=branch, bad=bad * 1.0), Topic.UNORDERED)) == expected


@pytest.mark.parametrize("by", ["identifier", "copy"])
def test_an_applicant_stays_on_one_side(by):
    person = np.arange(N) % 300
    columns = {name: draw(0, 900, seed)[person] for seed, name in enumerate("abc")}
    if by == "identifier":
        columns = {"loan_id": person * 1.0, "a": draw(0, 900)}
    table = table_of(**columns)
    test = select(table, SETTINGS).parts == Part.TEST
    assert not set(person[test]) & set(person[~test])
    assert test.mean() == pytest.approx(0.25, abs=0.01)
    (remark,) = remarks(table, Topic.REPEATS, SETTINGS.changed(keep_repeats_together=False))
    assert "look too good" in remark.text


def test_rows_alike_by_chance_are_no_copies():
    table = table_of(a=draw(0, 5), b=draw(0, 7))
    apart = SETTINGS.changed(keep_repeats_together=False)
    assert (select(table, SETTINGS).parts == select(table, apart).parts).all()


def test_a_finer_column_has_no_less_information_value():
    step = draw(0, 30)
    coarse, fine = (pd.Categorical(values.astype(str)) for values in (step // 5, step))
    table = table_of(grade=coarse, sub_grade=fine, bad=(draw(0, 60) < step) * 1.0)
    overview = survey(table, SETTINGS, Progress())
    assert overview.information_value("sub_grade") >= overview.information_value("grade") > 0.3


def test_copied_rows_do_not_make_chance_look_like_codes():
    random = np.random.default_rng(0)
    columns = {
        "accounts": random.integers(0, 15, 1500) * 1.0,
        "income": random.normal(size=1500),
        "debt": random.normal(size=1500),
        "bad": (random.random(1500) < 0.3) * 1.0,
    }
    copied = table_of(**{name: np.tile(values, 10) for name, values in columns.items()})
    assert not remarks(copied, Topic.UNORDERED)
