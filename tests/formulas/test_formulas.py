import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.formulas.checking import with_parentheses
from rulegrove.services.data.formulas.evaluation import evaluate, holds
from rulegrove.services.data.formulas.parsing import (
    parse_condition,
    parse_formula,
    quote_name,
    unseen_categories,
)

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "a": [1.0, 6.0, NAN, -3.0, 0.0],
        "b": [2.0, 0.0, 4.0, NAN, 0.0],
        "home": pd.Categorical(["Rent", "own", None, "Rent", "other"]),
        "code": pd.Categorical(["007", "13", "13", None, "007"]),
        "limit": [36.0, 60.0, 36.0, 36.0, NAN],
        "emp.var rate": [1.0, 2.0, 3.0, 4.0, 5.0],
        "收入": [5.0, 4.0, 3.0, 2.0, 1.0],
        "born": pd.to_datetime(["2000-03-15", "2000-03-16", None, "1999-12-31", "2018-03-15"]),
        "asked": pd.to_datetime(["2018-03-15 17:30"] * 5),
    }
)
TABLE = Table("loans", FRAME, describe_columns(FRAME), units={"limit": "months"})


@pytest.mark.parametrize(
    "text",
    [
        "a > 0 AND b < 3 OR a IS NULL",
        "NOT (a > 0 AND b > 0)",
        "NOT (a > 0 OR b > 0)",
        "a NOT IN (1, -3) OR home <> 'Rent'",
        "a NOT BETWEEN 0 AND b",
        "a - (b - 1) * -2 >= ABS(a) - -1",
        "COALESCE(a, b, 0) = 4 OR NULLIF(b, 0) IS NULL",
        "CASE home WHEN 'own' THEN 1 WHEN 'Rent' THEN b END > 0",
        "CASE WHEN a > 0 THEN 'x' WHEN b > 0 THEN NULL ELSE home END IN ('x', 'other')",
        "born < DATE '2000-03-16' OR born IS NULL",
        "YEAR(COALESCE(born, asked)) = 2018 AND MONTH(asked) = 3",
    ],
)
def test_a_condition_means_what_it_does_in_a_database(text):
    formula = parse_condition(text, TABLE)
    database = duckdb.connect()
    database.register("loans", FRAME.astype({"home": object}))
    for sql in (text, with_parentheses(formula.tree).sql("duckdb")):
        answer = database.sql(f"SELECT COALESCE({sql}, FALSE) FROM loans").fetchall()
        assert holds(formula, FRAME).tolist() == [met for (met,) in answer]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / b", [0.5, NAN, NAN, NAN, NAN]),
        ("1 / 2 * A", [0.5, 3, NAN, -1.5, 0]),
        ("a > 0", [1, 1, NAN, 0, 0]),
        ("months_between(asked, born)", [216, 215, NAN, 218, 0]),
        ("MONTHS_BETWEEN('2000-05', born)", [1, 1, NAN, 4, -215]),
        ("asked = '2018-03-15'", [1, 1, 1, 1, 1]),
        ("home = ' RENT'", [1, 0, NAN, 1, 0]),
        ("limit = '36 months'", [1, 0, 1, 1, NAN]),
        ("code IN (007, 13.0)", [1, 1, 1, NAN, 1]),
        ('"emp.var rate" × 收入 ≥ 8 AND home ≠ ‘own’', [0, 0, NAN, 1, 0]),
    ],
)
def test_worked_values(text, expected):
    assert_array_equal(evaluate(parse_formula(text, TABLE), FRAME), expected)


def test_text_gives_categories_with_one_spelling():
    formula = parse_formula("CASE WHEN b = 0 THEN 'rent' WHEN a < 5 THEN home END", TABLE)
    values = evaluate(formula, FRAME)
    assert values.isna().tolist() == [False, False, True, False, False]
    assert len(values.cat.categories) == 1
    assert formula.columns == ("b", "a", "home")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("hom = 'x'", 'Did you mean "home"'),
        ('home = "mortgage"', "single quotes"),
        ("home > 'a'", "no order"),
        ("home = 5", "holds categories"),
        ("home + 1 > 2", "not a number"),
        ("a = 'many'", "holds numbers"),
        ("a > 40,000", "no commas"),
        ("a IN (40,000)", "no commas"),
        ("a > 10%", "without the %"),
        ("a > 10k", "cannot be used"),
        ("a b", "operator is missing"),
        ("a = NULL", "IS NULL"),
        ("1 < a < 5", "chained"),
        ("a + 1", "not a condition"),
        ("a >", "cannot be read"),
        ("(a > 1", "brackets"),
        ("home = 'x", "not closed"),
        ("born > '03/04/2000'", "not a date"),
        ("a > 1 --b", "cannot be used"),
        ("a > 1; b > 1", "cannot be used"),
        ("a IN (SELECT b)", "cannot be read|only numbers"),
        ("sqrt(a) > 1", "no function"),
        ("home LIKE 'r%'", "LIKE"),
        ("1 = 1", "no column"),
        ("a > 1e999", "not a number"),
        ("(" * 13 + "a > 1" + ")" * 13, "nested"),
        ("NOT " * 400 + "a > 1", "too intricate|cannot be read"),
        ("a" + " + a" * 400 + " > 1", "too intricate"),
        ("CASE " * 10 + "a" + " WHEN 1 THEN 1 WHEN 2 THEN 2 WHEN 3 THEN 3 END" * 10, "intricate"),
        ("a > 1" + " " * 2000, "at most 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_condition(text, TABLE)


def test_any_jumble_of_words_is_evaluated_or_refused_plainly():
    words = "a b home born 1 'x' '2020-01-01' ( ) ( ) , . + - * / = < AND OR NOT IN IS NULL TRUE "
    words += "BETWEEN CASE WHEN THEN ELSE END COALESCE( ABS( YEAR( NULLIF( MONTHS_BETWEEN("
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(2000):
        try:
            formula = parse_formula(" ".join(rng.choice(words.split(), rng.integers(1, 7))), TABLE)
        except InputError:
            continue
        assert len(evaluate(formula, FRAME)) == len(FRAME)
        accepted += 1
    assert accepted > 10


@pytest.mark.parametrize("name", ["end", 'say "hi"', "2nd", "a-b", "it’s ≤ [x]", "a.b", "abs"])
def test_any_name_can_be_written(name):
    frame = pd.DataFrame({name: [NAN, 1.0]})
    table = Table("loans", frame, describe_columns(frame))
    formula = parse_condition(f"{quote_name(name)} IS NULL", table)
    assert holds(formula, frame).tolist() == [True, False]


def test_a_misspelt_category_gets_a_remark():
    formula = parse_condition("home IN ('RENT', 'owm')", TABLE)
    assert unseen_categories(formula, TABLE) == [
        "No row has 'owm' in \"home\". Check the spelling."
    ]
