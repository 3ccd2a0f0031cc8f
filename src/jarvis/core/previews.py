"""Turns an agent's Markdown into the clean text of a preview."""

import re

from jarvis.core.printable import shortened

_READ_CHARACTERS = 20_000
_LINE_MARKS = re.compile(r"^[ \t]*(```.*|~~~.*|[-|:*_= ]{3,}$|#{1,6} +|>+ ?|[-*+] +(\[[ x]\] )?)", re.MULTILINE)
_INLINE_MARKS = re.compile(
    r"`(?P<code>[^`\n]+)`"
    r"|!?\[(?P<link>[^\[\]\n]{1,300})\]\([^)\n]{0,500}\)"
    r"|\*\*(?P<bold>[^*\n]{1,500})\*\*"
    r"|~~(?P<struck>[^~\n]{1,500})~~"
    r"|(?<![\w*])\*(?P<stressed>\w[^*\n]{0,300})\*(?![\w*])"
)
_OPTION = re.compile(r"\s*(\d+[.)]|[-*+]|[A-Da-d][.)]) ")


def without_markdown(markdown: str) -> str:
    """Return the text without its marks. Lines stay lines, and what is in backticks stays as it is."""
    return _INLINE_MARKS.sub(_unmarked, _LINE_MARKS.sub("", markdown[:_READ_CHARACTERS])).strip()


def closing_question(markdown: str) -> str | None:
    """Return the question with which a message ends, which may be followed by a list of options."""
    lines = [line for line in markdown[-_READ_CHARACTERS:].splitlines() if line.strip()]
    while len(lines) > 1 and _OPTION.match(lines[-1]) and not lines[-1].rstrip("*_ ").endswith("?"):
        lines.pop()
    if not lines:
        return None
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])(?=.)", without_markdown(lines[-1]))
    for count in (1, 2):  # one short sentence may follow it, such as "Let me know."
        if len(sentences) >= count and sentences[-count].endswith(("?", "？")) and len(sentences[-count]) > 1:
            return " ".join(sentences[-count:])
    return None


def preview(markdown: str, characters: int) -> str:
    """Return one clean line. If it has to be cut, a closing question is kept in place of the middle."""
    line = " ".join(without_markdown(markdown).split())
    question = closing_question(markdown)
    if not question or len(line) <= characters:
        return shortened(line, characters)
    question = " ".join(question.split())
    room = characters - len(question) - 1
    if room < 20 or question[:20] in line[:room]:
        return shortened(question, characters)
    return f"{shortened(line, room)} {question}"


def _unmarked(found: re.Match[str]) -> str:
    assert found.lastgroup
    if found.lastgroup == "code":
        return found["code"]
    return _INLINE_MARKS.sub(_unmarked, found[found.lastgroup])
