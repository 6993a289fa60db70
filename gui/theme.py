"""Light and dark looks. No meaning rests on red against green."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QMainWindow

# Mid-tones that read on both backgrounds, and for the colour-blind.
BAD = "#e0701a"
GOOD = "#3584d6"
ACCENT = "#1f8a7d"
NEUTRAL = "#8b929c"
WARNING = "#d09a1e"
# Each decision has one colour and one mark, wherever it is shown.
DECISION_COLOURS = {"approve": GOOD, "refer": "#c9a400", "decline": BAD}
DECISION_MARKS = {"approve": "✓", "refer": "?", "decline": "✕"}
SERIES = (GOOD, BAD, ACCENT, "#b56bc4", "#c9a400", "#56b4e9", "#a8704f", NEUTRAL, "#e377a2")

Role = QPalette.ColorRole
COLOURS = {  # light, dark
    Role.Window: ("#f5f6f8", "#24272c"),
    Role.Base: ("#ffffff", "#1a1c20"),
    Role.AlternateBase: ("#f6f8fa", "#212429"),
    Role.Button: ("#fbfbfc", "#33373e"),
    Role.ToolTipBase: ("#ffffff", "#33373e"),
    Role.WindowText: ("#1d2228", "#e6e8eb"),
    Role.Text: ("#1d2228", "#e6e8eb"),
    Role.ButtonText: ("#1d2228", "#e6e8eb"),
    Role.ToolTipText: ("#1d2228", "#e6e8eb"),
    Role.PlaceholderText: ("#626b76", "#a0a7b1"),
    Role.Mid: ("#d3d8de", "#444a53"),
    Role.Dark: ("#b4bac2", "#5b626d"),
    Role.Highlight: ("#cfe8e4", "#1f5750"),
    Role.HighlightedText: ("#10201e", "#ffffff"),
    Role.Link: ("#14685e", "#5ccabb"),
    Role.Accent: (ACCENT, ACCENT),
}

STYLE = f"""
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
/* Fusion outlines these in a darker shade of the window, which a dark window swallows. */
QLineEdit {{ border: 1px solid palette(dark); border-radius: 2px; padding: 2px 1px; }}
QLineEdit:focus {{ border-color: {ACCENT}; }}
QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked {{ width: 12px;
    height: 12px; border: 1px solid {NEUTRAL}; background: palette(base); }}
QTabWidget::pane {{ border: none; border-top: 1px solid palette(mid); }}
QTabBar::tab {{ padding: 4px 12px; border-bottom: 3px solid transparent; }}
QTabBar::tab:selected {{ background: palette(highlight); border-bottom-color: {ACCENT}; }}
QTabBar::tab:selected:focus {{ border-bottom-color: palette(text); }}
#side {{ border-left: 1px solid palette(mid); }}
#navigation {{ border: none; border-right: 1px solid palette(mid); outline: none; }}
#navigation::item {{ padding: 0 6px; border-left: 3px solid transparent; }}
#navigation::item:selected {{ background: palette(highlight); color: palette(highlighted-text);
    border-left: 3px solid {ACCENT}; }}
#card {{ background: palette(base); border: 1px solid palette(mid); border-radius: 5px; }}
#banner {{ background: rgba(53, 132, 214, 36); border: 1px solid {GOOD}; border-radius: 4px; }}
#banner[warning="true"] {{ background: rgba(224, 160, 26, 46); border-color: {WARNING}; }}
#primary {{ background: #187a6e; color: white; border: 2px solid #187a6e; border-radius: 4px;
    padding: 6px 16px; font-weight: 600; }}
#primary:hover {{ background: {ACCENT}; }}
#primary:focus {{ border-color: palette(text); }}
#primary:disabled {{ background: palette(mid); border-color: palette(mid);
    color: palette(placeholder-text); }}
#muted {{ color: palette(placeholder-text); }}
QProgressBar {{ border: none; background: palette(mid); border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 4px; }}
"""


def apply_theme(choice: str = "system") -> None:
    """`choice` is "system", "light" or "dark"."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if choice == "system" else choice == "dark"
    palette = QPalette(QColor(COLOURS[Role.Button][dark]), QColor(COLOURS[Role.Window][dark]))
    for role, colours in COLOURS.items():
        palette.setColor(role, QColor(colours[dark]))
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(NEUTRAL))
    if application.style().name() != "fusion":
        application.setStyle("Fusion")
    application.setPalette(palette)
    # On the application, the sheet would restyle a page under construction at each level of its
    # nesting, which makes building it four times as slow. Dialogs inherit it from the window.
    for window in application.topLevelWidgets():
        if isinstance(window, QMainWindow):
            window.setStyleSheet(STYLE)  # Set anew, as it reads the palette only once.


def tinted(colour: str, opacity: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    return tint
