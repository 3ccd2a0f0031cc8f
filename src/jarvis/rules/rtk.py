"""The commands behind rtk, a wrapper that shortens a program's output for an agent. This follows rtk 0.16."""

import itertools
import re
from collections.abc import Sequence

from jarvis.rules.model import DYNAMIC

_PROGRAMS = {"ls": ("ls", "-a"), "tree": ("tree",), "find": ("find",), "diff": ("diff",), "read": ("cat",)}
# Before the pattern, -l, -m and -t are rtk's own and take a value. After the paths, options go to ripgrep.
_LEADING_OPTION = re.compile(r"-[rniwE]+")
_TRAILING_OPTIONS = re.compile(r"( -[rniwl]+| -[ABCm] ?\d+| --include=[\w*.]+| (-t|--type|--file-type) \w+)*")


def wrapped_command(arguments: Sequence[str]) -> Sequence[str] | None:
    """Return the command that rtk's arguments stand for, or None if it may do anything else."""
    if not arguments or DYNAMIC in arguments:
        return None
    name, *rest = arguments
    if name in _PROGRAMS:
        return (*_PROGRAMS[name], *rest)
    if name == "git" and rest and not rest[0].startswith("-"):
        return arguments
    if name == "grep":
        return _search(rest)
    return None


def _search(arguments: Sequence[str]) -> Sequence[str] | None:
    """Return the widest search that rtk may run. Without ripgrep it runs `grep -r`, and drops the options."""
    rest = list(itertools.dropwhile(_LEADING_OPTION.fullmatch, arguments))
    operands = list(itertools.takewhile(lambda word: not word.startswith("-"), rest))
    options = "".join(f" {word}" for word in rest[len(operands) :])
    if not operands or not _TRAILING_OPTIONS.fullmatch(options):
        return None
    return ("grep", "-r", *operands)
