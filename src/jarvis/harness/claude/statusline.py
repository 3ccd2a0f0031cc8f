"""Wiring the statusline into Claude Code's settings, around any that the user already has."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from jarvis.core.home import Home
from jarvis.core.jsontext import JsonText
from jarvis.harness.installer import STATUSLINE
from jarvis.harness.patches import OwnFile, Patch, open_json

_KEY = "statusLine"
_REFRESH_SECONDS = 5
_FEED = "printf '%s\\n' \"$jarvis_input\" | "
_BEFORE_THEIRS = f"jarvis_input=$(cat); printf '%s\\n' \"$({_FEED}(eval "


def statusline_patches(home: Home, settings: Path) -> list[Patch]:
    script = home.hook.with_name("jarvis-statusline")
    text = Path(__file__).with_suffix(".sh").read_text("utf-8")
    return [
        OwnFile(script, "the statusline script", text, option=STATUSLINE, mode=0o700),
        Statusline(settings, "Jarvis's statusline, below any that you have", script, option=STATUSLINE),
    ]


@dataclass
class Statusline(Patch):
    """Adds Jarvis's statusline. The user's own command stays inside the new one, so it works without Jarvis."""

    script: Path

    def _theirs(self, document: JsonText) -> str | None:
        """Return the user's own statusline command, if they have one."""
        command = document.expect(dict, _KEY).get("command")
        if not isinstance(command, str) or command == self._alone:
            return None
        if command.startswith(_BEFORE_THEIRS) and command.endswith(self._after_theirs):
            return " ".join(shlex.split(command[len(_BEFORE_THEIRS) : -len(self._after_theirs)]))
        return command

    @property
    def _alone(self) -> str:
        path = shlex.quote(str(self.script))
        return f"test -x {path} && exec {path} || cat >/dev/null"

    @property
    def _after_theirs(self) -> str:
        path = shlex.quote(str(self.script))
        return f'))"; test ! -x {path} || {_FEED}{path}'

    def apply(self, text: str | None) -> str:
        document = open_json(text)
        theirs = self._theirs(document)
        if theirs:
            document.put(_KEY, "command", value=_BEFORE_THEIRS + shlex.quote(theirs) + self._after_theirs)
        elif document.get(_KEY, "command") != self._alone:
            # The count of waiting sessions changes while this one is idle.
            document.put(_KEY, value={"type": "command", "command": self._alone, "refreshInterval": _REFRESH_SECONDS})
        return document.text

    def undo(self, text: str, original: str | None) -> str:
        document = open_json(text)
        if document.get(_KEY, "command") == self._alone:
            document.remove(_KEY)
            return document.text
        if not isinstance(document.get(_KEY), dict):
            return text
        theirs = self._theirs(document)
        if not theirs:
            return text
        document.put(_KEY, "command", value=theirs)
        return document.text
