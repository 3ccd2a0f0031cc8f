"""The dialog in which the terminal app asks for one line."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static


class Prompt(ModalScreen[str | None]):
    """Gives the line that was entered, or None after Escape."""

    DEFAULT_CSS = """
    Prompt { align: center bottom; }
    Prompt > Vertical { height: auto; border: round ansi_cyan; background: $background; }
    Prompt VerticalScroll { height: auto; max-height: 16; }
    Prompt Input, Prompt Input:focus { border: none; height: 1; padding: 0; margin-top: 1; }
    """
    AUTO_FOCUS = "Input"
    BINDINGS = [("escape", "dismiss", "Cancel")]

    def __init__(self, question: str, hint: str, value: str = "") -> None:
        super().__init__()
        self._question = question
        self._hint = hint
        self._value = value

    def compose(self) -> ComposeResult:
        with Vertical():
            yield VerticalScroll(Static(Text(self._question)))
            yield Input(self._value, placeholder=f"{self._hint} Esc cancels.")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
