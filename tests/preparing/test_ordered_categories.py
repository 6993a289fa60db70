import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rulegrove.models.errors import InputError
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.preparing.ordered_categories import order_by_spelling, recognised_order
from rulegrove.services.rules.shaping import parse_cuts


@pytest.mark.parametrize(
    ("order", "apart"),
    [
        (["0", "1", "2", "3+"], []),
        (["36 months", "60 months"], []),
        (["< 1 year", "1 year", "2 years", "10+ years"], ["unknown"]),
        (["... < 100 DM", "100 <= ... < 500 DM", "... >= 1000 DM"], ["no savings"]),
        (["$0", "$1-24,999", "$25,000-49,999", "$100,000+"], ["Not displayed"]),
        (["under 25", "25 to 40", "over 40"], []),
        (["AA", "A+", "A", "A-", "B", "E"], ["HR"]),
        (["A1", "A2", "B1", "G5"], []),
        ([], ["6 months", "1 year", "2 years"]),
        ([], ["car", "house", "2nd home"]),
        ([], ["P", "Q", "R"]),
    ],
)
def test_an_order_is_read_from_the_spelling(order, apart):
    assert order_by_spelling(sorted(order + apart, reverse=True)) == tuple(order)


def test_letters_are_ordered_only_if_the_outcome_follows_them():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, 2000)
    values = pd.Series(np.array(list("ABCD"))[codes], dtype="category")

    def order(*rates):
        return recognised_order(values, (rng.random(2000) < np.take(rates, codes))[:, None] * 1.0)

    assert order(0.1, 0.2, 0.3, 0.4) == tuple("ABCD")
    assert order(0.1, 0.4, 0.1, 0.3) == order(0.2, 0.2, 0.2, 0.2) == ()


@pytest.fixture
def fit(tmp_path):
    """The risk zigzags over 0, 1, 2, 3+, and rises over low, medium, high."""
    rng = np.random.default_rng(0)
    late, level = rng.integers(0, 4, 800), rng.integers(0, 3, 800)
    bad = rng.random(800) < expit(np.take([-2.5, -1.2, -1.9, 0], late) + level / 2)
    names = np.take(["0", "1", "2", "3+"], late), np.take(["low", "medium", "high"], level)
    frame = pd.DataFrame({"late": names[0], "level": names[1], "bad": bad * 1})
    frame.to_csv(tmp_path / "loans.csv", index=False)
    command = ["fit", str(tmp_path / "loans.csv"), "--target", "bad", "--bad", "1"]
    command += ["--set", "forest.n_trees=10", "--set", "rules.points.generations=2"]
    return lambda *flags: run_command([*command, "--out", str(tmp_path / "p.grove"), *flags])


@pytest.mark.parametrize("style", ["clear", "compact"])
def test_ordered_categories_take_a_direction_and_form_ranges(fit, style, tmp_path, capsys):
    flags = ("--order", "level=low,medium,high", "--direction", "level=raises", "--style", style)
    assert fit("--direction", "late=raises", *flags) == 0
    capsys.readouterr()
    run_command(["rules", str(tmp_path / "p.grove"), "--json"])
    orders, tested = {"late": ["0", "1", "2", "3+"], "level": ["low", "medium", "high"]}, set()
    for rule in json.loads(capsys.readouterr().out)["rules"]:
        for own in rule["conditions"]:
            passes = [(name in own["labels"]) != own["negated"] for name in orders[own["column"]]]
            assert passes == sorted(passes, reverse=rule["points"] < 0)
            tested.add(own["column"])
    assert tested == set(orders)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--direction", "level=raises"], "show no order"),
        (["--order", "level=low,huge"], 'no category "huge"'),
        (["--order", "level=low,low"], "each once"),
        (["--cuts", "level=1"], "not a number column"),
    ],
)
def test_what_cannot_be_ordered_or_cut_is_refused(fit, flags, message, capsys):
    assert fit(*flags) != 0
    assert message in capsys.readouterr().err


def test_cut_points_are_read_as_people_type_them():
    assert parse_cuts("10,20,300") == parse_cuts("10; 20 300") == (10, 20, 300)
    assert parse_cuts("10,000, 25,500") == parse_cuts("10,000 25,500") == (10_000, 25_500)
    for text in ("20, 10", "ten", "0,5; 1,5", "nan", "0,05"):
        with pytest.raises(InputError, match="rising numbers"):
            parse_cuts(text)


def test_ratings_lie_in_the_order_of_their_words():
    found = order_by_spelling(["Good", "No_Garage", "Very_Poor", "Typical", "Fair"])
    assert found == ("Very_Poor", "Fair", "Typical", "Good")
