"""Following a comment's lines as the code moves, and wording comments as one message."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.printable import CONTROL_CHARACTER
from jarvis.review.diffs import Change, patches_between, shown
from jarvis.review.model import LineComment
from jarvis.review.store import Store

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_QUOTED_LINES = 12
_QUOTED_COLUMNS = 200
_DISTINCTIVE_CHARACTERS = 12  # a shorter quote, such as a brace, could turn up anywhere


def quote_of(store: Store, tree: str, path: str, line: int, end_line: int) -> str:
    """Return the lines that a comment is about. It blocks."""
    lines = _lines_of(store.read(f"{tree}:{_on_disk(path)}"))
    if not line <= end_line <= len(lines):
        raise InvalidError(f"{path} has {len(lines)} lines, so there are no lines {line} to {end_line}.")
    return "\n".join(lines[line - 1 : end_line])


def placed(store: Store, comments: Iterable[LineComment], base: str, tree: str) -> list[LineComment]:
    """Return the comments at the lines where their code is in the diff from `base` to `tree`. It blocks."""
    patches: dict[tuple[str, str], dict[str, tuple[Change, bytes]]] = {}
    found = []
    for comment in comments:
        pair = (comment.tree, base if comment.side == "old" else tree)
        try:
            if pair not in patches:
                listed = patches_between(store, *pair, context=0)
                patches[pair] = {shown(change.old_path): (change, patch) for change, patch in listed}
            if comment.path in patches[pair]:
                found.append(_followed(store, comment, *patches[pair][comment.path]))
            else:
                found.append(comment)
        except JarvisError:  # its snapshot cannot be read, but its words must not be lost
            found.append(replace(comment, outdated=True))
    return found


def as_message(comments: Sequence[LineComment], summary: str) -> str:
    """Return the reply that gives an agent the comments, each with its place and its code."""
    parts = []
    if summary.strip():
        parts.append(summary.strip())
    if comments:
        parts.append("Please address these review comments.")
    for comment in sorted(comments, key=lambda each: (each.path, each.line)):
        place = f"{comment.path}:{comment.line}"
        if comment.end_line > comment.line:
            place += f"-{comment.end_line}"
        if comment.side == "old":
            place += " (as it was before your change)"
        if comment.outdated:
            place += " (these lines have changed since)"
        lines = comment.quote.split("\n")
        quoted = [f"> {line[:_QUOTED_COLUMNS]}".rstrip() for line in lines[:_QUOTED_LINES]]
        if len(lines) > _QUOTED_LINES:
            quoted.append("> ...")
        parts.append("\n".join((place, *quoted, comment.text)))
    return re.sub(CONTROL_CHARACTER, "?", "\n\n".join(parts))  # in a terminal they would be keys


def _followed(store: Store, comment: LineComment, change: Change, patch: bytes) -> LineComment:
    if change.letter == "D":
        return replace(comment, outdated=True)
    line = comment.line
    is_touched = b"\nBinary files " in patch
    written: list[range] = []
    for hunk in _HUNK.finditer(patch):
        old_start, old_count, new_start, new_count = (int(number or 1) for number in hunk.groups())
        written.append(range(new_start, new_start + new_count))
        if not old_count:  # git names the line before an insertion
            old_start += 1
        if old_start + old_count <= comment.line:
            line += new_count - old_count
        elif old_start <= comment.end_line:
            is_touched = True
            if old_start <= comment.line:
                line = max(1, new_start + min(comment.line - old_start, max(new_count - 1, 0)))
    opening = re.split("[\n\ufffd]", comment.quote, maxsplit=1)[0]
    if is_touched and f"\n+{opening}".encode() in patch:  # or git need not be asked for the file
        moved_to = _moved_to(store, comment, change, written)
        if moved_to:
            line = moved_to
            is_touched = False
    end_line = line + comment.end_line - comment.line
    return replace(comment, path=shown(change.path), line=line, end_line=end_line, outdated=is_touched)


def _moved_to(store: Store, comment: LineComment, change: Change, written: list[range]) -> int | None:
    """Return the line to which a comment's code was moved whole, if only one newly written place fits."""
    if len(comment.quote.strip()) < _DISTINCTIVE_CHARACTERS:
        return None
    lines = _lines_of(store.read(change.new_blob))
    quoted = comment.quote.split("\n")
    places = [start for span in written for start in span if lines[start - 1 : start - 1 + len(quoted)] == quoted]
    if len(places) != 1:
        return None
    return places[0]


def _lines_of(content: bytes) -> list[str]:
    return [line.removesuffix("\r") for line in content.decode(errors="replace").removesuffix("\n").split("\n")]


def _on_disk(path: str) -> str:
    """Return the name that `shown` wrote with escapes."""
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda escape: chr(0xDC00 + int(escape[1], 16)), path)
