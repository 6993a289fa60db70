"""The sheet is read as a person would, from its words, and must give the scorer's totals."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegrove.models.bins import CategoryBins, NumberBins
from rulegrove.models.dictionary import RAW_NAMES
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import only
from rulegrove.services.presenting.sheet.table import project_sheet, rule_sheet
from rulegrove.services.presenting.text import text_table
from rulegrove.services.rules.bands import by_shared_conditions, column_bands
from rulegrove.services.rules.scoring import count_votes, score_rows

LABELS = ("a", "b", "c", "d")
FRAME = pd.DataFrame(
    {"x": [-9, -8, 0, 1, 1.5, 2, 3, 4, 9, np.nan], "kind": [*LABELS, " A", "new", None, *"abc"]}
)
BINS = {
    "x": NumberBins("x", (1.0, 2.0), special_codes=(-9.0,)),
    "kind": CategoryBins("kind", tuple((label,) for label in LABELS), 0, 0),
}


def some(values):
    return st.lists(st.sampled_from(values), unique=True, max_size=2).map(tuple)


bounds = st.lists(st.sampled_from([-math.inf, 0, 1, 2, 3, math.inf]), min_size=2, unique=True)
intervals = st.builds(
    lambda edges, *rest: Interval("x", *sorted(edges[:2]), *rest),
    *(bounds, st.booleans(), st.booleans(), some([-9.0, 2.0]), some([-8.0, 9.0])),
)
label_sets = st.builds(
    CategorySet, st.just("kind"), some([*LABELS, "B", "new"]), st.booleans(), st.booleans()
)


def points_set(*tests_and_points):
    rules = (Rule(f"R{n}", t, p > 0, p) for n, (t, p) in enumerate(tests_and_points, start=1))
    return RuleSet(tuple(rules), Combination.POINTS)


@given(st.lists(intervals, min_size=1, max_size=5) | st.lists(label_sets, min_size=1, max_size=5))
def test_each_value_is_in_one_band_which_holds_just_the_rules_that_apply(tests):
    rule_set, column = points_set(*(((t,), 2**n) for n, t in enumerate(tests))), tests[0].column
    for bins in (BINS[column], None):
        bands = column_bands(rule_set.rules, bins)
        inside = np.array([band.condition.covers(FRAME[column]) for band in bands])
        totals = [sum(rule.weight for rule in band.rules) for band in bands]
        assert (inside.sum(axis=0) == 1).all()
        assert (totals @ inside).tolist() == score_rows(rule_set, FRAME).score.tolist()


def rows_in(text, values, named):
    if found := re.fullmatch(r"(\d+)(?: to (\d+)|( or more))?", text):
        last = math.inf if found[3] else int(found[2] or found[1])
        return values.between(int(found[1]), last).to_numpy()
    if found := re.fullmatch(r"(?:over ([\d,.]+?))?(?:, )?(?:up to ([\d,.]+))?", text):
        low, high = (float((bound or "nan").replace(",", "")) for bound in found.groups())
        return (~(values <= low) & ~(values > high)).to_numpy()
    is_other = ~values.isin(named) & text.endswith("any other")
    return (values.isin(re.findall('"(.*?)"', text)) | is_other).to_numpy()


@pytest.mark.parametrize("scale", [None, Scale(600, 50, 40)])
def test_the_printed_bands_give_the_scores_shares_and_bad_rates(german_points, scale):
    rules, frame = german_points.chosen_rules, german_points.table.frame
    alone = tuple(rule for rule in rules.rule_set.rules if len(rule.conditions) == 1)
    rule_set = replace(rules.rule_set, rules=alone)
    sample = training_sample(german_points.table, rules.dataset)
    sheet = rule_sheet(ScoreUnits(rule_set, scale), RAW_NAMES, rules.dataset, [sample])
    heads, texts, points, shares, rates = (list(field.values) for field in sheet.fields[:5])
    totals = np.full(len(frame), float(re.match(r"Start at (-?\d+)", sheet.use)[1]))
    training, bad = rules.dataset.parts == 1, (frame["creditability"] == "bad").to_numpy()
    spreads = dict.fromkeys(heads, 0)
    for head, text, added, share, rate in zip(heads, texts, points, shares, rates, strict=True):
        block = " ".join(t for h, t in zip(heads, texts, strict=True) if h == head)
        rows = rows_in(text, frame[head], re.findall('"(.*?)"', block))
        totals += added * rows
        spreads[head] = spreads[head] + added * rows[training]
        assert (share, rate) == pytest.approx((rows[training].mean(), bad[rows & training].mean()))
    scores = score_rows(rule_set, frame).score
    assert totals.tolist() == (scale.scaled(scores) if scale else scores).tolist()
    strengths = [added.std() for added in spreads.values()]
    assert strengths == sorted(strengths, reverse=True)
    assert "missing" not in text_table(sheet.fields, 200) and len(sheet.footnotes) == 2


@pytest.mark.parametrize(
    ("values", "bands"),
    [
        ([0, 1, 2, 7], ["0", "1", "2 to 3", "4 or more"]),
        ([0, 1.5, 2, 7], ["up to 0", "over 0, up to 1", "over 1, up to 3", "over 3"]),
        ([-1, 1, 2, 7], ["up to 0", "over 0, up to 1", "over 1, up to 3", "over 3"]),
    ],
)
def test_only_counts_are_banded_as_whole_numbers(german_points, values, bands):
    name, dataset = "duration_in_month", german_points.chosen_rules.dataset
    rule_set = points_set(*(((Interval(name, low),), 5) for low in (0, 1, 3)))
    sample = training_sample(german_points.table, dataset)
    frame = sample.frame.assign(**{name: np.resize(np.array(values, float), len(sample.frame))})
    sample = replace(sample, frame=frame, _matched={})
    sheet = rule_sheet(ScoreUnits(rule_set), RAW_NAMES, dataset, [sample])
    assert [line.text for line in sheet.lines] == bands
    assert any("rounded up" in note for note in sheet.footnotes) == (bands[0] == "0")


def test_the_lines_of_a_vote_give_its_votes(german_vote):
    rules, frame = german_vote.chosen_rules, german_vote.table.frame
    sheet = project_sheet(german_vote, ScoreUnits(rules.rule_set), rules.dataset)
    votes = {"bad": np.zeros(len(frame)), "good": np.zeros(len(frame))}
    for line, text in zip(sheet.lines, only(sheet.fields, "effect")[0].values, strict=True):
        for count, side in re.findall(r"(\d+) (bad|good)", text):
            votes[side] += int(count) * Rule("", line.conditions, True).covers(frame)
    expected = count_votes(rules.rule_set, score_rows(rules.rule_set, frame).matches)
    assert np.array_equal(list(votes.values()), expected)


@pytest.mark.parametrize("outcome", ["price", "loss", "grade"])
def test_the_lines_give_the_predicted_number_or_class(predicting, outcome):
    project = predicting[outcome]
    rules, frame = project.chosen_rules, project.table.frame
    rule_set, training = rules.rule_set, rules.dataset.parts == 1
    sheet = project_sheet(project, ScoreUnits(rule_set), rules.dataset)
    assert "one band in each column" in sheet.use or "each IF" in sheet.use
    totals = np.tile(rule_set.class_bases or [rule_set.base], (len(frame), 1)).astype(float)
    for position, line in enumerate(sheet.lines):
        rows, text = Rule("", line.conditions, True).covers(frame), sheet.fields[2].text(position)
        actual, shown = frame[outcome][rows & training], sheet.fields[4].values[position]
        if rule_set.classes:
            found = (re.search(rf"{re.escape(name)} ([-+]\d+)", text) for name in rule_set.classes)
            totals[rows] += [int(points[1]) if points else 0 for points in found]
            assert shown.endswith(f" {actual.value_counts(normalize=True).max():.0%}")
        else:
            totals[rows] += float(text.replace(",", ""))
            assert shown == pytest.approx(actual.mean())
    predicted = totals.argmax(axis=1) if rule_set.classes else totals[:, 0].clip(*rule_set.bounds)
    assert predicted == pytest.approx(score_rows(rule_set, frame).score)


def test_shared_conditions_are_written_once():
    a, b, c, d = (Interval(name, 0) for name in "abcd")
    rules = points_set(((a, b, c), 1), ((d, c), 2), ((d, b, a), 3), ((b, a), 4)).rules
    assert by_shared_conditions(rules[:3]) == [((a, b), (rules[0], rules[2])), ((d,), (rules[1],))]
    assert by_shared_conditions(rules)[0] == ((a,), (rules[0], rules[2], rules[3]))


def test_the_footnotes_say_how_all_that_has_no_line_scores(german_points):
    term, amount = "duration_in_month", "credit_amount"
    rule_set = points_set(
        ((Interval(term, 12, includes_missing=True),), 7),
        ((Interval(amount, 5000),), 9),
        ((Interval(amount, 900, includes_missing=True),), 2),
        ((Interval(term, 6, includes_missing=True), Interval(amount, 100)), 5),
        ((Interval(term, 30),), 99),
    )
    off = replace(rule_set.rules[-1], enabled=False)
    rule_set = replace(rule_set, rules=(*rule_set.rules[:-1], off))
    sheet = rule_sheet(ScoreUnits(rule_set), RAW_NAMES, german_points.front.dataset, [])
    assert [line.name for line in sheet.lines] == [
        f"{amount}: up to 900",
        f"{amount}: over 900, up to 5,000",
        f"{amount}: over 5,000",
        f"{term}: up to 12",
        f"{term}: over 12",
        f"IF {term} > 6 † AND {amount} > 100",
    ]
    assert only(sheet.fields, "effect")[0].values == [0, 2, 11, 0, 7, 5]
    missing, switched = sheet.footnotes
    assert [text for text in sheet.fields[1].values if "†" in text] == ["over 900, up to 5,000 †"]
    assert "the band marked †, and otherwise scores as the column's riskiest band" in missing
    assert "or are marked †" in missing and "R5" in switched
    only_missing = points_set(
        ((Interval(term, 6),), 4),
        ((Interval(term, high=6, includes_missing=True),), 1),
        ((Interval(term, includes_missing=True, includes_numbers=False),), 2),
    )
    sheet = rule_sheet(ScoreUnits(only_missing), RAW_NAMES, german_points.front.dataset, [])
    assert f"Such a value gets +3 in {term}." in sheet.footnotes[0]
