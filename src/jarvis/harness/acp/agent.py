"""What Jarvis knows of one agent beyond the protocol. A harness that speaks ACP overrides what it knows better."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jarvis.harness.confined.instructions import leading_out
from jarvis.harness.confined.permissions import Call, Kind
from jarvis.harness.confined.sandboxes import Confinement, Needs
from jarvis.harness.runner import Ending, Job

Json = dict[str, Any]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("read", "search"), "read"),
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
    "execute": "execute",
    "fetch": "fetch",
}
_XDG_FOLDERS = {"CONFIG": "~/.config", "DATA": "~/.local/share", "STATE": "~/.local/state", "CACHE": "~/.cache"}
_NOT_AGENTS = ("aws", "cache", "config", "docker", "env", "gcloud", "gh", "git", "jarvis", "kube", "local", "ssh")
"""Words of a command whose folders hold much else."""


class Agent:
    """An agent of which only its command is known."""

    harness: str | None = None
    """The harness whose readers count its usage. Without one, that is taken from the protocol."""
    instruction_files: tuple[str, ...] = ()
    """Those of the project's that it does not load in a run."""
    loads_unasked: tuple[str, ...] = ()
    """Patterns of the instruction files that it loads from the folders of each file that it uses."""
    stops_at_denial = False
    """Whether it ends its turn when a call is denied, without telling its model."""
    takes_effort = False
    """Whether `command` passes the effort."""
    takes_model = False
    """Whether `command` passes the model."""
    takes_servers = False
    """Whether `command` passes the MCP servers."""
    can_stay_off_the_web = False

    def __init__(self, job: Job) -> None:
        self.job = job
        self._started_at = time.time()

    def needs(self) -> Needs:
        """Return what its process needs. Its folders are taken to have the name of a program in its command."""
        words = [os.path.basename(word) for word in self.job.command[:3] if re.fullmatch(r"[\w@/][\w@/.-]*", word)]
        names = {re.split(r"[-_.@]", word)[0] for word in words} - {"", *_NOT_AGENTS}
        folders = [folder for name in sorted(names) for folder in (f"~/.{name}", *xdg_folders(name))]
        return Needs(folders, [f".{name}" for name in sorted(names)], finds_own_shell=True)

    def why_refused(self) -> str | None:
        """Return why it cannot be kept to the job, if there is a reason of its own."""
        return None

    def command(self, confinement: Confinement) -> Sequence[str]:
        return self.job.command

    def variables(self, confinement: Confinement) -> dict[str, str]:
        """Return what is added to its environment."""
        return {}

    async def refusal(self, model: str | None) -> Ending | None:
        """Return the ending of a job that must not go to this model, as when the lane would not pay for it."""
        return None

    def call_of(self, call: Json) -> Call:
        """Return what a tool call would do, given all that the agent has said of it."""
        paths = [part["path"] for part in call.get("content", ()) if part["type"] == "diff"]
        kind = _KINDS.get(call.get("kind", ""), "other")
        if paths:
            kind = "edit"
        paths += [location["path"] for location in call.get("locations", ())]
        if kind == "read" and paths and all(map(self._is_own_output, paths)):
            paths = [self.job.cwd]
        if self.job.sandbox and kind in ("read", "edit") and leading_out(self.job, paths, self.loads_unasked):
            kind = "other"
        return Call(kind, paths, call.get("name", ""))

    def holds_output(self, path: Path) -> bool:
        """Return whether this is one of the places where it saves a tool's long output for its model to read."""
        return False

    def transcripts(self, session: str) -> list[str]:
        return []

    def limit_in(self, log: str) -> Ending | None:
        """Return the ending for a limit at the end of its standard error. It may wait one out and tell nobody."""
        return None

    def hidden_failure(self, session: str) -> Ending | None:
        """Return the ending of a turn that failed although the agent ended it as usual."""
        return None

    def _is_own_output(self, path: str) -> bool:
        if not self.holds_output(Path(path)) or os.path.realpath(path) != path or not os.path.exists(path):
            return False
        return os.path.getmtime(path) >= self._started_at


def xdg_folders(name: str) -> list[str]:
    """Return a program's folders for settings, data, state and caches."""
    bases = (os.environ.get(f"XDG_{kind}_HOME") or usual for kind, usual in _XDG_FOLDERS.items())
    return [str(Path(base, name).expanduser()) for base in bases]
