"""A form for any settings, built from their fields' titles, tooltips and limits."""

from collections.abc import Collection
from enum import Enum
from functools import partial
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSpinBox,
    QToolButton,
    QWidget,
)

from rulegrove.gui.widgets.fields import DoubleSpinBox, SpinBox
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import chooser, fill, label, tooltip
from rulegrove.models.options import Options


class OptionsForm(QWidget):
    """Shows the fields made with `setting` that are booleans, numbers or choices.

    By default the advanced ones fold away. With `advanced` True or False it shows only that
    half, for a page that gathers several forms under one `Folded`.
    """

    edited = Signal(object)  # The new options.

    def __init__(
        self, options: Options, advanced: bool | None = None, without: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.options = options
        self.editors: dict[str, Any] = {}
        self._forms: dict[str, QFormLayout] = {}
        halves = {False: QWidget(), True: QWidget()}
        forms = {key: form_layout(half) for key, half in halves.items()}
        for name, field in type(options).model_fields.items():
            extra = field.json_schema_extra
            if not isinstance(extra, dict) or name in without:
                continue
            if advanced in (None, extra["advanced"]) and (editor := self._editor(name, field)):
                self.editors[name], self._forms[name] = editor, forms[bool(extra["advanced"])]
                add_row(self._forms[name], field.title or name, editor, field.description or "")
        parts = [halves[False]] if forms[False].rowCount() else []
        if forms[True].rowCount():
            parts.append(halves[True] if advanced else Folded("Advanced", halves[True]))
        lay_out(self, *parts)
        self.show_options(options)

    def show_options(self, options: Options) -> None:
        self.options = options
        for name, editor in self.editors.items():
            value = getattr(options, name)
            editor.blockSignals(True)
            if isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif isinstance(editor, QComboBox):
                editor.setCurrentIndex(_choices(type(options).model_fields[name]).index(value))
            elif editor.value() != value:
                editor.setValue(value)
            editor.blockSignals(False)
        self._enable_fields()

    def _enable_fields(self) -> None:
        for name, editor in self.editors.items():
            extra: Any = type(self.options).model_fields[name].json_schema_extra
            if switch := extra["enabled_by"]:
                editor.setEnabled(getattr(self.options, switch))

    def set_field_visible(self, name: str, visible: bool) -> None:
        self._forms[name].setRowVisible(self.editors[name], visible)

    def _editor(self, name: str, field: FieldInfo) -> QWidget | None:
        labels: Any = field.json_schema_extra
        labels, edit = labels["labels"], partial(self._edit, name)
        if field.annotation is bool:
            tick = QCheckBox(field.title or name)
            tick.toggled.connect(edit)
            return tick
        if choices := _choices(field):
            box = chooser()
            fill(box, {i: labels.get(choice, str(choice)) for i, choice in enumerate(choices)})
            box.currentIndexChanged.connect(lambda position: edit(choices[position]))
            return box
        if field.annotation in (int, float):
            spin = _number_box(field, labels)
            spin.valueChanged.connect(edit)
            return spin
        return None

    def _edit(self, name: str, value: object) -> None:
        try:
            self.options = self.options.changed(**{name: value})
        except ValidationError:  # An open bound, which a spin box cannot express.
            self.show_options(self.options)
        else:
            self._enable_fields()
            self.edited.emit(self.options)


class Folded(QWidget):
    """A heading that opens and closes what is below it."""

    def __init__(self, title: str, *contents: QWidget) -> None:
        super().__init__()
        self.toggle = QToolButton(autoRaise=True)
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._body = QWidget()
        lay_out(self._body, *contents)
        lay_out(self, self.toggle, self._body)
        self.toggle.toggled.connect(self._fold)
        self._fold(False)

    def _fold(self, is_open: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._body.setVisible(is_open)


def form_layout(parent: QWidget) -> QFormLayout:
    form = QFormLayout(parent)
    form.setContentsMargins(0, 0, 0, 0)
    form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def add_row(form: QFormLayout, title: str, editor: QWidget, tip: str = "") -> None:
    editor.setToolTip(tooltip(tip))
    editor.setAccessibleName(title)
    if isinstance(editor, QCheckBox):
        form.addRow(editor)
        return
    caption = label(title)
    caption.setFixedWidth(124)
    caption.setToolTip(tooltip(tip))
    form.addRow(caption, editor)


def _choices(field: FieldInfo) -> list[Any]:
    kind: Any = field.annotation
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return list(kind) if isinstance(kind, type) and issubclass(kind, Enum) else []


def _number_box(field: FieldInfo, labels: dict[Any, str]) -> QSpinBox | QDoubleSpinBox:
    limits = {
        name: getattr(limit, name)
        for limit in field.metadata
        for name in ("ge", "gt", "le", "lt")
        if hasattr(limit, name)
    }
    low = limits.get("ge", limits.get("gt", -(10**9)))
    high = limits.get("le", limits.get("lt", 10**9))
    spin: Any = SpinBox() if field.annotation is int else DoubleSpinBox()
    if field.annotation is float:
        spin.setDecimals(3)
        spin.setSingleStep(0.05 if high - low <= 2 else 0.5)
    spin.setRange(low, high)
    spin.setKeyboardTracking(False)
    spin.setSpecialValueText(labels.get(low, ""))
    spin.setMinimumWidth(90)
    return spin
