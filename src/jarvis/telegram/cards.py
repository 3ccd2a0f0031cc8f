"""Turns an inbox item into a chat message with buttons. All of it is plain text, with no parse mode."""

from typing import NamedTuple

import msgspec

from jarvis.core.invisible import reveal
from jarvis.core.languages import Phrases
from jarvis.core.previews import closing_question, without_markdown
from jarvis.core.printable import plain
from jarvis.core.redact import redact
from jarvis.harness.model import Choice
from jarvis.sessions.events import InboxItem
from jarvis.sessions.state import digest

MESSAGE_UNITS = 4096

_DETAIL_UNITS = 3000
_LINE_UNITS = 200
_TITLE_UNITS = 80
_OPTIONS = 8


class Button(msgspec.Struct, frozen=True):
    label: str
    choice: Choice
    pick: str = ""


class Card(NamedTuple):
    text: str
    buttons: tuple[Button, ...] = ()


def safe(text: str, units: int = MESSAGE_UNITS) -> str:
    """Return the text redacted and cut to a length in UTF-16 units, which is how Telegram counts.

    Redaction comes first, since half of a secret would not be recognised.
    """
    data = plain(redact(text)).encode("utf-16-le", "replace")
    if len(data) <= units * 2:
        return data.decode("utf-16-le")
    return data[: units * 2 - 2].decode("utf-16-le", "ignore") + "…"


def fingerprint(item: InboxItem) -> str:
    return digest(repr((item.summary, item.detail, item.cwd, item.questions)), length=32)


def card_of(item: InboxItem, phrase: Phrases) -> Card:
    """Return the card for an item. It has an Approve button only if it shows the whole request."""
    kind = "question" if item.asks else item.kind
    lines = [safe(f"{item.project or phrase('session')}: {phrase(kind)}", _LINE_UNITS)]
    if item.title:
        lines.append(safe(item.title, _TITLE_UNITS))
    if item.kind == "question":
        return _question(item, lines, phrase)
    if item.risk:
        risk = Phrases("risks", phrase.language)(item.risk)
        lines.append(safe(": ".join(filter(None, (risk.capitalize(), item.risk_reason))), _LINE_UNITS))
    if item.reason:
        lines.append(safe(item.reason, _LINE_UNITS))
    whole = item.detail or item.summary
    shown = whole
    if item.kind == "permission":
        shown = reveal(whole)
        if item.cwd:
            lines.append(safe(phrase("folder", item.cwd), _LINE_UNITS))
    elif item.kind in ("result", "failure"):
        shown = without_markdown(redact(whole))
    shown = safe(shown, _DETAIL_UNITS)
    if item.asks and shown.endswith("…"):
        shown += f"\n{safe(closing_question(redact(whole)) or '', _LINE_UNITS)}"
    lines += ["", shown]
    buttons = []
    if "approve" in item.choices:
        if shown == whole:
            buttons.append(Button(phrase("approve"), "approve"))
        else:
            lines += ["", phrase("hidden")]
    buttons += [Button(phrase(choice), choice) for choice in item.choices if choice in ("deny", "dismiss")]
    if item.note:
        lines.append(item.note)
    return Card("\n".join(lines), tuple(buttons))


def _question(item: InboxItem, lines: list[str], phrase: Phrases) -> Card:
    for question in item.questions:
        lines += ["", question.text]
        for number, option in enumerate(question.options, 1):
            lines.append(f"{number}. {option.label} {option.description}".strip())
    buttons = []
    if len(item.questions) == 1 and not item.questions[0].multiple and "answer" in item.choices:
        for option in item.questions[0].options[:_OPTIONS]:
            buttons.append(Button(safe(option.label, 60), "answer", option.label))
    hint = phrase("answer one")
    if len(item.questions) > 1:
        hint = phrase("answer each")
    text = safe("\n".join(lines), _DETAIL_UNITS)
    return Card(f"{text}\n\n{item.note or hint}", tuple(buttons))
