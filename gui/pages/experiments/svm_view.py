"""The SVM experiment in detail: how one fold's columns and rules were chosen."""

from PySide6.QtWidgets import QTabWidget, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD, NEUTRAL
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import lay_out, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill
from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.research.experiments import FileResult
from rulegrove.models.research.svm import PruningStep, Ranking, SvmDetail, SvmFold
from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.fields import Field, Tone, remarks
from rulegrove.services.presenting.rules import rule_lines
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import shortened

MOST_BARS = 20
LONGEST_NAME = 30


class SvmView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._detail: SvmDetail | None = None
        self._dictionary = RAW_NAMES
        self.fold_box = chooser("Each fold ranks the columns and learns its rules anew.", 7)
        self.fold_box.currentIndexChanged.connect(self._show_fold)
        self.cards = Cards()
        self.ranking = Plot(
            "Column ranking", "Weight over the splits (reconstructed)", "Column", downwards=True
        )
        self.sizes = Plot("Accuracy by subset size", "Best columns kept", "Accuracy (optimistic)")
        self.roc = Plot(
            "Cumulative ROC", "Good training rows declined", "Bad training rows declined"
        )
        self.rules = Table(session, "SVM rules", "This fold has no rule, only the default.")
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(split((self.ranking, 3), (self.sizes, 2), across=True), "Columns")
        self.tabs.addTab(split((self.rules, 7), (self.roc, 4), across=True), "Rules and pruning")
        self.tabs.setCornerWidget(self.fold_box)
        lay_out(self, self.cards, (self.tabs, 1))

    def show_result(self, file: FileResult) -> None:
        assert isinstance(file.detail, SvmDetail)
        self._detail, project = file.detail, self._session.project
        self._dictionary = project.dictionary if file.is_of(project.table) else RAW_NAMES
        folds = {place: f"Fold {fold.number}" for place, fold in enumerate(file.detail.folds)}
        fill(self.fold_box, {**folds}, self.fold_box.currentData())
        self._show_fold()

    def _show_fold(self) -> None:
        if self._detail is None:
            return
        fold = self._detail.folds[self.fold_box.currentIndex()]
        self.cards.show_cards(_cards(fold))
        self._show_ranking(fold.derivation.ranking)
        self._show_sizes(fold.derivation.ranking)
        self._show_roc(fold.derivation.steps)
        self.rules.show_fields(_rule_fields(fold.derivation.steps, self._dictionary))

    def _show_ranking(self, ranking: Ranking) -> None:
        names = [self._dictionary.name(column) for column in ranking.columns[:MOST_BARS]]
        weights = ranking.weights[:MOST_BARS]
        self.ranking.clear()
        self.ranking.title.setText(
            "Column ranking (training rows)"
            if len(names) == len(ranking.columns)
            else f"Column ranking, first {len(names)} of {len(ranking.columns)} (training rows)"
        )
        short = [shortened(name, LONGEST_NAME) for name in names]
        self.ranking.set_ticks("left", short)
        places = range(len(names))
        tips = [f"{place + 1}. {names[place]}\nWeight {weights[place]:.3f}" for place in places]
        for name, colour, some in (
            ("Kept", ACCENT, slice(ranking.n_chosen)),
            ("Left out", NEUTRAL, slice(ranking.n_chosen, None)),
        ):
            self.ranking.bars(
                places[some], weights[some], colour, name, across=True, tips=tips[some]
            )

    def _show_sizes(self, ranking: Ranking) -> None:
        self.sizes.clear()
        accuracy, chosen = ranking.accuracy_by_size, ranking.n_chosen
        tips = [
            f"{size}, the last being {self._dictionary.name(name)}\nAccuracy {value:.3f}"
            for size, (name, value) in enumerate(zip(ranking.columns, accuracy, strict=True), 1)
        ]
        sizes = range(1, len(accuracy) + 1)
        self.sizes.line(sizes, accuracy, ACCENT, "On splits of the training rows", tips=tips)
        self.sizes.points([chosen], [accuracy[chosen - 1]], BAD, f"Chosen: {chosen}", size=11)
        self.sizes.item.getAxis("bottom").setTickSpacing(*[max(len(accuracy) // 6, 1)] * 2)

    def _show_roc(self, steps: tuple[PruningStep, ...]) -> None:
        self.roc.clear()
        kept, cut = ([step for step in steps if step.kept == stays] for stays in (True, False))
        x, y = _rates(kept)
        self.roc.line([0, 1], [0, 1], NEUTRAL, dashed=True, width=1)
        self.roc.line([0, *x, 1], [0, *y, 1], ACCENT)
        self.roc.points(x, y, ACCENT, "Kept rule", size=9, tips=_tips(kept, self._dictionary))
        self.roc.points(*_rates(cut), BAD, size=11, symbol="x", tips=_tips(cut, self._dictionary))
        self.roc.add_to_legend("Cut rule", BAD, "✖")


def _rates(steps: list[PruningStep]) -> tuple[list[float], list[float]]:
    return [s.false_positive_rate for s in steps], [s.true_positive_rate for s in steps]


def _tips(steps: list[PruningStep], dictionary: Dictionary) -> list[str]:
    return [
        f"{s.rule.id}: {describe_rule(s.rule, dictionary)}\nAUC {s.auc:.3f}, z {s.z:.2f}"
        for s in steps
    ]


def _cards(fold: SvmFold) -> list[Card]:
    found, rows = fold.derivation, f"held-out rows of fold {fold.number}"
    accuracy = METRICS["accuracy"].meaning
    tuning = f"Penalty {found.penalty:g}, kernel width (gamma) {found.gamma:g}."
    return [
        Card("SVM accuracy", f"{fold.svm_accuracy:.3f}", rows, f"{accuracy} {tuning}"),
        Card("Rule accuracy", f"{fold.rule_accuracy:.3f}", rows, accuracy),
        Card("Fidelity", f"{fold.fidelity:.3f}", rows, METRICS["fidelity"].meaning),
        Card(
            "Cleaned support vectors",
            f"{found.n_cleaned:,} of {found.n_support_vectors:,}",
            f"from {found.n_rows:,} training rows",
            "The support vectors that the SVM gets right. Rules are learnt from these alone.",
        ),
    ]


def _rule_fields(steps: tuple[PruningStep, ...], dictionary: Dictionary) -> list[Field]:
    return [
        Field(
            "Rule",
            [step.rule.id for step in steps],
            tip="The first rule is always kept; a later one must raise the AUC significantly.",
            below=remarks(["kept" if step.kept else "cut" for step in steps]),
            tones=[None if step.kept else Tone.BAD for step in steps],
        ),
        Field("Bad if", [rule_lines(step.rule, dictionary) for step in steps], wraps=True),
        Field(
            "AUC",
            [step.auc for step in steps],
            "{:.3f}".format,
            "On training rows, with the rules kept before it. z is the rise over its standard "
            "error; as the rules have seen these rows, it is a way to prune and no evidence.",
            below=remarks([f"z {step.z:.1f}" for step in steps]),
        ),
    ]
