"""How the daemon watches and steers one harness. A harness's `watcher` part makes a `Watcher` from a `Host`."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Protocol

from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.home import Home
from jarvis.core.settings import SettingsFile
from jarvis.harness import find, offering
from jarvis.harness.hooks import Hook
from jarvis.harness.model import Abilities, Ability, Answer, Menu, Message, Request, Session
from jarvis.harness.observations import Observation

Send = Callable[[], Awaitable[None]]

_WATCHED_ONLY = "Jarvis only watches this harness. Use its terminal."
_NO_TERMINAL = Ability(hint="It is a headless run, steered by the program that started it.")
HEADLESS = Abilities(_NO_TERMINAL, _NO_TERMINAL, _NO_TERMINAL, _NO_TERMINAL, _NO_TERMINAL, _NO_TERMINAL)


class Host(Protocol):
    """What a watcher may use of the daemon. It sees the sessions of its own harness alone."""

    home: Home
    settings: SettingsFile

    def observe(self, *observations: Observation) -> None: ...
    def session(self, session_id: str) -> Session | None: ...
    def live_sessions(self) -> list[Session]: ...
    def requests(self, session_id: str) -> list[Request]: ...
    def report(self, message: str) -> None: ...


class NotNowError(JarvisError):
    """A turn, a dialog or a draft is in the way. It is safe to try again."""

    def __init__(self, why: str) -> None:
        super().__init__(f"Nothing was sent, because {why}.")


class Watcher(ABC):
    """Watches the sessions of one harness.

    This base class only watches. A harness that can do more says so in `abilities`, and overrides the methods that act.
    Those raise JarvisError when they could not act, and return only when they did.
    """

    def __init__(self, host: Host) -> None:
        self.host = host

    async def run(self) -> None:  # noqa: B027
        """Keep any connection to the harness, until cancelled."""

    @abstractmethod
    def read_hook(self, hook: Hook) -> Iterable[Observation]:
        """Translate one hook call. A waiting hook is released afterwards, unless this held it."""

    def poll(self) -> Iterable[Observation]:
        """Compare with the harness's own records. It runs every second or so, and must be cheap at rest."""
        return ()

    def expects_news(self) -> bool:
        """Return whether the harness's records are about to change, so that `poll` should run again soon."""
        return False

    def rebuild(self, since: float) -> Iterable[Observation]:
        """Find the sessions whose hooks may have been dropped since that time."""
        return ()

    def agent_pids(self) -> set[int]:
        """Return the processes, besides those of sessions, whose descendants are agents."""
        return set()

    async def exchange(self, pid: int, body: bytes) -> Any:
        """Serve a call from Jarvis's own plugin inside the process `pid`."""
        raise NotFoundError("This harness has no plugin.")

    def messages(self, line: bytes) -> list[Message]:
        """Return the messages in one line of a transcript."""
        return []

    def abilities(self, session: Session) -> Abilities:
        """Return what Jarvis can do with a live session."""
        none = Ability(hint=_WATCHED_ONLY)
        jump = none
        if session.pid:
            jump = Ability(via="terminal")
        return Abilities(none, none, none, none, none, jump)

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        raise JarvisError(_WATCHED_ONLY)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        """Return the step that hands over the user's words. Either may raise NotNowError.

        The receipt is a `Prompted` with that text.
        """
        raise JarvisError(_WATCHED_ONLY)

    async def interrupt(self, session: Session) -> None:
        raise JarvisError(_WATCHED_ONLY)

    async def configure(self, session: Session, model: str | None, effort: str | None) -> None:
        """Change the model or effort of this session alone. The user's saved defaults stay as they are."""
        raise JarvisError(_WATCHED_ONLY)

    async def command(self, session: Session, name: str, arguments: str) -> str:
        """Run a slash command, and return what became of it."""
        raise JarvisError(_WATCHED_ONLY)

    async def menu(self, session: Session) -> Menu:
        return Menu()

    def terminal_pid(self, session: Session) -> int | None:
        """Return the process that draws this session in a terminal."""
        return session.pid

    @abstractmethod
    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        """Return the command that opens a session in a terminal."""


WatcherFactory = Callable[[Host], Watcher]


def watcher_factories() -> dict[str, WatcherFactory]:
    """Return what makes the watcher of each harness that has one, by the harness's name."""
    return {name: functools.partial(_create, name) for name in offering("watcher")}


def _create(harness: str, host: Host) -> Watcher:
    record = find(harness)
    return record.load(record.watcher, "watch")(host)


class Absent(Watcher):
    """Stands in for the watcher of a stored session whose plugin is gone."""

    def read_hook(self, hook: Hook) -> Iterable[Observation]:
        return ()

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        raise JarvisError("The plugin for this session's harness is not loaded. See `jarvis plugins`.")
