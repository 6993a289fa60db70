import pytest

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import CategorySet
from rulegrove.services.rules.wording import describe_condition

SCALE = [letter + step for letter in "ABC" for step in "123"]


@pytest.mark.parametrize(
    ("order", "labels", "wanted"),
    [
        (SCALE, SCALE[1:7], '"A2" to "C1"'),
        (SCALE, [*SCALE[:5], "C3"], '"A1" to "B2" or "C3"'),
        (SCALE, SCALE[:4], '"A1", "A2", "A3" or "B1"'),
        ("ABCDEFG", "CDEFG", '"C" to "G"'),
        # Training never saw A3 or D, so the rule does not hold for them.
        (SCALE[:2] + SCALE[3:], SCALE[:2] + SCALE[3:6], '"A1", "A2", "B1", "B2" or "B3"'),
        ("ABCEFG", "ABCEF", '"A", "B", "C", "E" or "F"'),
        ("ACBDEF", "ABCDE", '"A", "B", "C", "D" or "E"'),
        ((), "ABCDE", '"A", "B", "C", "D" or "E"'),
    ],
)
def test_only_an_unbroken_run_of_grades_is_written_as_a_range(order, labels, wanted):
    test, dictionary = CategorySet("x", tuple(labels)), Dictionary(orders=(("x", tuple(order)),))
    assert describe_condition(test, dictionary) == f"x is {wanted}"
    assert " to " not in describe_condition(test, dictionary, raw=True)
