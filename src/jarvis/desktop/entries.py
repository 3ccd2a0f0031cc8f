"""The quick panel's list: the inbox, and then the live sessions that have nothing in it."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from jarvis.core.printable import plain
from jarvis.desktop.icons import draw_sign
from jarvis.desktop.link import Json, Link
from jarvis.desktop.look import font
from jarvis.desktop.phrases import age, phrase
from jarvis.desktop.widgets import draw_box, draw_line

Index = QModelIndex | QPersistentModelIndex


class Entry(NamedTuple):
    """A row of the list. `item` is empty for a session with no request, and `session` is empty for a run's item."""

    item: Json
    session: Json

    @property
    def id(self) -> str:
        return str((self.item or self.session)["id"])

    @property
    def sign(self) -> str:
        """The item's kind, or else the session's status."""
        if self.item:
            return "question" if self.item.get("asks") else str(self.item["kind"])
        return str(self.session["status"])

    @property
    def name(self) -> str:
        source = self.item or self.session
        return plain(source["project"] or source["harness"])

    @property
    def summary(self) -> str:
        if self.item:
            return plain(self.item["summary"])
        return plain(self.session["title"] or self.session["branch"] or "")

    @property
    def since(self) -> float:
        if self.item:
            return float(self.item["opened_at"])
        return float(self.session["since"])

    def fits(self, query: str) -> bool:
        """Return whether every word of a search is in its name, summary, title or branch."""
        text = f"{self.name} {self.summary} {self.session.get('title') or ''} {self.session.get('branch') or ''}"
        return all(word in text.casefold() for word in query.casefold().split())

    def can(self, ability: str) -> bool:
        return bool(self.session and self.session["abilities"][ability]["via"])


def entries_of(link: Link) -> list[Entry]:
    asking = {item["session"] for item in link.inbox}
    entries = []
    for item in link.inbox:
        if item.get("run"):
            entries.append(Entry(item, {}))
        else:
            entries.append(Entry(item, link.sessions.get(item["session"], {})))
    for session in sorted(link.sessions.values(), key=lambda session: -session["started_at"]):
        if session["status"] != "ended" and session["id"] not in asking:
            entries.append(Entry({}, session))
    return entries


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
        items = [entry for entry in entries if entry.item]
        sessions = [entry for entry in entries if not entry.item]
        self.rows = []
        if items:
            self.rows += ["inbox", *items]
        if sessions:
            self.rows += ["sessions", *sessions]
        while self.count() > len(self.rows):
            self.takeItem(self.count() - 1)
        while self.count() < len(self.rows):
            self.addItem(QListWidgetItem())
        self.clearSelection()
        for number, row in enumerate(self.rows):
            cell = self.item(number)  # its text is only for screen readers
            if isinstance(row, str):
                cell.setText(phrase(row))
                cell.setSizeHint(QSize(0, 32))
                cell.setFlags(Qt.ItemFlag(0))
                continue
            cell.setText(f"{row.name}, {phrase(row.sign)}")
            cell.setSizeHint(QSize(0, 52))
            cell.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            if row.id == chosen:
                self.setCurrentRow(number)
        self.viewport().update()

    def show_current(self) -> None:
        if self.currentRow() > 1:
            self.scrollToItem(self.currentItem())
        else:
            self.scrollToTop()


class _Row(QStyledItemDelegate):
    def __init__(self, view: EntryList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._view.rows[index.row()]
        box = QRectF(option.rect).adjusted(8, 0, -8, 0)
        if isinstance(row, str):
            draw_line(painter, box.adjusted(10, 6, 0, 0), phrase(row), font(12), "muted")
            return
        if option.state & QStyle.StateFlag.State_Selected:
            draw_box(painter, box, 8, "selected")
        draw_sign(painter, row.sign, QRectF(box.left() + 10, box.top() + 9, 16, 16))
        line = QRectF(box.left() + 36, box.top() + 7, box.width() - 46, 20)
        draw_line(painter, line.translated(0, 19), row.summary, font(), "soft")
        since = age(row.since)
        width = QFontMetrics(font(12)).horizontalAdvance(since) + 2
        draw_line(painter, line.adjusted(line.width() - width, 0, 0, 0), since, font(12), "muted")
        line.adjust(0, 0, -width - 8, 0)
        line.adjust(draw_line(painter, line, row.name, font(bold=True), "text") + 8, 0, 0, 0)
        draw_line(painter, line, phrase(row.sign), font(), "muted")
