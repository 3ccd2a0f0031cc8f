"""Claude Code's input box, as it looks in a terminal. Used only to refuse an unsafe keystroke."""

from jarvis.harness.tmux import Composer


def read_composer(lines: list[str], cursor: int) -> Composer:
    """The box is the last prompt between two rules. A dialog takes its place."""
    rules = [number for number, line in enumerate(lines) if line.startswith("────")]
    box = lines[rules[-2] + 1 : rules[-1]] if len(rules) > 1 else []
    if not box or not box[0].startswith(("❯", ">")):
        return "absent"
    return "draft" if "".join(box)[1:].strip() else "empty"
