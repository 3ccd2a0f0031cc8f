"""The signs of kinds and statuses, the logo, and the tray's counter."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from jarvis.desktop.look import colour, font

_RING = '<circle cx="8" cy="8" r="6.5"/>'
_SHAPES = {
    "shield": '<path d="M8 1.5l5.5 2v4.5c0 3-2.2 5.3-5.5 6.5c-3.3-1.2-5.5-3.5-5.5-6.5V3.5zM8 5.2v3M8 10.7v.1"/>',
    "query": _RING + '<path d="M6.2 6.3a1.85 1.85 0 1 1 2.7 1.7c-.6.3-.9.6-.9 1.1M8 11.4v.1"/>',
    "list": '<path d="M2 4l1.3 1.3L5.5 3M2 11l1.3 1.3L5.5 10M8.5 4H14M8.5 8H14M8.5 12H14"/>',
    "alarm": _RING + '<path d="M8 4.8v3.6M8 11v.1"/>',
    "tick": _RING + '<path d="M5.3 8.2l1.9 1.9 3.5-3.8"/>',
    "pause": _RING + '<path d="M6.4 5.8v4.4M9.6 5.8v4.4"/>',
    "arc": '<circle cx="8" cy="8" r="6.5" opacity=".3"/><path d="M8 1.5A6.5 6.5 0 0 1 14.5 8"/>',
    "ring": _RING,
    "cross": '<path d="M4.5 4.5l7 7M11.5 4.5l-7 7"/>',
    "diamond": '<path d="M8 3.5L12.5 8 8 12.5 3.5 8z"/><circle cx="8" cy="8" r=".6"/>',
}
_SIGNS = {
    "permission": ("shield", "amber"),
    "question": ("query", "amber"),
    "plan": ("list", "amber"),
    "waiting": ("pause", "amber"),
    "working": ("arc", "blue"),
    "idle": ("ring", "muted"),
    "close": ("cross", "muted"),
    **dict.fromkeys(("failure", "error", "limit"), ("alarm", "red")),
    **dict.fromkeys(("result", "done"), ("tick", "green")),
}
_TRAY_SIZES = (16, 22, 24, 32, 44, 64)


def draw_sign(painter: QPainter, name: str, box: QRectF) -> None:
    if name == "logo":
        _tile(painter, box, colour("accent"))
        _stroke(painter, "diamond", colour("white"), box)
        return
    shape, tone = _SIGNS.get(name, ("alarm", "amber"))
    _stroke(painter, shape, colour(tone), box)


def counter(waiting: int, working: int, *, connected: bool) -> QIcon:
    """Return the tray's icon, with the number of waiting sessions on amber and of working ones on blue."""
    icon = QIcon()
    tiles = [tile for tile in ((waiting, "#f5b547", "#1a1b22"), (working, "#2f6fdc", "#ffffff")) if tile[0]]
    for size in _TRAY_SIZES:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            whole = QRectF(pixmap.rect())
            if not tiles and connected:
                _tile(painter, whole, QColor("#5551d6"))
                _stroke(painter, "diamond", QColor("white"), whole)
            elif not tiles:
                _tile(painter, whole, QColor("#80838f"))
                _stroke(painter, "cross", QColor("white"), whole)
            for place, (count, ground, ink) in enumerate(tiles):
                width: float = size
                if len(tiles) > 1:
                    width = size * 0.46  # with a gap, or 4 and 2 would read as 42
                part = QRectF(place * (size - width), 0, width, size)
                text = str(min(count, 99))
                _tile(painter, part, QColor(ground))
                painter.setPen(QColor(ink))
                painter.setFont(font(int(min(size * 0.7, part.width() * 1.25 / len(text))), bold=True))
                painter.drawText(part, Qt.AlignmentFlag.AlignCenter, text)
        icon.addPixmap(pixmap)
    return icon


def _tile(painter: QPainter, box: QRectF, ground: QColor) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(box, box.width() / 4, box.width() / 4)


def _stroke(painter: QPainter, shape: str, ink: QColor, box: QRectF) -> None:
    pen = f'fill="none" stroke="{ink.name()}" stroke-width="1.3" stroke-linecap="round" stroke-linejoin="round"'
    QSvgRenderer(f'<svg viewBox="0 0 16 16"><g {pen}>{_SHAPES[shape]}</g></svg>'.encode()).render(painter, box)
