"""A strip that shows that the microphone is open, the words as they come, and what the assistant is about to do."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent

from jarvis.core.printable import plain
from jarvis.core.redact import redact
from jarvis.desktop.floating import Floating, position, screen_area
from jarvis.desktop.link import Json, Link
from jarvis.desktop.look import font
from jarvis.desktop.phrases import phrase
from jarvis.desktop.widgets import Button, draw_box, draw_line

_WIDTH = 520
_HEIGHT = 60
_PADDING = 16
_BARS = (0.5, 1, 0.7)
_TEXT_LEFT = 50


class Hud(Floating):
    def __init__(self, link: Link) -> None:
        super().__init__("Jarvis: voice", "raised", takes_focus=False)
        self._link = link
        self._phase = "off"
        self._words = ""
        self._level = 0.0
        self._pending: Json | None = None
        self._aimed: Json | None = None
        self._cancel: Button | None = None
        self.setFixedSize(_WIDTH, _HEIGHT)
        link.heard.connect(self._follow)
        link.configured.connect(self._arrange)

    def _follow(self, event: Json) -> None:
        match event["type"]:
            case "voice.phase":
                self._phase = event["phase"]
                self._level = 0
                if self._phase != "transcribing":
                    self._words = ""
                if self._phase not in ("listening", "transcribing"):
                    self._aimed = None
            case "dictation.aimed":
                self._aimed = event
            case "voice.words":
                self._words = event["text"]
            case "voice.level" if event["source"] == "microphone":
                self._level = event["level"]
            case "assistant.pending":
                self._wait_on(event["pending"])
            case "lost":
                self._phase = "off"
                self._words = ""
                self._aimed = None
                self._wait_on(None)
            case _:
                return
        self._arrange()

    def _arrange(self) -> None:
        if not (self._pending or self._phase in ("listening", "transcribing")) or not self._link.settings.desktop.hud:
            self.hide()
        elif not self.isVisible():
            self.move(position("bottom", self.size(), screen_area()))
            self.appear()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        heading, text = self._lines()
        right = _WIDTH - _PADDING
        if self._cancel:
            right = self._cancel.x() - 8
        width = right - _TEXT_LEFT
        keep = Qt.TextElideMode.ElideRight
        if self._words:
            keep = Qt.TextElideMode.ElideLeft  # the newest words
        bar_colour = "muted"
        if self._phase == "listening":
            bar_colour = "accent"
        text = QFontMetrics(font()).elidedText(text, keep, width)
        with QPainter(self) as painter:
            for number, share in enumerate(_BARS):
                height = 6 + 26 * share * self._level
                bar = QRectF(_PADDING + 8 * number, (_HEIGHT - height) / 2, 6, height)
                draw_box(painter, bar, 2.5, bar_colour)
            if text:
                draw_line(painter, QRectF(_TEXT_LEFT, 10, width, 20), heading, font(bold=True), "text")
                draw_line(painter, QRectF(_TEXT_LEFT, 30, width + 1, 20), text, font(), "soft")
            else:
                draw_line(painter, QRectF(_TEXT_LEFT, 20, width, 20), heading, font(bold=True), "text")

    def _lines(self) -> tuple[str, str]:
        """Return the heading and the text under it."""
        pending = self._pending
        if self._link.settings.alerts.presenting:
            if pending:
                return phrase("assistant_waits"), ""
            return self._heading(), ""
        heading = self._heading()
        text = self._words
        if pending:
            options = (f"{number}. {each['label']}" for number, each in enumerate(pending["options"], 1))
            heading = pending["title"]
            text = text or pending["detail"] or " · ".join(options)
        heading = plain(redact(heading))
        text = " ".join(plain(redact(text)).split())
        if self._words:
            return heading, text[-200:]
        return heading, text[:200]

    def _heading(self) -> str:
        """Return the phase, and where a dictation's words will go."""
        if not self._aimed:
            return phrase(self._phase)
        destination = self._aimed["to"]
        name = self._aimed["name"]
        if destination == "field" and name:
            destination = "dialog"
        if self._link.settings.alerts.presenting:
            name = "…"
        return f"{phrase(self._phase)} · {phrase(f'to_{destination}', name)}"

    def _wait_on(self, pending: Json | None) -> None:
        """Show what the assistant waits on. One line may not hold all of it, so it can only be cancelled here."""
        if self._cancel:
            self._cancel.deleteLater()
        self._pending = pending
        self._cancel = None
        if pending:
            self._cancel = Button(
                phrase("cancel"), lambda: self._link.call("assistant.decide", id=pending["id"], accept=False)
            )
            self._cancel.setParent(self)
            self._cancel.move(_WIDTH - _PADDING - self._cancel.width(), (_HEIGHT - self._cancel.height()) // 2)
            self._cancel.show()
