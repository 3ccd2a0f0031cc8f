"""What voice and the assistant tell each other while a command is still being spoken."""

from jarvis.core.signals import Signal


class CommandSignals:
    def __init__(self) -> None:
        self.begun: Signal[[]] = Signal()
        """Voice sends it when the user begins to talk to the assistant."""
        self.understood: Signal[[str]] = Signal()
        """The assistant sends it with the words so far, if they are a whole command."""
