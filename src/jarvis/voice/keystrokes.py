"""Types dictated words into the focused window, unless an agent's dialog could take them for its answer."""

from jarvis.core.errors import JarvisError
from jarvis.harness.startup import agent_asking_for_trust
from jarvis.sessions.intake import Intake
from jarvis.sessions.tracker import Tracker
from jarvis.voice.audio.field import one_line
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.messages import JobRequest

_PIECE_CHARACTERS = 12  # about 0.1 s of typing


class Keystrokes:
    def __init__(self, tracker: Tracker, intake: Intake, coordinator: Coordinator) -> None:
        self._tracker = tracker
        self._intake = intake
        self._coordinator = coordinator

    def open_dialog(self) -> str | None:
        """Return the name of a session that shows a dialog, if any does.

        Any one counts. Behind tmux, ssh or an editor, nothing tells which session the focused window shows.
        """
        sessions = [state.session for state in self._tracker.live() if state.dialog or state.requests]
        sessions += [session for session in self._tracker.elsewhere.values() if session.status == "waiting"]
        for session in sessions:
            if not session.headless:
                return session.project or session.harness
        return None

    def starting_agent(self) -> str | None:
        """Return the name of an agent that has no session yet, since it asks whether to trust its folder."""
        return agent_asking_for_trust([state.session for state in self._tracker.live()])

    async def type(self, text: str) -> None:
        """Type the text on one line, looking for a dialog before each few characters."""
        line = one_line(text)
        for start in range(0, len(line), _PIECE_CHARACTERS):
            await self._intake.refresh()
            name = self.open_dialog()
            if not name and not start:
                name = self.starting_agent()
            if name and start:
                raise JarvisError(f"Typing stopped partway, because {name} opened a dialog.")
            if name:
                raise JarvisError(f"Nothing was typed, because {name} has a dialog open, which a key could answer.")
            await self._coordinator.audio.do(JobRequest(do="type", text=line[start : start + _PIECE_CHARACTERS]))
