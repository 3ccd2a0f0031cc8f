"""Actions that steer a session, open one, or lead to its terminal."""

import asyncio
import secrets
import time
from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.harness import DEFAULT_HARNESS, windows
from jarvis.harness.launch import Launch, as_before, launch
from jarvis.harness.model import Session
from jarvis.harness.startup import START_VARIABLE
from jarvis.sessions.dialogs import StartupDialogs
from jarvis.sessions.intake import Intake
from jarvis.sessions.replies import Text, require, typed_text
from jarvis.sessions.tracker import Tracker
from jarvis.sessions.views import OneSession

Name = Annotated[str, Meta(pattern=r"\A\w[\w.:/@\[\]-]*\Z", max_length=200)]
Here = Annotated[bool, Meta(description="Open no terminal. The caller runs the returned command in its own.")]

_STOP_SECONDS = 8
_REOPEN_SECONDS = 20  # for the agent to start and be seen


class Configure(OneSession, frozen=True):
    model: Name | None = None
    effort: Name | None = None


class Command(OneSession, frozen=True):
    command: Annotated[Text, Meta(description="As it would be typed, such as `/compact keep the plan`.")]


class Start(Params, frozen=True):
    cwd: str
    harness: str | None = None
    prompt: Text | None = None
    here: Here = False


class Reopen(OneSession, frozen=True):
    here: Here = False


class Steering(Feature):
    def __init__(self, context: Context, tracker: Tracker, intake: Intake) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._intake = intake
        self._dialogs = StartupDialogs(tracker)
        tracker.sources.append(self._dialogs)
        self._reopened: dict[tuple[str, float], float] = {}
        """When each was reopened, by its id and the time at which it had ended."""

    @action("sessions.interrupt", "control")
    async def interrupt(self, params: OneSession) -> str:
        """Stop the turn that is under way, as Esc does."""
        session = await self._fresh(params.session)
        require(session.abilities.interrupt, "interrupt")
        if session.status not in ("working", "waiting"):
            raise InvalidError(f"No turn is under way: the session is {session.status}.")
        await self._tracker.watcher_of(session).interrupt(session)
        deadline = time.monotonic() + _STOP_SECONDS
        while (await self._fresh(session.id)).status in ("working", "waiting"):
            if time.monotonic() > deadline:
                raise JarvisError("The interrupt was sent, but the session has not been seen to stop.")
            await asyncio.sleep(0.1)
        return "interrupted"

    @action("sessions.configure", "control")
    async def configure(self, params: Configure) -> Session:
        """Change the model or the effort of one session. Saved defaults stay as they are."""
        if not params.model and not params.effort:
            raise InvalidError("Name a model or an effort.")
        session = await self._fresh(params.session)
        require(session.abilities.configure, "change the model or effort of")
        effort = params.effort.lower() if params.effort else None
        await self._tracker.watcher_of(session).configure(session, params.model, effort)
        return self._tracker.find(session.id).session

    @action("sessions.command", "control")
    async def command(self, params: Command) -> str:
        """Run a slash command in a session, and return what became of it."""
        words = typed_text(params.command).removeprefix("/").split(maxsplit=1)
        if not words:
            raise InvalidError("Name a slash command, such as /compact.")
        name = words[0]
        arguments = "".join(words[1:])
        setting = name.lower()
        if setting in ("model", "effort"):  # in a harness, these would also change its defaults
            if not arguments:
                raise InvalidError(f"Name the {setting} too. `jarvis {setting} SESSION` lists the choices.")
            await self.configure(Configure(params.session, **{setting: arguments}))
            return f"The {setting} of this session is now {arguments}."
        session = await self._fresh(params.session)
        require(session.abilities.command, "send commands to")
        if session.status in ("working", "waiting") or self._tracker.states[session.id].dialog:
            raise JarvisError("A turn or a dialog is under way, so the command was not sent. Try again afterwards.")
        return await self._tracker.watcher_of(session).command(session, name, arguments)

    @action("sessions.jump", "control")
    async def jump(self, params: OneSession) -> str:
        """Bring a session's terminal to the front."""
        session = await self._fresh(params.session)
        require(session.abilities.jump, "jump to")
        pid = await asyncio.to_thread(self._tracker.watcher_of(session).terminal_pid, session)
        if not pid:
            raise JarvisError("Jarvis cannot tell which terminal shows this session.")
        return await asyncio.to_thread(windows.focus, pid)

    @action("sessions.start", "control")
    async def start(self, params: Start) -> Launch:
        """Start a session in a folder, in a new terminal. The harness defaults to the first one installed."""
        return await self.open(params, {})

    async def open(self, params: Start, variables: windows.Variables) -> Launch:
        """Start a session with more variables, and watch for a dialog that holds it up."""
        harness, command = self.command_for(params)
        mark = secrets.token_hex(4)
        variables = variables | {START_VARIABLE: mark}
        opened = await asyncio.to_thread(launch, command, params.cwd, params.here, self.context.home, variables)
        self._dialogs.watch(harness, opened.cwd, mark)
        return opened

    def command_for(self, params: Start) -> tuple[str, list[str]]:
        """Return the harness that would start, and its command."""
        tracker = self._tracker
        harness = (params.harness or next(tracker.installed_harnesses(), DEFAULT_HARNESS)).lower()
        if harness not in tracker.factories:
            raise InvalidError(f"There is no harness called {harness!r}. There are: {', '.join(tracker.factories)}.")
        return harness, tracker.watcher_called(harness).launch_command(prompt=typed_text(params.prompt or "") or None)

    @action("sessions.reopen", "control")
    async def reopen(self, params: Reopen) -> Launch:
        """Resume a session that has ended, in its own folder."""
        session = await self._fresh(params.session)
        if session.status != "ended":
            raise InvalidError("That session is still open. `jarvis jump` leads to it.")
        command = self._tracker.watcher_of(session).launch_command(resume=session.id)
        cwd = self._tracker.states[session.id].first_cwd or ""
        variables = as_before(session.harness, session.transcript)
        now = time.monotonic()
        self._reopened = {key: at for key, at in self._reopened.items() if now - at < _REOPEN_SECONDS}
        ending = (session.id, session.since)
        if ending in self._reopened:
            raise InvalidError("That session is being reopened already.")
        if not params.here:
            self._reopened[ending] = now
        try:
            return await asyncio.to_thread(launch, command, cwd, params.here, self.context.home, variables)
        except JarvisError:
            self._reopened.pop(ending, None)
            raise

    async def _fresh(self, name: str) -> Session:
        """Return a session after bringing it up to date."""
        session_id = self._tracker.find(name).session.id
        await self._intake.refresh(session_id)
        return self._tracker.find(session_id).session
