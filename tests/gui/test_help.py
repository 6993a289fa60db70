import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QImage, QTextDocument

from rulegrove.gui.help.manual_window import ManualWindow
from rulegrove.models.release import VERSION
from rulegrove.services.runtime.licences import third_party_licences
from rulegrove.services.runtime.manual import anchor_of, manual_pages


@pytest.fixture
def manual(app, tmp_path):
    filler = "Some words.\n\n" * 80
    pages = {
        "index.md": "# Start\n\n[Scores](scores.md#cut-offs), [Files](files.md) ![Wide](wide.png)",
        "files.md": "# Files\n\nParquet and 贷款.",
        "scores.md": f"# Scores\n\n{filler}## Cut-offs\n\n{filler}",
    }
    for name, text in pages.items():
        (tmp_path / name).write_text(text, "utf-8")
    picture = QImage(3000, 300, QImage.Format.Format_RGB32)
    picture.fill(0)
    picture.save(str(tmp_path / "wide.png"))
    window = ManualWindow(manual_pages(tmp_path), app.window)
    window.show()
    app.settle()
    return window


def listed(manual):
    items = map(manual.contents.item, range(manual.contents.count()))
    return [item.text() for item in items if not item.isHidden()]


def test_f1_opens_the_manual_at_its_index(app):
    (action,) = [a for a in app.window.findChildren(QAction) if a.shortcut().toString() == "F1"]
    action.trigger()
    manual = app.window.findChild(ManualWindow)
    assert manual.isVisible() and manual.view.page.path.name == "index.md"


def test_pages_are_listed_as_the_index_orders_them(manual):
    assert listed(manual) == ["Start", "Scores", "Files"]


def test_a_link_leads_to_its_heading_and_back(manual):
    manual.view.anchorClicked.emit(QUrl("scores.md#cut-offs"))
    top = manual.view.cursorForPosition(
        manual.view.viewport().rect().adjusted(30, 15, 0, 0).topLeft()
    )
    assert top.block().text() == "Cut-offs"
    manual.back_button.click()
    assert manual.view.page.title == "Start" and not manual.back_button.isEnabled()


def test_a_link_to_the_web_is_shown_and_not_followed(manual):
    manual.view.anchorClicked.emit(QUrl("https://example.org/paper"))
    assert manual.view.page.title == "Start"
    assert "https://example.org/paper" in manual.banner.label.text()


def test_a_wide_picture_is_fitted_to_the_page(manual):
    view = manual.view
    shown = view.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("wide.png"))
    assert view.viewport().width() / 2 < shown.width() < view.viewport().width()
    assert view.horizontalScrollBar().maximum() == 0


def test_search_finds_the_page_and_marks_the_word(manual):
    manual.search.setText("parquet")
    assert listed(manual) == ["Files"]
    assert manual.view.textCursor().selectedText() == "Parquet"


def test_every_link_and_picture_of_the_real_manual_is_inside_it():
    pages = {page.path: page for page in manual_pages()}
    folder = next(iter(pages)).parent
    broken = []
    for page in pages.values():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.text):
            target = (page.path.parent / name).resolve() if name else page.path
            headings = re.findall(r"^#+ (.*)", pages[target].text, re.M) if target in pages else []
            is_inside = target.exists() and target.is_relative_to(folder)
            if not is_inside or anchor not in ("", *map(anchor_of, headings)):
                broken.append(f"{page.path.name}: {name}#{anchor}")
    assert not broken


def test_about_shows_the_version_and_each_licence(app):
    box = app.window.help.show_about()
    assert VERSION in box.title.text()
    names = [box.libraries.item(row).text().split()[0] for row in range(box.libraries.count())]
    box.libraries.setCurrentRow([name.lower() for name in names].index("pyside6_essentials"))
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in box.licence.toPlainText()
    assert {"numpy", "scikit-learn", "pymoo", "joblib"} <= set(names) and "pytest" not in names
    assert all(licence.text for licence in third_party_licences())
    box.close()
