"""One entry in full. Agents' words go in through a cursor, as text, and are never parsed."""

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextFrameFormat, QTextOption
from PySide6.QtWidgets import QTextBrowser

from jarvis.core.invisible import reveal
from jarvis.core.languages import Phrases
from jarvis.core.previews import without_markdown
from jarvis.core.printable import plain, shortened
from jarvis.desktop.entries import Entry
from jarvis.desktop.link import Json
from jarvis.desktop.look import colour, font
from jarvis.desktop.phrases import phrase
from jarvis.harness import title as title_of

MOST_CHARACTERS = 30_000
_TITLE_CHARACTERS = 70
_SPEAKERS = {"user": "you", "assistant": "agent"}
_RISK_TONES = {"read": "green", "check": "green", "outward": "red", "destructive": "red"}


class Detail(QTextBrowser):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setOpenLinks(False)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(18)
        self.anchorClicked.connect(self._clicked)
        self._cursor = self.textCursor()

    def is_at_end(self) -> bool:
        layout = self.document().documentLayout()
        end = layout.blockBoundingRect(self.document().lastBlock()).top()
        return end <= self.verticalScrollBar().value() + self.viewport().height()

    def page(self, direction: int) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + direction * (self.viewport().height() - 40))

    def present(self, entry: Entry, step: int, picks: list[str], messages: list[Json] | None = None) -> None:
        """Show an entry, or its session's conversation if `messages` are given."""
        self.clear()
        self._cursor = QTextCursor(self.document())
        self._cursor.beginEditBlock()
        item, session = entry
        self._write(entry.name, font(15, bold=True))
        self._write(f"   {phrase(entry.sign)}", tone="muted")
        if item.get("tool"):
            self._write(f" · {reveal(item['tool'])}", tone="muted")
        harness = (item or session)["harness"]
        facts = (title_of(harness), *map(session.get, ("branch", "model", "effort")))
        self._paragraph(" · ".join(fact for fact in facts if fact), "muted", font(12), above=2)
        if item.get("title"):
            self._paragraph(shortened(item["title"], _TITLE_CHARACTERS), "soft", font(12), above=2)
        if messages is not None:
            self._conversation(messages)
        elif item.get("questions"):
            self._question(item["questions"], step, picks)
        elif item:
            self._request(item)
        else:
            self._session(session)
        if item and not item["choices"]:
            self._paragraph(phrase("in_terminal"), "amber")
        if item.get("note"):
            self._paragraph(item["note"], "muted")
        self._cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _conversation(self, messages: list[Json]) -> None:
        for message in messages:
            if message["role"] in _SPEAKERS:
                self._paragraph(phrase(_SPEAKERS[message["role"]]), "accent", font(12, bold=True))
                self._paragraph(without_markdown(message["text"]), above=2)
            elif message["role"] == "tool":
                line = shortened(" ".join(f"{message['tool']} {message['text']}".split()), _TITLE_CHARACTERS)
                self._paragraph(line, "muted", font(11, mono=True), above=4)

    def _request(self, item: Json) -> None:
        detail = item["detail"][:MOST_CHARACTERS]
        is_prose = item["format"] == "markdown"
        if len(item["detail"]) > MOST_CHARACTERS:
            self._paragraph(phrase("too_long"), "amber")
        if item.get("risk"):
            risk = Phrases("risks", phrase.language)(item["risk"]).capitalize()
            self._paragraph(
                ": ".join(filter(None, (risk, item["risk_reason"]))), _RISK_TONES.get(item["risk"], "amber")
            )
        if item["reason"]:
            self._paragraph(item["reason"], "soft")
        if not (detail and (is_prose or item["summary"] in detail)):
            self._paragraph(reveal(item["summary"]))
        if detail and is_prose:
            self._paragraph(detail if item["kind"] == "plan" else without_markdown(detail))
        elif detail:
            self._code(detail, is_diff=item["format"] == "diff")
        if item["kind"] == "permission" and item["cwd"]:
            self._paragraph(reveal(item["cwd"]), "muted", font(11, mono=True), above=6)
        if "approve_session" in item["choices"]:
            self._paragraph(phrase("scope", reveal(item["session_scope"] or "")), "muted", font(12), above=6)

    def _question(self, questions: list[Json], step: int, picks: list[str]) -> None:
        question = questions[step]
        self._paragraph(question["text"], face=font(14, bold=True), above=16)
        notes = []
        if len(questions) > 1:
            notes.append(phrase("step", step + 1, len(questions)))
        unpicked_mark = "○"
        picked_mark = "●"
        if question["multiple"]:
            notes.append(phrase("several"))
            unpicked_mark = "□"
            picked_mark = "■"
        if notes:
            self._paragraph(" · ".join(notes), "muted", font(12), above=2)
        for number, option in enumerate(question["options"]):
            self._paragraph("")
            self._write(f"{number + 1}  ", font(12, mono=True), "muted", number)
            if option["label"] in picks:
                self._write(f"{picked_mark} ", font(15, mono=True), "accent", number)
            else:
                self._write(f"{unpicked_mark} ", font(15, mono=True), "muted", number)
            self._write(plain(option["label"]), font(bold=True), "text", number)
            if option["description"] not in ("", option["label"]):
                self._paragraph(option["description"], "muted", font(12), above=0, left=40)

    def _session(self, session: Json) -> None:
        if session["title"]:
            self._paragraph(session["title"])
        if session["activity"]:
            self._code(session["activity"], is_diff=False)
        for number, task in enumerate(session["tasks"]):
            mark, tone = {"completed": ("✓", "green"), "in_progress": ("●", "blue")}.get(task["status"], ("○", "muted"))
            self._paragraph(f"{mark} ", tone, font(mono=True), above=3 if number else 10)
            self._write(plain(task["text"]), tone="soft")
        hint = session["abilities"]["reply"]["hint"]
        if hint:
            self._paragraph(hint, "muted", font(12))

    def _code(self, text: str, *, is_diff: bool) -> None:
        frame = QTextFrameFormat()
        frame.setBackground(colour("sunken"))
        frame.setBorder(1)
        frame.setBorderBrush(colour("border"))
        frame.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        frame.setPadding(10)
        frame.setTopMargin(10)
        frame.setBottomMargin(10)
        self._cursor.insertFrame(frame)
        face = font(12, mono=True)
        for number, line in enumerate(reveal(text.removesuffix("\n")).split("\n")):
            block = QTextBlockFormat()
            tone = _diff_tone(line) if is_diff else "text"
            block.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            if tone in ("green", "red"):
                block.setBackground(colour(tone, 0.1))
            if number:
                self._cursor.insertBlock(block)
            else:
                self._cursor.setBlockFormat(block)
            self._write(line, face, tone)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)

    def _paragraph(
        self, text: str, tone: str = "text", face: QFont | None = None, above: int = 12, left: int = 0
    ) -> None:
        for number, line in enumerate(plain(text.replace("\r\n", "\n")).split("\n")):
            block = _block(0 if number else above)
            block.setLeftMargin(left)
            follows_frame = not number and not self._cursor.block().text()
            if follows_frame:
                self._cursor.setBlockFormat(block)
            else:
                self._cursor.insertBlock(block)
            self._write(line, face, tone)

    def _write(self, text: str, face: QFont | None = None, tone: str = "text", option: int | None = None) -> None:
        style = QTextCharFormat()
        style.setFont(face or font())
        style.setForeground(colour(tone))
        if option is not None:
            style.setAnchor(True)
            style.setAnchorHref(f"option:{option}")
        self._cursor.insertText(text, style)

    def _clicked(self, link: QUrl) -> None:
        self.picked.emit(int(link.path()))


def _diff_tone(line: str) -> str:
    if line.startswith(("--- a/", "+++ b/", "@@")):
        return "muted"
    return {"+": "green", "-": "red"}.get(line[:1], "text")


def _block(above: int) -> QTextBlockFormat:
    block = QTextBlockFormat()
    block.setTopMargin(above)
    block.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    return block
