"""Showing the characters that draw nothing, since they can make one command look like another."""

import re

# Python counts these as printable: fillers, selectors and the blank Braille cell.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)


def reveal(command: str) -> str:
    """Spell out each invisible character. It is stricter than `printable.plain`, which leaves the joiners of prose."""
    return "".join(map(_revealed, command))


def _revealed(character: str) -> str:
    if character in "\n\t" or (character.isprintable() and not _BLANK.match(character)):
        return character
    return f"<U+{ord(character):04X}>"
