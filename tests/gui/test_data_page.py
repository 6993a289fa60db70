from dataclasses import replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPainter, QPicture
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSplitter

from rulegrove.gui import page as pages
from rulegrove.models.table import describe_columns
from rulegrove.services.data.sample import sample_project
from tests.gui.gestures import cells, choose, column, edit


def test_no_click_is_lost_while_the_figures_catch_up(app, monkeypatch):
    monkeypatch.setattr(pages, "CELLS_COMPUTED_AT_ONCE", 0)
    table = app.open(sample_project()).columns.table
    for row in range(4):
        box = table.visualRect(table.rows.index(row, 0))
        point = QPoint(box.left() + 10, box.center().y())
        QTest.mousePress(table.viewport(), Qt.MouseButton.LeftButton, pos=point)
        if row == 2:
            app.settle()  # The figures arrive in the middle of this click.
        QTest.mouseRelease(table.viewport(), Qt.MouseButton.LeftButton, pos=point)
    app.settle()
    assert list(app.session.project.settings.data.roles)[-4:] == column(table, "Column")[:4]
    assert column(table, "Use")[:5] == [False] * 4 + [True]


def test_used_columns_lead_the_list_and_the_cut_date_is_shown(app):
    project = sample_project()
    days = pd.date_range("2020-01-01", periods=1000)
    frame = project.table.frame.assign(opened=days)
    frame.insert(0, "blank", np.nan)
    table = replace(project.table, frame=frame, columns=describe_columns(frame))
    data = project.settings.data.changed(split="date", split_column="opened")
    page = app.open(replace(project, table=table, settings=project.settings.changed(data=data)))
    listed = [row[1].split("\n")[0] for row in cells(page.columns.table)]
    assert listed[0] == frame.columns[1] and listed[-1] == "blank"
    assert f"start on {days[750]:%Y-%m-%d}" in page.summary.text()
    assert page.split.test_from.placeholderText() == f"{days[750]:%Y-%m-%d}"


def test_one_column_at_a_time_is_the_amount_at_risk(app):
    page = app.open(sample_project())
    for name in ("duration_in_month", "credit_amount", "None"):
        choose(page.outcome.amount, name)
        app.settle()
        roles = app.session.project.settings.data.roles
        assert [n for n in roles if roles[n] == "amount"] == [name] * (name != "None")


def test_columns_are_found_and_given_a_role_together(app):
    page = app.open(sample_project())
    finder = page.columns.finder
    finder.search.setText("PRESENT since")
    app.click(finder.select_all)
    choose(finder.role, "ignored")
    roles = app.session.project.settings.data.roles
    ignored = [name for name, role in roles.items() if role == "ignored"]
    assert ignored == ["present_employment_since", "present_residence_since"]
    assert len(finder.selected) == 2
    assert page.conclusion.text().startswith("30.0% of 1,000 loans")
    edit(page.columns.table, 1, "Special\ncodes", "4")
    assert app.session.project.settings.data.special_codes == {"present_residence_since": (4,)}


def test_bin_names_thin_out_rather_than_overprint_in_a_low_chart(app, german):
    view = app.open(german).columns
    view.table.select_row(list(german.table.frame).index("purpose"))

    def names_at(height):
        view.findChild(QSplitter).setSizes([view.height() - height, height])
        app.settle()
        picture = QPicture()
        with QPainter(picture) as painter:
            return view.histogram.item.getAxis("left").generateDrawSpecs(painter)[2]

    assert len(names_at(400)) == german.table.frame["purpose"].nunique()
    middles = sorted(box.center().y() for box, _, _ in names_at(0))
    assert min(np.diff(middles)) > view.fontMetrics().capHeight()
