"""Finding the settings between two `---` lines at the top of an agent, a task list or a primitive."""

import re
from typing import NamedTuple

from jarvis.core.errors import InvalidError

_OPENING = re.compile(r"---[ \t\r]*\n(?=(?:[ \t\r]*(?:#[^\n]*)?\n)*+[ \t]*[\"']?\w[\w -]*[\"']?[ \t]*:)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t\r]*$\n?", re.MULTILINE)
_BLANK = re.compile(r"\ufeff?\s*+")
_TITLES_AND_COMMENTS = re.compile(r"\ufeff?(?:\s++|#[^\n]*+|<!--.*?-->)*+", re.DOTALL)
_SETTING = re.compile(
    r"(?im)^[ \t]*[\"']?(?:(?:(?:dis)?allowed|denied)?[-_ ]?tools|check|budget|lane|model|agent|name|schedule)[\"']?:"
)
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~)")
_RESTRICTION = re.compile(r"(?m)^---[ \t\r]*\n(?:[\w-]+:.*\n){0,20}(?:(?:disallowed|denied)[-_]?[Tt]ools|check):")


class FrontMatter(NamedTuple):
    start: int
    end: int
    """Where it begins and ends in the file's text, with its two `---` lines."""
    settings: str
    first_line: int


def find_front_matter(text: str) -> FrontMatter | None:
    """Return the file's front matter. A title or a comment may stand above it."""
    top = _skipped(_BLANK, text)
    start = _skipped(_TITLES_AND_COMMENTS, text)
    opening = _OPENING.match(text, start)
    if opening:
        closing = _CLOSING.search(text, opening.end())
        if closing:
            settings = text[opening.end() : closing.start()]
            if start == top or _SETTING.search(settings):  # under a title, it may be prose between two rules
                return FrontMatter(start, closing.end(), settings, _line_at(text, opening.end()))
        elif start == top or _SETTING.match(text, opening.end()):
            raise InvalidError(f"line {_line_at(text, start)}: the front matter has no closing ---.")

    # Passing these over would run a task unchecked, or an agent with the tools that it was denied.
    stray = _RESTRICTION.search(text)
    if stray and len(_FENCE.findall(text, 0, stray.start())) % 2 == 0:
        raise InvalidError(f"line {_line_at(text, stray.start())}: move this front matter to the top of the file.")
    return None


def _skipped(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
