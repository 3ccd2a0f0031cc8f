"""Watches Claude Code through its hooks, its session registry and its transcripts."""

import contextlib
import functools
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from jarvis.core import reading
from jarvis.core.errors import NotFoundError
from jarvis.core.processes import Process, command_line, environment
from jarvis.harness import observations as seen
from jarvis.harness.claude import config_dirs, conversation, payloads
from jarvis.harness.claude.control import ClaudeControl
from jarvis.harness.claude.registry import Entry, Registry, stored_tasks, transcript_path
from jarvis.harness.claude.requests import hook_output, request_for
from jarvis.harness.claude.transcript import Transcript
from jarvis.harness.hooks import Hook, Waiter, decode
from jarvis.harness.model import Answer, Message, Request, Session
from jarvis.harness.runner import RUN_VARIABLE
from jarvis.harness.watcher import Host, Watcher

_REBUILT_SECONDS = 3600
_QUICK_HOOKS_SECONDS = 1


def create(host: Host) -> Watcher:
    return ClaudeWatcher(host)


class ClaudeWatcher(ClaudeControl):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._registry = Registry()
        self._transcripts: dict[str, Transcript] = {}
        self._waiters: dict[str, Waiter] = {}
        self._stops: dict[str, seen.Stopped] = {}
        """Endings that the user's own Stop hooks can still delay or undo, by session."""

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, payloads.Payload)
        session = self.host.session(payload.session_id)
        described = payloads.describe(payload, hook.at)
        override = self.link.overrides.get(hook.agent_pid or 0)
        if override:
            described = replace(described, effort=override.effort or described.effort)
            if override.model:  # hooks name the model that it replaces
                described = replace(described, model=None)
        if not session or session.pid != hook.agent_pid:
            process = hook.agent_process()
            if process:
                yield seen.Hosted(payload.session_id, hook.at, process)
                if process.started >= 0:  # it is still alive
                    described = replace(described, headless=_is_headless(process.pid))
        yield described
        if session and payload.transcript_path:
            yield from self._follow_calls(hook, payload, session, payload.transcript_path)
        if hook.event == "PermissionRequest":
            yield self._ask(hook, payload, headless=described.headless or bool(session and session.headless))
        if hook.event in ("Stop", "SessionEnd") and payload.session_id in self._stops:
            earlier = self._stops.pop(payload.session_id)
            if hook.event == "SessionEnd":
                yield earlier
        subagents = session.subagents if session else ()
        for observation in payloads.observe(hook, payload, subagents):
            if isinstance(observation, seen.Stopped) and self._may_go_on(observation, hook):
                self._stops[payload.session_id] = observation
            else:
                yield observation

    def poll(self) -> Iterator[seen.Observation]:
        live = {session.id: session for session in self.host.live_sessions()}
        for entry, before in self._registry.changes():
            yield from self._from_registry(entry, before, live)
        for name in self._transcripts.keys() - live.keys():
            del self._transcripts[name]
        self._stops = {name: stop for name, stop in self._stops.items() if name in live}
        for session in live.values():
            yield from self._from_transcript(session)
        yield from self._check_waiters(live)
        yield from self.link.check()

    def expects_news(self) -> bool:
        return any(abs(time.time() - stop.at) < _QUICK_HOOKS_SECONDS for stop in self._stops.values())

    def rebuild(self, since: float) -> Iterator[seen.Observation]:
        """Find recent sessions by their transcripts. Only versions that have no registry need this."""
        oldest = max(since, time.time() - _REBUILT_SECONDS)
        for folder in config_dirs():
            if reading.exists(folder / "sessions"):
                continue
            with contextlib.suppress(OSError):
                for path, at in reading.bounded(folder, functools.partial(_transcripts_in, folder)):
                    if at > oldest and not self.host.session(path.stem):
                        yield seen.Described(path.stem, at, transcript=str(path))

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        waiter = self._waiters.pop(request.key, None)
        if not waiter or not waiter.release(hook_output(request, answer)):
            raise NotFoundError("The request is no longer open to Jarvis. Nothing was sent.")

    def _follow_calls(
        self, hook: Hook, payload: payloads.Payload, session: Session, path: str
    ) -> Iterator[seen.Observation]:
        """Keep the transcript from repeating what a hook has said, and read the last of it when the session ends."""
        transcript = self._transcript(session.id, session.transcript or path, session.started_at)
        if hook.event == "PreToolUse" and payload.tool_use_id:
            transcript.known_until = hook.at
        elif hook.event == "SessionEnd":
            for found in transcript.read():
                if isinstance(found, seen.Described | seen.ToolStarted | seen.ToolFinished):
                    yield found
            yield from transcript.read_subagents(session)

    def _may_go_on(self, stop: seen.Stopped, hook: Hook) -> bool:
        """Return whether the turn is still open. Claude Code stays busy until every Stop hook has let it stop."""
        return not stop.awaiting and self._registry.is_busy(hook.agent_pid, stop.session)

    def _confirmed_stop(self, session: Session) -> Iterator[seen.Observation]:
        """Yield a held ending once the turn is over. The reducer ignores one that later work has overtaken."""
        stop = self._stops.get(session.id)
        if not stop:
            return
        entry = self._registry.entry_of(session.pid)
        transcript = self._transcripts.get(session.id)
        is_recorded = transcript is not None and transcript.turn_ended_at >= stop.at
        if is_recorded or not entry or entry.state != "busy":
            yield self._stops.pop(session.id)

    def _ask(self, hook: Hook, payload: payloads.Payload, *, headless: bool) -> seen.Asked:
        suggestions = payload.permission_suggestions or []
        request = request_for(
            hook.key, payload.tool_name, payload.tool_input, suggestions, payload.cwd, payload.agent_id
        )
        # While the hook waits, a subagent's dialog stays hidden, and a headless run stands still.
        if hook.waiter and not payload.agent_id and not headless and hook.waiter.hold():
            self._waiters[request.key] = hook.waiter
        return seen.Asked(payload.session_id, hook.at, replace(request, remote=request.key in self._waiters))

    def _check_waiters(self, live: dict[str, Session]) -> Iterator[seen.Observation]:
        waiting = (name for name, session in live.items() if session.status == "waiting")
        asked = {request.key: name for name in waiting for request in self.host.requests(name) if request.remote}
        for key in self._waiters.keys() - asked.keys():  # after a Yes in the terminal, the hook would wait on
            self._waiters.pop(key).release()
        for key, name in asked.items():
            if key not in self._waiters:  # it was asked before the daemon restarted
                self._waiters[key] = Waiter.of(key, self.host.home)
                self._waiters[key].hold()
            if not self._waiters[key].is_waiting():
                self._waiters.pop(key).release()
                yield seen.Released(name, time.time(), key)

    def _from_registry(
        self, entry: Entry, before: Entry | None, live: dict[str, Session]
    ) -> Iterator[seen.Observation]:
        name = entry.session_id
        known = live.get(name)
        is_run = not known and bool(environment(entry.pid, RUN_VARIABLE))  # read first, as it may be about to exit
        if is_run:
            return
        process = entry.process()
        if not process:
            return
        if not before or before.session_id != name or not known:
            yield from _session_opened(entry, process, live)
        state = entry.state
        is_new = not before or (before.state, before.status_updated_at) != (state, entry.status_updated_at)
        if state and is_new:
            at = time.time()
            if entry.status_updated_at:
                at = entry.status_updated_at / 1000
            yield from self._catch_up(name, entry)
            yield seen.Reported(name, at, state)

    def _catch_up(self, name: str, entry: Entry) -> Iterator[seen.Observation]:
        """Read the transcript up to now, since it leads up to what the registry says."""
        known = self.host.session(name)
        path = known.transcript if known else None
        path = path or transcript_path(entry)
        if path:
            started_at = known.started_at if known else entry.opened_at
            yield from self._transcript(name, path, started_at).read()

    def _transcript(self, name: str, path: str, started_at: float) -> Transcript:
        transcript = self._transcripts.get(name)
        if transcript and transcript.path == path:
            return transcript
        session = self.host.session(name)
        known_bytes = session.transcript_size if session else 0
        self._transcripts[name] = Transcript(name, path, known_bytes, started_at)
        return self._transcripts[name]

    def _from_transcript(self, session: Session) -> Iterator[seen.Observation]:
        if not session.transcript:
            yield from self._confirmed_stop(session)
            return
        transcript = self._transcript(session.id, session.transcript, session.started_at)
        yield from transcript.read()
        yield from transcript.read_subagents(session)
        yield from self._confirmed_stop(session)
        entry = self._registry.entry_of(session.pid)
        state = entry.state if entry else None
        if state == "idle" or (state is None and all(agent.ended_at for agent in session.subagents)):
            answer = transcript.take_final_answer(idle=state == "idle")
            if answer:
                yield answer


def _session_opened(entry: Entry, process: Process, live: dict[str, Session]) -> Iterator[seen.Observation]:
    """Yield what follows from a registry entry that names a session for the first time."""
    name = entry.session_id
    known = live.get(name)
    opened_at = entry.opened_at
    for other in live.values():  # /clear and /resume leave a session behind
        if other.pid == entry.pid and other.id != name and other.started_at < opened_at:
            yield seen.Ended(other.id, max(opened_at, other.since), by_user=True)
    if not known or known.pid != entry.pid:
        yield seen.Hosted(name, opened_at, process)
        yield seen.Started(name, opened_at)
    headless = entry.entrypoint.startswith("sdk") or _is_headless(entry.pid)
    described = seen.Described(name, opened_at, headless=headless, tasks=stored_tasks(entry))
    if not known or not known.cwd:
        described = replace(described, cwd=entry.cwd)
    if not known or not known.transcript:
        described = replace(described, transcript=transcript_path(entry))
    yield described


def _transcripts_in(folder: Path) -> list[tuple[Path, float]]:
    return [(path, path.stat().st_mtime) for path in folder.glob("projects/*/*.jsonl")]


def _is_headless(pid: int) -> bool:
    """Return whether a process has no dialogs, as with `-p` or the SDK. An editor's extension shows its own."""
    entrypoint = environment(pid, "CLAUDE_CODE_ENTRYPOINT").get("CLAUDE_CODE_ENTRYPOINT", "")
    options = takewhile(lambda word: word != "--", command_line(pid))
    return entrypoint.startswith("sdk") or any(word in ("-p", "--print") for word in options)
