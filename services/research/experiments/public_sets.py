"""The small public data sets that come with the program, for the fuzzy and SVM experiments."""

from dataclasses import dataclass, replace

from rulegrove.models.settings.pipeline import DataSettings, Role, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.runtime.embedded import RESOURCES

CREDIT = "From the UCI Machine Learning Repository, under CC BY 4.0. The manual credits each set."


@dataclass(frozen=True, slots=True)
class PublicSet:
    title: str
    file: str
    target: str
    bad: str = ""  # The rarer of two classes.
    identifier: str = ""

    def read(self, settings: Settings) -> Source:
        """With every column, and folds drawn row by row, as in the papers."""
        table = replace(read_table(RESOURCES / "uci" / self.file), name=self.title)
        roles = {name: Role.FEATURE for name in table.frame if name != self.target}
        data = DataSettings(
            target=self.target,
            bad=(self.bad,) if self.bad else (),
            roles=roles | ({self.identifier: Role.IGNORED} if self.identifier else {}),
            holdout=0,
            seed=settings.data.seed,
            keep_repeats_together=False,
            find_special_codes=False,
        )
        return Source(table, settings.changed(data=data), may_leak=False)


BREAST = PublicSet("Breast", "breast_wisconsin.csv", "diagnosis", "malignant", "sample_id")
HEART = PublicSet("Heart", "heart_statlog.csv", "heart_disease", "present")
PUBLIC_SETS = {
    "fuzzy": (
        BREAST,
        PublicSet("Ecoli", "ecoli.csv", "site", identifier="sequence_name"),
        PublicSet("Bupa", "bupa.csv", "selector", "group 1"),
        HEART,
        PublicSet("Ionosphere", "ionosphere.csv", "radar_return", "bad"),
        PublicSet("SPECT", "spect.csv", "diagnosis", "normal"),
    ),
    "svm": (
        HEART,
        BREAST,
        PublicSet("Australian", "australian_credit.csv", "decision", "approved"),
        PublicSet("Sonar", "sonar.csv", "object", "rock"),
    ),
}


def public_sources(experiment: str, settings: Settings) -> list[Source]:
    return [public.read(settings) for public in PUBLIC_SETS[experiment]]
