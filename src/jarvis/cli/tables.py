"""Tables, and the ages and colours in them. It does without click: see `entry`."""

import os
import sys
import time
from collections.abc import Sequence

from jarvis.cli.terminal import DIM, plain, styled

_RED = "31"
_GREEN = "32"
_YELLOW = "33"
_MAGENTA = "35"
_CYAN = "36"
_GREY = "90"
# The widths of a last column that holds text.
_NARROWEST = 12
_READABLE = 30
_COLOURS = {
    **dict.fromkeys(("waiting", "permission", "question", "plan"), _YELLOW),
    **dict.fromkeys(("done", "result"), _GREEN),
    **dict.fromkeys(("error", "failure"), _RED),
    "working": _CYAN,
    "limit": _MAGENTA,
    "ended": _GREY,
}


def coloured(text: str) -> str:
    """Colour a status or an inbox kind."""
    colour = _COLOURS.get(text.strip())
    return styled(text, colour) if colour else text


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def time_left(seconds: float) -> str:
    """Return a duration with a second unit, since 1h for 1h 55m would mislead someone who plans by it."""
    for unit, smaller_unit in ((86400, 3600), (3600, 60)):
        if seconds >= unit:
            rest = seconds % unit
            if rest >= smaller_unit:
                return f"{duration(seconds)} {duration(rest)}"
            break
    return duration(seconds)


def age(moment: float) -> str:
    return duration(time.time() - moment)


def table(
    headers: Sequence[str],
    rows: Sequence[Sequence[str | None]],
    *,
    right: Sequence[int] = (),
    colour: int | None = None,
    spare: Sequence[str] = (),
) -> list[str]:
    """Return a table as aligned lines. Rich's tables take 60 ms more for 50 rows.

    A narrow terminal loses the `spare` columns, in that order, and then the end of the last one.
    """
    cells = [[plain(" ".join((cell or "-").split())) for cell in row] for row in (headers, *rows)]
    widths = {index: max(map(_width, column)) for index, column in enumerate(zip(*cells, strict=True))}
    if sys.stdout.isatty():
        _narrow(widths, [headers.index(name) for name in spare if name in headers], len(headers) - 1 not in right)
    lines = []
    for row in cells:
        fitted = {index: _fit(row[index], width, index in right) for index, width in widths.items()}
        if colour is not None:
            fitted[colour] = coloured(fitted[colour])
        lines.append("  ".join(fitted.values()).rstrip())
    return [styled(lines[0], DIM), *lines[1:]]


def _narrow(widths: dict[int, int], spare: list[int], may_cut: bool) -> None:
    """Change the widths to fit the terminal. `may_cut` says whether the last column may lose its end."""
    last = max(widths)
    others = sum(width + 2 for index, width in widths.items() if index != last)
    available = (os.get_terminal_size().columns or 80) - others
    needed = widths[last]
    if may_cut:
        needed = min(needed, _READABLE)
    for index in spare:
        if available < needed:
            available += widths.pop(index) + 2
    if may_cut:
        widths[last] = min(widths[last], max(available, _NARROWEST))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _fit(text: str, width: int, right: bool) -> str:
    if _width(text) > width:
        text = text[:width]
        while _width(text) >= width:
            text = text[:-1]
        return text + "…"
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding
