"""What the user asks of the search."""

from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.rules.directions_dialog import DirectionsDialog
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import Folded, OptionsForm
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import button, heading
from rulegrove.models.settings.points import ONLY_FOR
from rulegrove.models.settings.rules import Method, RuleSettings


class RuleSettingsPanel(QWidget):
    def __init__(self, session: Session, method_button: QWidget) -> None:
        super().__init__()
        self._session = session
        defaults = RuleSettings()
        self.general = [OptionsForm(defaults, advanced) for advanced in (False, True)]
        self.by_method = {
            method: [OptionsForm(getattr(defaults, method), advanced) for advanced in (False, True)]
            for method in Method
        }
        for form in self.general:
            form.edited.connect(self._change)
        for method, forms in self.by_method.items():
            for form in forms:
                form.edited.connect(
                    lambda own, name=method.value: self._change(
                        self._settings.changed(**{name: own})
                    )
                )
        self.directions = button(
            "",
            self._ask_directions,
            "See how each column moves the result, overrule it, or fix its cuts.",
        )
        basic, advanced = zip(self.general, *self.by_method.values(), strict=True)
        folded = Folded("Advanced", *advanced)
        lay_out(self, heading("Search"), *basic, self.directions, method_button, folded, None)

    @property
    def _settings(self) -> RuleSettings:
        return self._session.project.settings.rules

    def refresh(self) -> None:
        settings = self._settings
        for form in self.general:
            form.show_options(settings)
        for method, forms in self.by_method.items():
            for form in forms:
                form.show_options(getattr(settings, method))
                form.setVisible(method is settings.method and bool(form.editors))
        for style, names in ONLY_FOR.items():
            for name in names:
                advanced = self.by_method[Method.POINTS][1]
                advanced.set_field_visible(name, style is settings.points.style)
        self.by_method[Method.POINTS][0].set_field_visible("style", not settings.imitate)
        data = self._session.project.settings.data
        columns = {*settings.directions, *settings.may_turn, *data.cuts, *data.rounding}
        n_set = len(columns.union(data.category_orders))
        self.directions.setText(
            f"Directions and cuts ({n_set} set)…" if n_set else "Directions and cuts…"
        )

    def _change(self, settings: RuleSettings) -> None:
        self._session.change_settings(rules=settings)

    def _ask_directions(self) -> None:
        dialog = DirectionsDialog(self._session, self)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._session.change_settings(data=dialog.settings.data, rules=dialog.settings.rules)
        dialog.deleteLater()
