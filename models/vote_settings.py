"""The settings of the Vote method."""

from models.options import Options, setting


class VoteSettings(Options):
    phi: float = setting(
        0.2,
        "Pre-selection share (phi)",
        "A rule is a candidate if it is in this top share by two of precision, coverage and "
        "shortness.",
        ge=0.01,
        le=1,
    )
    shorten: bool = setting(
        False, "Shorten rules first", "Drop conditions that add little to a rule's precision."
    )
    population: int = setting(
        100, "Population", "Rule sets kept in each generation.", advanced=True, ge=4, le=2000
    )
    generations: int = setting(
        100, "Generations", "Rounds of the search.", advanced=True, ge=1, le=100_000
    )
