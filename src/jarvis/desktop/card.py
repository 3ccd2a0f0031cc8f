"""The right side of the quick panel: the chosen entry, and the ways to answer it."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from jarvis.desktop.detail import MOST_CHARACTERS, Detail
from jarvis.desktop.entries import Entry
from jarvis.desktop.field import Field
from jarvis.desktop.link import Json, Link
from jarvis.desktop.phrases import phrase
from jarvis.desktop.settling import Settling
from jarvis.desktop.widgets import Button

_RECEIPTS = {"approve": "approved", "deny": "denied", "answer": "answered", "dismiss": "dismissed"}
_STEERING = {"command": ("command", "/"), "model": ("configure", "M"), "effort": ("configure", "F")}
"""What can be typed for a session: the ability that each needs, and its key."""
_MESSAGES = 40


class Card(QWidget):
    succeeded = Signal(str)
    failed = Signal(str)
    stopped_typing = Signal()

    def __init__(self, link: Link, settling: Settling) -> None:
        super().__init__()
        self._link = link
        self._settling = settling
        self.entry: Entry | None = None
        self.typing: str | None = None
        self.buttons: list[Button] = []
        self.pager: Button | None = None
        self.detail = Detail()
        self.field = Field(link.client.home)
        self._bar = QHBoxLayout()
        self._drafts: dict[tuple[str, str], str] = {}
        self._picks: list[list[str]] = [[]]
        self._is_busy = False
        self._is_read = False
        self._messages: list[Json] | None = None
        foot = QVBoxLayout()
        self._column = QVBoxLayout(self)
        foot.setContentsMargins(18, 8, 18, 14)
        foot.setSpacing(8)
        foot.addWidget(self.field)
        foot.addLayout(self._bar)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        self._column.addWidget(self.detail, 1)
        self._column.addLayout(foot)
        self._bar.setSpacing(6)
        self._bar.addStretch()
        self.field.hide()
        self.field.submitted.connect(self._submit)
        self.field.left.connect(self.stop_typing)
        self.detail.picked.connect(self.pick)
        self.detail.verticalScrollBar().valueChanged.connect(self._scrolled)
        settling.changed.connect(self._enable_buttons)

    def present(self, entry: Entry) -> None:
        is_new = not self.entry or (self.entry.id, self.entry.item) != (entry.id, entry.item)
        is_changed = entry != self.entry
        self.entry = entry
        if is_new:
            self._picks = [[]]
            self._is_read = False
            self._messages = None
        if is_changed:
            self._draw(keep_place=not is_new)
            if self._messages is not None:
                self._load_conversation()

    def toggle_conversation(self) -> None:
        if not self.entry or not self.entry.session:
            return
        if self._messages is None:
            self._messages = []
            self._load_conversation()
        else:
            self._messages = None
            self._is_read = False
            self._settling.disturb()
        self._draw(keep_place=False)

    def _load_conversation(self) -> None:
        assert self.entry
        asked_for = self.entry.id

        def show(page: Json) -> None:
            if self.entry and self.entry.id == asked_for and self._messages is not None:
                follows = self.detail.is_at_end()
                self._messages = page["messages"]
                self._draw(keep_place=True)
                if follows:
                    self.detail.moveCursor(QTextCursor.MoveOperation.End)

        self._link.call("sessions.conversation", show, session=self.entry.session["id"], limit=_MESSAGES)

    def pick(self, number: int) -> None:
        """Choose an option of the current question, or toggle it if several may be chosen."""
        if not self.entry or "answer" not in self.entry.item.get("choices", ()) or not self._is_ready():
            return
        question = self.entry.item["questions"][len(self._picks) - 1]
        if number >= len(question["options"]):
            return
        label = question["options"][number]["label"]
        picks = self._picks[-1]
        if not question["multiple"]:
            self._picks[-1] = [label]
        elif label in picks:
            picks.remove(label)
        else:
            picks.append(label)
        self._draw(keep_place=True)

    def stop_typing(self) -> None:
        if self.typing:
            self._drafts[self._draft_key()] = self.field.toPlainText()
            self.typing = None
            self.field.hide()
            self._column.activate()  # now, as the offer depends on how much fits
            self.window().setFocus()
            self._offer()
            self.stopped_typing.emit()

    def _draw(self, *, keep_place: bool) -> None:
        assert self.entry
        bar = self.detail.verticalScrollBar()
        place = bar.value() if keep_place else 0
        self.detail.present(self.entry, len(self._picks) - 1, self._picks[-1], self._messages)
        bar.setValue(place)
        self._offer()

    def _scrolled(self) -> None:
        if not self._is_read and self.detail.verticalScrollBar().value() and self.detail.is_at_end():
            self._is_read = True
            self._settling.disturb()  # the key that scrolled must not go on to approve
            self._offer()

    def _offer(self) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        if self.typing:
            self.buttons = self._typing_buttons()
        else:
            self.buttons = self._buttons()
        for place, button in enumerate(self.buttons):
            self._bar.insertWidget(place, button)
        self._enable_buttons()

    def _typing_buttons(self) -> list[Button]:
        verb = phrase("deny" if self.typing == "deny" else "send")
        return [Button(verb, self._submit, "primary", "↵"), Button(phrase("cancel"), self.stop_typing, "quiet", "Esc")]

    def _buttons(self) -> list[Button]:
        assert self.entry
        item = self.entry.item
        offers = []
        choices = item.get("choices", ())
        if self._messages is not None:  # a request is answered only while it is shown
            choices = ()
        if "approve" in choices and len(item["detail"]) <= MOST_CHARACTERS:
            if item["format"] == "command" and not (self._is_read or self.detail.is_at_end()):
                self.pager = Button(phrase("rest"), partial(self.detail.page, 1), "plain", "A")
                offers.append(self.pager)
            else:
                offers.append(Button(phrase("approve"), partial(self._resolve, "approve"), "primary", "A"))
                if "approve_session" in choices:
                    widely = partial(self._resolve, "approve", for_session=True)
                    offers.append(Button(phrase("approve_session"), widely, key="⇧A"))
        if "answer" in choices:
            label = phrase("next")
            if len(self._picks) == len(item["questions"]):
                label = phrase("answer")
            offers.append(Button(label, self._proceed, "primary", "↵"))
            offers.append(Button(phrase("own"), partial(self._type, "own"), key="R"))
        if "deny" in choices:
            offers.append(Button(phrase("deny") + "…", partial(self._type, "deny"), key="D"))
        if self.entry.can("reply") and "answer" not in choices:
            look = "primary"
            if offers:
                look = "plain"
            offers.append(Button(phrase("reply"), partial(self._type, "reply"), look, "R"))
        if "dismiss" in choices:
            offers.append(Button(phrase("dismiss"), partial(self._resolve, "dismiss"), key="E"))
        if not choices:
            for what, (ability, key) in _STEERING.items():
                if self.entry.can(ability):
                    offers.append(Button(phrase(what), partial(self._steer, what), key=key))
        return offers

    def _steer(self, what: str) -> None:
        """Open the field for a slash command, a model or an effort, and list what the session offers in it."""
        assert self.entry

        def list_choices(menu: Json) -> None:
            commands = [f"/{command['name']}" for command in menu["commands"]]
            offered = {"command": commands, "model": menu["models"], "effort": menu["efforts"]}[what]
            if self.typing == what and offered:
                self.field.setPlaceholderText(", ".join(offered))
                self.field.viewport().update()  # Qt would repaint only around the cursor

        self._type(what)
        self._link.call("sessions.menu", list_choices, session=self.entry.session["id"])

    def _is_ready(self) -> bool:
        return self._settling.settled and not self._is_busy

    def _enable_buttons(self) -> None:
        for button in self.buttons:  # opening the field does no harm, and what is typed next must land in it
            button.setEnabled(
                self._is_ready() or (button.key in ("R", "D", "M", "F", "/", "Esc") and not self._is_busy)
            )
        self.field.setReadOnly(self._is_busy)

    def _draft_key(self) -> tuple[str, str]:
        assert self.entry
        if self.typing == "reply":
            return ("reply", self.entry.session["id"])
        return (str(self.typing), self.entry.id)

    def _type(self, what: str) -> None:
        self.typing = what
        self.field.setPlaceholderText(phrase(f"{what}_hint"))
        self.field.setAccessibleName(phrase(f"{what}_hint"))
        self.field.clear()
        self.field.insertPlainText(self._drafts.pop(self._draft_key(), ""))
        self.field.show()
        self.field.setFocus()
        self._offer()

    def _submit(self) -> None:
        assert self.entry
        text = self.field.toPlainText().strip()
        if self._is_busy or not (text or self.typing == "deny"):
            return
        if self.typing == "deny":
            self._resolve("deny", reason=text)
        elif self.typing == "reply":
            self._send("sessions.reply", None, session=self.entry.session["id"], text=text)
        elif self.typing == "command":
            command = f"/{text.removeprefix('/')}"
            self._send("sessions.command", None, session=self.entry.session["id"], command=command)
        elif self.typing in _STEERING:
            self._send("sessions.configure", "configured", session=self.entry.session["id"], **{self.typing: text})
        elif self.entry.item["questions"][len(self._picks) - 1]["multiple"]:
            self._proceed([*self._picks[-1], text])
        else:
            self._proceed([text])

    def _proceed(self, picks: list[str] | None = None) -> None:
        assert self.entry
        picks = picks or self._picks[-1]
        if not picks:
            return
        answers = [*self._picks[:-1], picks]
        if len(answers) == len(self.entry.item["questions"]):
            self._resolve("answer", answers=answers)
        else:
            self._picks = [*answers, []]
            self.field.clear()
            self._draw(keep_place=False)
            self.stop_typing()

    def _resolve(self, choice: str, **params: Any) -> None:
        assert self.entry
        self._send(f"inbox.{choice}", _RECEIPTS[choice], id=self.entry.id, **params)

    def _send(self, action: str, receipt: str | None, **params: Any) -> None:
        """Call an action. The text stays in the field until the daemon has taken it."""
        assert self.entry
        name = self.entry.name
        draft = self._draft_key() if self.typing else None

        def done(result: str) -> None:
            self._is_busy = False
            if draft:
                self.stop_typing()
                self._drafts.pop(draft, None)
            self._enable_buttons()
            if receipt or action == "sessions.reply":
                result = phrase(receipt or result)
            self.succeeded.emit(f"{result} · {name}")

        def refused(problem: str) -> None:
            self._is_busy = False
            self._enable_buttons()
            self.failed.emit(problem)

        self._is_busy = True
        self._enable_buttons()
        self._link.call(action, done, refused, **params)
