"""Turns one shell word into the arguments that a program would get.

The grammar finds where the words are, but it is lenient: it takes a line break or a backtick for part of a word. So
each word is read again here, and whatever bash and zsh would not both take literally makes it dynamic.
"""

import glob
import itertools
import os
import re
from collections.abc import Mapping

from jarvis.rules.model import DYNAMIC
from jarvis.rules.places import Place

_MATCHES = 500
_VARIABLE = r"\$(?:\?|[A-Za-z_]\w*+|\{[A-Za-z_]\w*\})(?![\[:])"  # zsh reads $a[1] and $a:h as one expansion
_PIECE = re.compile(
    rf"""'(?P<single>[^']*)'
    | "(?P<double>(?:[^"\\`$]|\\.|{_VARIABLE}|\$(?=["\ |/)\\]))*+)"
    | \\(?P<escaped>[^\n])
    | (?P<variable>{_VARIABLE})
    | (?P<bare>(?:[\w%+,./:=@^~!*?\[\]-]|\{{[\w-]*\}})++)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf"\\(.)|({_VARIABLE})", re.DOTALL)
_BRACES = re.compile(r"([^{}'\"\\$]*)\{([\w./-]*(?:,[\w./-]*)+)\}([^{}'\"\\$]*)")
# How agents pass a commit message. The body is held to what even bash 3.2 cannot take for the end of it.
_MESSAGE = re.compile(r"\"\$\(cat <<'EOF'\n((?:(?!EOF)(?:[^`$\"\\()]|\((?:(?!EOF)[^`$\"\\()])*\)))*+)EOF\n\s*\)\"")
_SHELLS_DIFFER = re.compile(r"^(\^|=\w|~(?!/|$))|[=:]~")
_GLOBS_DIFFER = re.compile(r"\[[\^:]|\[[^\]]*\[|(^|/)\.[*?\[]|\*\*\*|[~^]")


def expand(raw: str, place: Place, variables: Mapping[str, str]) -> list[str]:
    """Return the arguments that a word stands for, or `[DYNAMIC]`."""
    message = _MESSAGE.fullmatch(raw)
    if message:
        return [message[1].rstrip("\n")]
    braces = _BRACES.fullmatch(raw)
    if braces:
        choices = (braces[1] + choice + braces[3] for choice in braces[2].split(","))
        return [word for choice in choices for word in expand(choice, place, variables)]
    try:
        text, pattern = _read(raw, variables)
    except (KeyError, ValueError):
        return [DYNAMIC]
    if raw.startswith("~"):
        text = os.path.expanduser(text)
        pattern = os.path.expanduser(pattern)
    if pattern == glob.escape(text) or text in ("[", "]"):
        return [text]
    return _matches(text, pattern, place)


def _read(raw: str, variables: Mapping[str, str]) -> tuple[str, str]:
    """Return a word without its quotes, and as a pattern in which only the unquoted wildcards are live."""
    text = ""
    pattern = ""
    position = 0
    while position < len(raw):
        piece = _PIECE.match(raw, position)
        if not piece or not piece.lastgroup:
            raise ValueError(raw)
        position = piece.end()
        value = piece[piece.lastgroup]
        if piece.lastgroup == "double":
            value = _IN_DOUBLE_QUOTES.sub(lambda found: _in_double_quotes(found, variables), value)
        elif piece.lastgroup == "variable":
            value = variables[value.strip("${}")]
            if not re.fullmatch(r"[\w./@+-]+", value):  # it would be split, or expanded again
                raise ValueError(raw)
        text += value
        if piece.lastgroup != "bare":
            pattern += glob.escape(value)
        elif _SHELLS_DIFFER.search(value):
            raise ValueError(raw)
        else:
            pattern += value
    return text, pattern


def _in_double_quotes(found: re.Match[str], variables: Mapping[str, str]) -> str:
    if found[2]:
        return variables[found[2].strip("${}")]
    if found[1] == "\n":
        return ""
    if found[1] in '$`"\\':
        return found[1]
    return found[0]


def _matches(text: str, pattern: str, place: Place) -> list[str]:
    if _GLOBS_DIFFER.search(pattern):
        return [DYNAMIC]
    if place.objection(text):
        return [text, DYNAMIC]
    matches = glob.iglob(pattern, root_dir=place.folder, recursive=True)
    found = list(itertools.islice(matches, _MATCHES + 1))
    if len(found) > _MATCHES or any(name.startswith("-") for name in found):  # a file named like an option is one
        return [DYNAMIC]
    return sorted(found) or [text]
