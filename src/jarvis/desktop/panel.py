"""The quick panel."""

import sys
import time
from typing import cast
from urllib.parse import quote

from PySide6.QtCore import QEvent, QModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QStackedLayout, QVBoxLayout, QWidget

from jarvis.desktop.card import Card
from jarvis.desktop.entries import Entry, EntryList, entries_of
from jarvis.desktop.field import ENTER
from jarvis.desktop.floating import Floating, position, screen_area
from jarvis.desktop.link import Json, Link
from jarvis.desktop.look import font
from jarvis.desktop.phrases import phrase
from jarvis.desktop.settling import Settling
from jarvis.desktop.widgets import Button, Line, Sign, rule

_SIZE = QSize(860, 585)
_FRAME_MILLISECONDS = 30
_FOCUS_MILLISECONDS = 200  # news of a lost focus can be late, and about the last time that it was open
_FOCUS_MILLISECONDS_WHILE_TYPING = 1000  # the dictation key takes the focus before the daemon can tell of it
_ALONE_MILLISECONDS = 400  # a letter with another key this soon after it began a phrase
_HARMLESS = ("R", "D", "M", "F", "C")  # they only open a field or a view, so they act at once
_EMPTY_PAGE = 0
_LIST_PAGE = 1
_SAME_CLICK_SECONDS = 0.3
_LATIN = str.maketrans("ФВУКЕЩОЛСЫЬА", "ADERTOJKCSMF")  # the same keys in the Russian layout
_MOVES = {"J": 1, "K": -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}
_PAGES = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_Space: 1, Qt.Key.Key_PageUp: -1}


class QuickPanel(Floating):
    showing = Signal(bool)

    def __init__(self, link: Link) -> None:
        super().__init__("Jarvis", "surface", takes_focus=True)
        self._link = link
        self._entries: list[Entry] = []
        self._left_at = 0.0
        self._awaits_dictation = False
        self._settling = Settling(self)
        self.card = Card(link, self._settling)
        self._list = EntryList()
        self._counts = Line()
        self.search = QLineEdit()
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textEdited.connect(lambda _: self._refresh())
        self.receipt = Line()
        self._nothing = Line(size=15, bold=True)
        self._hint = Line()
        self._links = QHBoxLayout()
        self._link_buttons: list[Button] = []
        self._pages = QStackedLayout()
        self._lay_out()
        self._soon = QTimer(self, singleShot=True, interval=_FRAME_MILLISECONDS)
        self._soon.timeout.connect(self._refresh)
        self._pressed: tuple[str, Entry | None] = ("", None)
        self._alone = QTimer(self, singleShot=True, interval=_ALONE_MILLISECONDS)
        self._alone.timeout.connect(self._obey_letter)
        self._leaving = QTimer(self, singleShot=True)
        self._leaving.timeout.connect(self._close_if_left)
        cast(QGuiApplication, QGuiApplication.instance()).focusWindowChanged.connect(lambda _: self._check_focus())
        link.heard.connect(self._follow_dictation)
        link.changed.connect(self._refresh_soon)
        self._list.pressed.connect(self._clicked)
        self.card.stopped_typing.connect(self._refresh)
        self.card.succeeded.connect(lambda text: self.receipt.say(text, "green"))
        self.card.failed.connect(link.failed)

    def toggle(self) -> None:
        if self.isVisible():
            self.hide()
        elif time.monotonic() - self._left_at > _SAME_CLICK_SECONDS:  # a click on the tray has just closed it
            self.open()

    def open(self, chosen: str | None = None) -> None:
        area = screen_area()
        self.setFixedSize(_SIZE.boundedTo(area.size()))
        self.move(position(self._link.settings.desktop.panel_at, self.size(), area))
        self.receipt.say("", "muted")
        self.card.stop_typing()
        self.card.entry = None
        self.search.clear()
        self.search.setPlaceholderText(f"{phrase('search')}  S")
        self.search.setAccessibleName(phrase("search"))
        self._lay_links()
        self._leaving.stop()
        self.appear()
        self.setFocus()
        self._refresh(chosen)
        self._list.show_current()
        if sys.platform != "darwin":  # there it would activate Jarvis, and the keys would not go back on closing
            self.raise_()
        self.activateWindow()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._alone.stop()
            self.showing.emit(event.type() == QEvent.Type.Show)
        elif event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self._settling.pressed()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        code = Qt.Key(event.key())
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if code in ENTER:
            key = "↵"
        else:
            key = event.text().upper().translate(_LATIN)
        if self._alone.isActive() and not event.isAutoRepeat():
            self._alone.stop()
            self._settling.disturb()
            self.receipt.say(phrase("called_off"), "muted")
        step = _MOVES.get(key) or _MOVES.get(code)
        if self.search.hasFocus():  # it passes on only the keys that it has no use for
            if code == Qt.Key.Key_Escape:
                self.search.clear()
            if code in (Qt.Key.Key_Escape, Qt.Key.Key_Down, *ENTER):
                self.setFocus()
                self._refresh()
        elif code == Qt.Key.Key_Escape and self.card.typing:
            self.card.stop_typing()
        elif code == Qt.Key.Key_Escape:
            self.hide()
        elif self.card.typing or held & ~Qt.KeyboardModifier.ShiftModifier:
            return
        elif key == "S" and self._settling.settled:  # not in the middle of a sentence
            self.search.setFocus()
        elif step:
            self._move(step)
        elif code in _PAGES:
            self._settling.pressed()
            self.card.detail.page(_PAGES[code])
        elif not self._link.connected and key == "↵":
            self._link.in_thread(self._link.client.start_daemon)
        else:
            self._settling.pressed()
            if not event.isAutoRepeat():
                self._press(key, shifted=bool(held))

    def _follow_dictation(self, event: Json) -> None:
        if event["type"] == "dictation.aimed":
            self._awaits_dictation = event["to"] == "panel"
        elif event["type"] == "dictation.panel" and self.card.typing:
            self.card.field.take_dictation(event["text"])
        elif event["type"] in ("voice.phase", "lost") and event.get("phase") not in ("listening", "transcribing"):
            self._awaits_dictation = False
            self._check_focus()

    def _check_focus(self) -> None:
        if self.card.typing:
            self._leaving.start(_FOCUS_MILLISECONDS_WHILE_TYPING)
        else:
            self._leaving.start(_FOCUS_MILLISECONDS)

    def _close_if_left(self) -> None:
        if self._awaits_dictation:
            return
        if self.isVisible() and QGuiApplication.focusWindow() is not self.windowHandle():
            self._left_at = time.monotonic()
            self.hide()

    def _press(self, key: str, *, shifted: bool) -> None:
        if self.card.entry and key in tuple("123456789"):
            self.card.pick(int(key) - 1)
            return
        button = self._button_of(f"⇧{key}" if shifted else key)
        if not button:
            if key.isalpha():  # someone is typing a sentence, and its next A is no approval
                self._settling.disturb()
        elif not key.isalpha() or key in _HARMLESS or button is self.card.pager:
            button.click()
        elif button.isEnabled() and self._settling.settled:
            self._pressed = (button.key, self.card.entry)
            self._alone.start()

    def _obey_letter(self) -> None:
        """Press the button of a letter that no other key has followed, if the same entry is still shown."""
        key, entry = self._pressed
        shown = self.card.entry
        if (entry and (entry.id, entry.item)) != (shown and (shown.id, shown.item)):
            return
        button = self._button_of(key)
        if button:
            button.click()

    def _button_of(self, key: str) -> Button | None:
        buttons = self._link_buttons
        if self.card.entry:
            buttons = self.card.buttons + buttons
        return next((button for button in buttons if button.key == key), None)

    def _move(self, step: int) -> None:
        if self.card.entry:
            place = [entry.id for entry in self._entries].index(self.card.entry.id) + step
            self._choose(self._entries[max(0, min(place, len(self._entries) - 1))])
            self._list.show_current()

    def _clicked(self, index: QModelIndex) -> None:
        row = self._list.rows[index.row()]
        if isinstance(row, Entry):
            self.card.stop_typing()
            self._choose(row)

    def _choose(self, entry: Entry) -> None:
        current = next((each for each in self._entries if each.id == entry.id), None)
        if current:
            self.card.present(current)
            self._list.fill(self._entries, current.id)
            self._link_buttons[0].setEnabled(current.can("jump"))

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def _refresh(self, chosen: str | None = None) -> None:
        link = self._link
        shown = self.card.entry
        summary = ""
        if link.connected:
            counts = link.counts()
            summary = phrase("counts", counts["waiting"], counts["working"])
        self._counts.say(summary, "muted")
        self._entries = [entry for entry in entries_of(link) if entry.fits(self.search.text())]
        if self.card.typing and shown:  # what is being answered stays, whatever becomes of it
            self._list.fill(self._entries, shown.id)
            return
        if not self._entries:
            self._pages.setCurrentIndex(_EMPTY_PAGE)
            state = "empty" if link.connected else "offline"
            self._nothing.say(phrase(state), "text")
            self._hint.say(phrase(f"{state}_hint"), "muted")
            if link.connected and self.search.text():
                self._nothing.say(phrase("no_matches"), "text")
                self._hint.say("", "muted")
            self._link_buttons[0].setEnabled(False)
            self.card.entry = None
            return
        self._pages.setCurrentIndex(_LIST_PAGE)
        wanted = chosen or (shown and shown.id)
        fitting = (entry for entry in self._entries if wanted and wanted in (entry.id, entry.session.get("id")))
        entry = next(fitting, self._entries[0])
        if not shown or (entry.id, entry.item) != (shown.id, shown.item):
            self._settling.disturb()
        self._choose(entry)

    def _jump(self) -> None:
        entry = self.card.entry
        if entry:
            self.hide()
            self._link.call("sessions.jump", session=entry.session["id"])

    def _browse(self) -> None:
        self.hide()
        entry = self.card.entry
        if entry:
            page = "inbox" if entry.item else "sessions"
            self._link.browse(f"#/{page}/{quote(entry.id, safe='')}")
        else:
            self._link.browse()

    def _lay_links(self) -> None:
        for button in self._link_buttons:
            button.hide()
            button.deleteLater()
        links = (
            ("terminal", self._jump, "T"),
            ("conversation", self.card.toggle_conversation, "C"),
            ("browser", self._browse, "O"),
            ("close", self.hide, "Esc"),
        )
        self._link_buttons = [Button(phrase(name), run, "quiet", key) for name, run, key in links]
        for button in self._link_buttons:
            self._links.addWidget(button)

    def _lay_out(self) -> None:
        empty = QWidget()
        full = QWidget()
        middle = QVBoxLayout(empty)
        sides = QHBoxLayout(full)
        header = QHBoxLayout()
        column = QVBoxLayout(self)
        middle.addStretch()
        for part in (Sign("logo", 36), self._nothing, self._hint):
            middle.addWidget(part, 0, Qt.AlignmentFlag.AlignHCenter)
        middle.addStretch()
        middle.setSpacing(8)
        self._list.setFixedWidth(310)
        for side in (self._list, rule(upright=True), self.card):
            sides.addWidget(side)
        self._pages.addWidget(empty)
        self._pages.addWidget(full)
        for part in (Sign("logo", 20), Line("Jarvis", size=14, bold=True), self._counts):
            header.addWidget(part)
        header.addWidget(self.receipt, 1)
        header.addLayout(self._links)
        header.setContentsMargins(16, 9, 10, 9)
        header.setSpacing(10)
        column.addLayout(header)
        column.addWidget(rule())
        self.search.setFont(font())
        self.search.setStyleSheet("border: none; background: transparent; padding: 7px 14px")
        column.addWidget(self.search)
        column.addWidget(rule())
        column.addLayout(self._pages, 1)
        for layout in (sides, column, self._links):
            layout.setSpacing(0)
        sides.setContentsMargins(0, 0, 0, 0)
        column.setContentsMargins(1, 1, 1, 1)
