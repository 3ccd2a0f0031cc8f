"""Colours and type, after web/src/styles/base.css."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication

_COLOURS = {
    "surface": ("#ffffff", "#141519"),
    "raised": ("#ffffff", "#1d1e24"),
    "sunken": ("#f7f7f9", "#0f1013"),
    "selected": ("#121b1c2e", "#14ffffff"),
    "border": ("#e4e4e9", "#282a31"),
    "edge": ("#d2d3da", "#383a44"),
    "text": ("#1a1b22", "#ececf1"),
    "soft": ("#41434f", "#c0c2cc"),
    "muted": ("#5f6270", "#999caa"),
    "accent": ("#5551d6", "#5f5be0"),
    "amber": ("#8f5400", "#f0b354"),
    "green": ("#15703c", "#5dd08e"),
    "red": ("#b92730", "#ff8a8e"),
    "blue": ("#1a5fc4", "#77b1ff"),
    "white": ("#ffffff", "#ffffff"),
}
_SANS = ("Inter",)
_MONO = ("SF Mono", "JetBrains Mono", "Menlo", "DejaVu Sans Mono")
_SHEET = """
QListWidget, QTextBrowser {{ background: transparent; border: 0; outline: 0; color: {text}; }}
QPlainTextEdit {{ background: {surface}; color: {text}; placeholder-text-color: {muted};
  border: 1px solid {accent}; border-radius: 8px; padding: 2px 6px; }}
QFrame#rule {{ background: {border}; }}
QMenu {{ background: {raised}; color: {text}; border: 1px solid {edge}; padding: 5px; }}
QMenu::item {{ padding: 5px 24px 5px 10px; border-radius: 5px; }}
QMenu::item:selected {{ background: {accent}; color: {white}; }}
QMenu::item:disabled {{ color: {muted}; }}
QMenu::indicator {{ left: 6px; }}
QMenu::separator {{ background: {border}; height: 1px; margin: 5px 6px; }}
QScrollBar {{ background: transparent; width: 8px; margin: 2px; }}
QScrollBar::handle {{ background: {edge}; border-radius: 2px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
"""
_dark = False


def set_theme(theme: str) -> None:
    global _dark
    if theme == "system":
        _dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    else:
        _dark = theme == "dark"


def colour(name: str, opacity: float = 1) -> QColor:
    found = QColor(_hex(name))
    found.setAlphaF(found.alphaF() * opacity)
    return found


def style_sheet() -> str:
    return _SHEET.format(**{name: _hex(name) for name in _COLOURS})


def _hex(name: str) -> str:
    light, dark = _COLOURS[name]
    return dark if _dark else light


def font(size: int = 13, *, bold: bool = False, mono: bool = False) -> QFont:
    kind = QFontDatabase.SystemFont.GeneralFont
    families: tuple[str, ...] = _SANS
    if mono:
        kind = QFontDatabase.SystemFont.FixedFont
        families = _MONO
    made = QFontDatabase.systemFont(kind)
    made.setFamilies([*filter(QFontDatabase.hasFamily, families), made.family()])
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    made.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    made.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return made
