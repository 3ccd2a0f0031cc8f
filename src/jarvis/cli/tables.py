"""Tables, and the ages and colours in them. It does without click: see `entry`."""

import os
import sys
import time
from collections.abc import Sequence

from jarvis.cli.terminal import DIM, plain, styled

_YELLOW, _GREEN, _RED, _CYAN, _MAGENTA, _GREY = "33", "32", "31", "36", "35", "90"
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
    return styled(text, colour) if (colour := _COLOURS.get(text.strip())) else text


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def age(moment: float) -> str:
    return duration(time.time() - moment)


def table(
    headers: Sequence[str],
    rows: Sequence[Sequence[str | None]],
    *,
    right: Sequence[int] = (),
    colour: int | None = None,
) -> list[str]:
    """Aligned lines. In a terminal the last column is cut to fit. Rich's tables take 60 ms more for 50 rows."""
    cells = [[plain(" ".join((cell or "-").split())) for cell in row] for row in (headers, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    if sys.stdout.isatty() and len(widths) - 1 not in right:
        columns = os.get_terminal_size().columns or 80
        widths[-1] = min(widths[-1], max(columns - sum(width + 2 for width in widths[:-1]), 20))
    lines = []
    for row in cells:
        fitted = [_fit(cell, widths[index], index in right) for index, cell in enumerate(row)]
        if colour is not None:
            fitted[colour] = coloured(fitted[colour])
        lines.append("  ".join(fitted).rstrip())
    return [styled(lines[0], DIM), *lines[1:]]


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
