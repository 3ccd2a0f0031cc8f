"""The quick panel's list: the inbox, and then the live sessions that have nothing in it."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from jarvis.core.printable import plain
from jarvis.desktop.icons import draw_sign
from jarvis.desktop.link import Json, Link
from jarvis.desktop.look import font
from jarvis.desktop.widgets import draw_box, draw_line
from jarvis.desktop.words import age, word

Index = QModelIndex | QPersistentModelIndex


class Entry(NamedTuple):
    """`item` is empty for a bare session, and `session` for the item of a run."""

    item: Json
    session: Json

    @property
    def id(self) -> str:
        return str((self.item or self.session)["id"])

    @property
    def sign(self) -> str:
        return str(self.item["kind"] if self.item else self.session["status"])

    @property
    def name(self) -> str:
        source = self.item or self.session
        return plain(source["project"] or source["harness"])

    @property
    def summary(self) -> str:
        session = self.session
        return plain(self.item["summary"] if self.item else session["title"] or session["branch"] or "")

    def can(self, ability: str) -> bool:
        return bool(self.session and self.session["abilities"][ability]["via"])


def entries_of(link: Link) -> list[Entry]:
    asking = {item["session"] for item in link.inbox}
    others = (s for s in link.sessions.values() if s["status"] != "ended" and s["id"] not in asking)
    return [
        *(Entry(item, {} if item.get("run") else link.sessions.get(item["session"], {})) for item in link.inbox),
        *(Entry({}, session) for session in sorted(others, key=lambda session: -session["started_at"])),
    ]


class EntryList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Entry | str] = []
        self.setItemDelegate(_Row(self))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setAutoScroll(False)

    def fill(self, entries: list[Entry], chosen: str | None) -> None:
        items, sessions = [e for e in entries if e.item], [e for e in entries if not e.item]
        self.rows = [*["inbox"] * bool(items), *items, *["sessions"] * bool(sessions), *sessions]
        while self.count() > len(self.rows):
            self.takeItem(self.count() - 1)
        while self.count() < len(self.rows):
            self.addItem(QListWidgetItem())
        self.clearSelection()
        for number, row in enumerate(self.rows):
            cell, is_entry = self.item(number), isinstance(row, Entry)
            cell.setText(word(row) if isinstance(row, str) else f"{row.name}, {word(row.sign)}")  # for screen readers
            cell.setSizeHint(QSize(0, 52 if is_entry else 32))
            cell.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable if is_entry else Qt.ItemFlag(0))
            if isinstance(row, Entry) and row.id == chosen:
                self.setCurrentRow(number)
        self.viewport().update()

    def show_current(self) -> None:
        self.scrollToItem(self.currentItem()) if self.currentRow() > 1 else self.scrollToTop()


class _Row(QStyledItemDelegate):
    def __init__(self, view: EntryList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._view.rows[index.row()], QRectF(option.rect).adjusted(8, 0, -8, 0)
        if isinstance(row, str):
            draw_line(painter, box.adjusted(10, 6, 0, 0), word(row), font(12), "muted")
            return
        if option.state & QStyle.StateFlag.State_Selected:
            draw_box(painter, box, 8, "selected")
        draw_sign(painter, row.sign, QRectF(box.left() + 10, box.top() + 9, 16, 16))
        line = QRectF(box.left() + 36, box.top() + 7, box.width() - 46, 20)
        draw_line(painter, line.translated(0, 19), row.summary, font(), "soft")
        since = age(row.item["opened_at"] if row.item else row.session["since"])
        width = QFontMetrics(font(12)).horizontalAdvance(since) + 2
        draw_line(painter, line.adjusted(line.width() - width, 0, 0, 0), since, font(12), "muted")
        line.adjust(0, 0, -width - 8, 0)
        line.adjust(draw_line(painter, line, row.name, font(bold=True), "text") + 8, 0, 0, 0)
        draw_line(painter, line, word(row.sign), font(), "muted")
