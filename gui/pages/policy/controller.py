"""What the tabs of the Policy page share: the policy, the rows on show, and the way to edit."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.text import chooser, fill, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.edits import Edit, SaveVersion
from rulegrove.models.policy.policy import Policy, state_of
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Role
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.policy.monitoring.monitor import live_sample
from rulegrove.services.runtime.phrases import shortened

# A rule's matches are remembered, so four rules cost about as much as reading one column.
RULES_PER_CELL = 4
CHANGED_MEANWHILE = "The policy was changed while this was running, so nothing was done. Try again."


class PolicyController(QObject):
    rows_chosen = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.session = session
        self.rows = chooser(
            "The rows behind the figures. Edits made while test rows are on show are marked in "
            "the change log and the report, as those rows are then no fair test.",
            17,
        )
        self.rows.setAccessibleName("Figures from")
        self.rows.currentIndexChanged.connect(self.rows_chosen)
        self.reason = QLineEdit(placeholderText="Reason for the next change (optional)")
        self.reason.setToolTip(tooltip("Goes into the change log with your next change."))
        self.shows_test_metrics: Callable[[], bool] = lambda: False
        self._own: dict[Rows, Sample] = {}
        self._live: Sample | None = None
        self._own_key: object = None
        self._live_key: object = None

    @property
    def policy(self) -> Policy:
        return policy_of(self.session.project)

    @property
    def sample(self) -> Sample | None:
        """None in a project without customer data."""
        return self._samples().get(self.rows.currentData())

    @property
    def part(self) -> Rows:
        return Rows(self.rows.currentData())

    @property
    def live(self) -> Sample | None:
        return self._live

    @property
    def units(self) -> ScoreUnits:
        return ScoreUnits.of(self.policy)

    @property
    def state(self) -> object:
        """For `Derived`: all that the figures of a tab can depend on."""
        policy, dictionary = self.policy, self.session.project.dictionary
        return state_of(policy), policy.economics, policy.reference, dictionary, self.sample

    @property
    def cells(self) -> int:
        """For `Derived`: how much work the figures of one tab are."""
        return len(self.sample or ()) * (1 + len(self.policy.rule_set.rules) // RULES_PER_CELL)

    def follow_project(self) -> None:
        """Samples outlive edits, so that switching a rule matches no rule again."""
        table, policy = self.session.project.table, self.policy
        dataset = policy.front.dataset
        if (key := (table, dataset)) != self._own_key:
            self._own_key, self._own = key, {}
            if 0 < len(table) == len(dataset.outcome):
                naming = columns_with_role(table, dataset.settings, Role.IDENTIFIER)
                self._own = project_samples(table, dataset, tuple(naming))
        live = policy.live
        live_key = (live.batches, live.counted, dataset, set(policy.columns))
        if live_key != self._live_key:
            self._live_key, self._live = live_key, live_sample(policy)
        names: dict[object, str] = {
            part.value: f"{part.phrase.capitalize()} ({len(sample):,})"
            for part, sample in self._samples().items()
        }
        fill(self.rows, names, self.rows.currentData())

    def edit(self, edit: Edit) -> bool:
        return self.commit(lambda project, *why: edit_project(project, edit, *why))

    def commit(self, change: Callable[[Project, str, bool], Project]) -> bool:
        """`change` takes the project, the reason, and whether test figures are on screen."""
        try:
            project = change(self.session.project, self.reason.text(), self.shows_test_metrics())
        except InputError as error:
            self.session.worker.failed.emit(error)
            return False
        self._take(project)
        return True

    def is_unchanged_since(self, project: Project) -> bool:
        """A job's result must not overwrite what the user did while it ran."""
        now = self.session.project
        if (now.policy or (now.front, now.chosen)) == (
            project.policy or (project.front, project.chosen)
        ):
            return True
        self.session.worker.failed.emit(InputError(CHANGED_MEANWHILE))
        return False

    def take_from_job(self, before: Project, after: Project) -> None:
        if self.is_unchanged_since(before):
            self._take(replace(self.session.project, policy=after.policy))

    def _take(self, project: Project) -> None:
        self.reason.clear()
        log = policy_of(project).log[len(self.policy.log) :]
        # Versions that were saved around the change are not what the user did.
        said = next((c for c in log if not isinstance(c.edit, SaveVersion)), log[-1]).text
        self.session.apply(project, shortened(said, 60))
        self.session.announced.emit(shortened(f"{said}.", 140))

    def _samples(self) -> dict[Rows, Sample]:
        """Live cases cannot be decided if they lack a column that a knock-out tests."""
        live = self._live
        is_usable = live and all(live.can_run(k) for k in self.policy.knock_outs if k.enabled)
        return self._own | ({Rows.LIVE: live} if live and is_usable else {})


class Tab(QWidget):
    """`refresh` is called only while the tab is on show."""

    needs_rows = True
    uses_chosen_rows = True

    def __init__(self, controller: PolicyController) -> None:
        super().__init__()
        self.controller, self.session = controller, controller.session

    def refresh(self) -> None:
        raise NotImplementedError

    def wait(self) -> None:
        """The figures on show are about to be replaced by the worker's.

        The status bar names that work for as long as it runs.
        """
