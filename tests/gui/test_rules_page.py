from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from rulegrove.gui.page_list import PageId
from rulegrove.gui.pages.rules.directions_dialog import FOUND, WAYS, DirectionsDialog
from rulegrove.gui.pages.rules.order_dialog import OrderDialog
from rulegrove.models.rules import CategorySet, Rule
from rulegrove.models.search.evidence import Trend
from rulegrove.models.search.front import FrontMember
from rulegrove.services.rules.shaping import Way


def fields_of(table):
    return {field.title: field for field in table.rows.fields}


def test_the_page_shows_the_estimate_the_evidence_and_a_columns_picture(app, german_points):
    page = app.open(german_points, PageId.RULES)
    member = german_points.front.members[german_points.chosen]
    assert "on the test rows" in page.conclusion.text()
    sizes, areas = page.plot.members.getData()
    assert (member.rule_set.n_conditions, member.estimated_auc) in zip(sizes, areas, strict=True)
    assert not any(f.below for f in page.listing.table.rows.fields if f.is_number)
    assert {"Coverage", "Precision"} < set(fields_of(page.listing.table))
    page.listing.all_figures.setChecked(True)
    fields = fields_of(page.listing.table)
    assert list(map(bool, fields["Rule"].below.values)) == [own.is_weak for own in member.evidence]
    assert list(fields["Selection\nfrequency"].values) == [own.frequency for own in member.evidence]

    page.tabs.setCurrentIndex(3)
    app.settle()
    assert page.by_column.profile.column == member.rule_set.columns[0]
    assert page.by_column.profile.rows.sum() == len(german_points.front.dataset.development_rows)


def test_a_band_shows_its_rows_and_the_evidence_for_its_rules(app, german_points):
    listing = app.open(german_points, PageId.RULES).listing
    frame, rules = german_points.table.frame, german_points.chosen_rules.rule_set.rules
    account = "status_of_existing_checking_account"
    assert listing.sheet.isVisible() and listing.sheet.lines[0].conditions[0].column == account
    position = [line.text for line in listing.sheet.lines].index('"0 <= ... < 200 DM"')
    table = listing.sheet.table
    cell = table.visualRect(table.rows.index(position, 1))
    app.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    rows = frame[frame[account] == "0 <= ... < 200 DM"]
    assert listing.details.table.rows.order.tolist() == rows.index.tolist()
    applying = [i for i, r in enumerate(rules) if len(r.conditions) == 1 and r.covers(rows).all()]
    applying = [i for i in applying if rules[i].conditions[0].column == account]
    assert listing.details.evidence.rows.order.tolist() == applying != []
    assert "Selection\nfrequency" in fields_of(listing.details.evidence)


def test_the_dialog_shows_what_was_found_and_takes_the_users_word(app, german_points, monkeypatch):
    def order(dialog):
        dialog.move_current(1)
        dialog.list.item(2).setCheckState(Qt.CheckState.Unchecked)
        return QDialog.DialogCode.Accepted

    def answer(dialog):
        fields = fields_of(dialog.table)
        term, housing = (
            fields["Column"].values.index(german_points.dictionary.name(name))
            for name in ("duration_in_month", "housing")
        )
        assert fields["Found"].values[term] == FOUND[Trend.RISES]
        fields["Cut points, or order"].on_edit(term, "12, 24")
        fields["A higher value"].on_edit(housing, WAYS[Way.RAISES])
        assert not dialog.directions and not dialog.problem.isHidden()
        dialog.table.row_selected.emit(housing)
        dialog.order_button.click()
        fields["A higher value"].on_edit(housing, WAYS[Way.RAISES])
        return QDialog.DialogCode.Accepted

    monkeypatch.setattr(OrderDialog, "exec", order)
    monkeypatch.setattr(DirectionsDialog, "exec", answer)
    app.click(app.open(german_points, PageId.RULES).settings.directions)
    settings = app.session.project.settings
    assert settings.data.cuts == {"duration_in_month": (12, 24)}
    assert settings.data.category_orders == {"housing": ("own", "for free")}
    assert settings.rules.directions == {"housing": "raises"}


def test_rules_on_a_protected_trait_are_pointed_out(app, german_points):
    front, foreign = german_points.front, CategorySet("foreign_worker", ("yes",))
    rule_set = replace(front.members[0].rule_set, rules=(Rule("R1", (foreign,), True, 5),))
    members = (FrontMember(rule_set, 0.51), *front.members[1:])
    page = app.open(replace(german_points, front=replace(front, members=members)), PageId.RULES)
    page.choose(0)
    app.settle()
    assert "oreign" in page.banner.label.text() and "law" in page.banner.label.text()
    page.choose(1)
    app.settle()
    assert "law" not in page.banner.label.text()
