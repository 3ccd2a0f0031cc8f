"""What the terminal app shows. An agent's words become `Text`, and so are never read as markup."""

from typing import Any

from rich.text import Text

from jarvis.cli.inbox import RISK_COLOURS
from jarvis.cli.tables import age
from jarvis.core.invisible import reveal
from jarvis.core.previews import without_markdown
from jarvis.core.printable import plain

Json = dict[str, Any]

_COLOURS = {
    **dict.fromkeys(("permission", "question", "plan", "waiting", "limit"), "yellow"),
    **dict.fromkeys(("failure", "error"), "red"),
    **dict.fromkeys(("result", "done"), "green"),
    "working": "cyan",
    **RISK_COLOURS,
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_SPEAKERS = {"user": "bold cyan", "assistant": "bold green"}


def item_row(item: Json) -> Text:
    word = item["risk"] or item["kind"]
    if item["asks"]:
        word = "question"
    return _row(word, item["opened_at"], item["project"], item["summary"], item["title"])


def session_row(session: Json) -> Text:
    return _row(session["status"], session["since"], session["project"], session["title"], session["activity"])


def item_page(item: Json) -> Text:
    page = _heading(item["project"], item["title"], item["harness"], item["cwd"])
    if item["risk"]:
        risk = ": ".join(filter(None, (item["risk"], item["risk_reason"])))
        page.append(f"{plain(risk)}\n", _COLOURS[item["risk"]])
    if item["reason"]:
        page.append(f"{plain(item['reason'])}\n")
    page.append(_body(item))
    for question in item["questions"]:
        page.append(f"\n{question_text(question)}")
    if item["note"]:
        page.append(f"\n{plain(item['note'])}", "yellow")
    return page


def question_text(question: Json) -> str:
    lines = [question["text"]]
    for number, option in enumerate(question["options"], 1):
        lines.append(f"  {number}. {option['label']}  {option['description']}")
    return plain("\n".join(lines))


def conversation_page(session: Json, messages: list[Json]) -> Text:
    page = _heading(session["project"], session["title"], session["harness"], session["branch"], session["model"])
    for message in messages:
        role = message["role"]
        if role in _SPEAKERS:
            page.append(f"\n{role}\n", _SPEAKERS[role])
            page.append(f"{plain(without_markdown(message['text']))}\n")
        elif role != "result" or message["failed"]:
            line = f"{message['tool'] or ''} {message['text']}".strip().partition("\n")[0]
            page.append(f"  {plain(line)}\n", "red" if message["failed"] else "dim")
    if not messages:
        page.append("Nothing has been said yet.", "dim")
    return page


def diff_page(diff: str) -> Text:
    return Text("\n").join(Text(line, _DIFF_COLOURS.get(line[:1], "")) for line in reveal(diff).splitlines())


def _body(item: Json) -> Text:
    detail = item["detail"] or item["summary"]
    if item["questions"]:
        return Text()
    if item["format"] == "diff":
        return diff_page(detail)
    if item["format"] == "markdown" and item["kind"] != "plan":
        return Text(plain(without_markdown(detail)))
    start, end = item["risk_span"] or (0, 0)
    marked = (reveal(detail[start:end]), f"bold underline {_COLOURS.get(item['risk'], '')}")
    return Text.assemble(reveal(detail[:start]), marked, reveal(detail[end:]))


def _heading(name: str | None, *facts: str | None) -> Text:
    return Text.assemble((plain(name or "unknown"), "bold"), (f"  {plain(' · '.join(filter(None, facts)))}\n", "dim"))


def _row(word: str, since: float, project: str | None, text: str | None, aside: str | None) -> Text:
    row = Text(f"{word:<12}", _COLOURS.get(word, "dim"))
    return Text.assemble(
        row, (f"{age(since):>4} ", "dim"), (f"{_line(project)}  ", "bold"), _line(text), (f"  {_line(aside)}", "dim")
    )


def _line(text: str | None) -> str:
    return plain(" ".join((text or "")[:400].split()))
