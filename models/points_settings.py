"""The settings of the Points method."""

from models.options import Options, setting


class PointsSettings(Options):
    population: int = setting(
        60, "Population", "Rule sets kept in each generation.", advanced=True, ge=4, le=2000
    )
    generations: int = setting(
        150, "Generations", "Rounds of the search.", advanced=True, ge=1, le=100_000
    )
