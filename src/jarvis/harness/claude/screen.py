"""Claude Code's input box, as it looks in a terminal. Used only to refuse an unsafe keystroke."""

from jarvis.harness.tmux import Composer


def read_composer(lines: list[str], cursor: int) -> Composer:
    """Return what is in the input box, which is the last prompt between two rules. A dialog takes its place."""
    rules = [number for number, line in enumerate(lines) if line.startswith("────")]
    if len(rules) < 2:
        return "absent"
    box = lines[rules[-2] + 1 : rules[-1]]
    if not box or not box[0].startswith(("❯", ">")):
        return "absent"
    if "".join(box)[1:].strip():
        return "draft"
    return "empty"
