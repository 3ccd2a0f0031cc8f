"""Characters that draw nothing can make one command look like another."""

import re

# Python counts these as printable: fillers, selectors and the blank Braille cell.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)


def reveal(command: str) -> str:
    """Stricter than `printable.plain`, which leaves the joiners that prose needs."""
    return "".join(
        char if char in "\n\t" or (char.isprintable() and not _BLANK.match(char)) else f"<U+{ord(char):04X}>"
        for char in command
    )
