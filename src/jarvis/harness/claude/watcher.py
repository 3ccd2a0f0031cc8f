"""Watches Claude Code through its hooks, its session registry and its transcripts."""

import time
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from jarvis.core.errors import NotFoundError
from jarvis.core.processes import command_line, environment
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
        if override := self.link.overrides.get(hook.agent_pid or 0):  # hooks name the model that it replaces
            model, effort = (None if override.model else described.model), override.effort or described.effort
            described = replace(described, model=model, effort=effort)
        if (not session or session.pid != hook.agent_pid) and (process := hook.agent_process()):
            yield seen.Hosted(payload.session_id, hook.at, process)
            described = replace(described, headless=_is_headless(process.pid) if process.started >= 0 else None)
        yield described
        if hook.event == "PermissionRequest":
            yield self._ask(hook, payload, headless=described.headless or bool(session and session.headless))
        if hook.event in ("Stop", "SessionEnd") and payload.session_id in self._stops:
            earlier = self._stops.pop(payload.session_id)
            if hook.event == "SessionEnd":
                yield earlier
        for observation in payloads.observe(hook, payload):
            if isinstance(observation, seen.Stopped) and self._may_go_on(observation, hook):
                self._stops[payload.session_id] = observation
            else:
                yield observation
        if hook.event == "SessionEnd" and (transcript := self._transcripts.get(payload.session_id)):
            yield from (found for found in transcript.read() if isinstance(found, seen.Described))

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
        yield from self.check_links(live)

    def expects_news(self) -> bool:
        return any(abs(time.time() - stop.at) < _QUICK_HOOKS_SECONDS for stop in self._stops.values())

    def rebuild(self, since: float) -> Iterator[seen.Observation]:
        """Live sessions are in the registry, except on versions that have none."""
        without = (folder for folder in config_dirs() if not (folder / "sessions").is_dir())
        for path in (path for folder in without for path in folder.glob("projects/*/*.jsonl")):
            if not self.host.session(path.stem) and (at := path.stat().st_mtime) > max(
                since, time.time() - _REBUILT_SECONDS
            ):
                yield seen.Described(path.stem, at, transcript=str(path))

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        waiter = self._waiters.pop(request.key, None)
        if not waiter or not waiter.release(hook_output(request, answer)):
            raise NotFoundError("The request is no longer open to Jarvis. Nothing was sent.")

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
        name, known = entry.session_id, live.get(entry.session_id)
        is_run = not known and bool(environment(entry.pid, RUN_VARIABLE))  # read first, as it may be about to exit
        if is_run or not (process := entry.process()):
            return
        if not before or before.session_id != name or not known:
            opened_at = (entry.session_since or entry.started_at) / 1000 or time.time()
            for other in live.values():  # /clear and /resume leave a session behind
                if other.pid == entry.pid and other.id != name and other.started_at < opened_at:
                    yield seen.Ended(other.id, max(opened_at, other.since), by_user=True)
            if not known or known.pid != entry.pid:
                yield seen.Hosted(name, opened_at, process)
                yield seen.Started(name, opened_at)
            yield seen.Described(
                name,
                opened_at,
                cwd=None if known and known.cwd else entry.cwd,
                headless=entry.entrypoint.startswith("sdk") or _is_headless(entry.pid),
                transcript=None if known and known.transcript else transcript_path(entry),
                tasks=stored_tasks(entry),
            )
        if (state := entry.state) and (
            not before or (before.state, before.status_updated_at) != (state, entry.status_updated_at)
        ):
            at = entry.status_updated_at / 1000 if entry.status_updated_at else time.time()
            yield from self._catch_up(name, entry)
            yield seen.Reported(name, at, state)

    def _catch_up(self, name: str, entry: Entry) -> Iterator[seen.Observation]:
        """The transcript leads up to what the registry says now, so it is read first."""
        known = self.host.session(name)
        if path := (known and known.transcript) or transcript_path(entry):
            yield from self._transcript(name, path).read()

    def _transcript(self, name: str, path: str) -> Transcript:
        if name not in self._transcripts or self._transcripts[name].path != path:
            self._transcripts[name] = Transcript(name, path)
        return self._transcripts[name]

    def _from_transcript(self, session: Session) -> Iterator[seen.Observation]:
        if not session.transcript:
            yield from self._confirmed_stop(session)
            return
        transcript = self._transcript(session.id, session.transcript)
        yield from transcript.read()
        yield from self._confirmed_stop(session)
        state = entry.state if (entry := self._registry.entry_of(session.pid)) else None
        if state == "idle" or (state is None and all(agent.ended_at for agent in session.subagents)):
            yield from filter(None, [transcript.take_final_answer(idle=state == "idle")])


def _is_headless(pid: int) -> bool:
    """`-p` and the SDK have no dialogs. An editor's extension runs the same way, but shows them itself."""
    entrypoint = environment(pid, "CLAUDE_CODE_ENTRYPOINT").get("CLAUDE_CODE_ENTRYPOINT", "")
    options = takewhile(lambda word: word != "--", command_line(pid))
    return entrypoint.startswith("sdk") or any(word in ("-p", "--print") for word in options)
