"""Watches Codex through its shared daemon, its hooks, its rollouts and its processes."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.processes import command_line, find_process
from jarvis.harness import observations as seen
from jarvis.harness.codex import config_dir_of, conversation, payloads, processes
from jarvis.harness.codex.control import CodexControl
from jarvis.harness.codex.link import Link
from jarvis.harness.codex.links import Links
from jarvis.harness.codex.names import Names
from jarvis.harness.codex.rollout import Rollout, session_of
from jarvis.harness.codex.terminals import Terminals
from jarvis.harness.hooks import Hook, decode
from jarvis.harness.model import STAND_IN, Message, Request, Session
from jarvis.harness.watcher import Host, Watcher

_SCAN_SECONDS = 3
_QUICK_HOOKS_SECONDS = 1


def create(host: Host) -> Watcher:
    return CodexWatcher(host)


class CodexWatcher(CodexControl):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._programs = processes.Programs()
        self._rollouts: dict[str, Rollout] = {}
        self._names: dict[Path, Names] = {}
        self._daemons: set[int] = set()
        self._scan_at = 0.0
        self._stop_heard_at = 0.0
        self.terminals = Terminals(host, self._programs)
        self.links = Links(lambda folder: Link(folder, host, self.terminals, self._catch_up))

    async def run(self) -> None:
        await self.links.run()

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    def agent_pids(self) -> set[int]:
        return self._daemons

    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, payloads.Payload)
        name = payload.session_id
        session = self.host.session(name)
        if not session and hook.event == "SessionEnd":
            return
        headless = bool(session and session.headless)
        process = None
        if not session or session.pid != hook.agent_pid:
            process = hook.agent_process()
        if process:
            arguments = command_line(process.pid)[1:]
            headless = processes.is_headless(arguments)
            if processes.is_shared_daemon(arguments):
                self._daemons.add(process.pid)
            yield seen.Hosted(name, hook.at, process)
            yield seen.Described(name, hook.at, headless=headless)
        yield payloads.describe(payload, hook.at)
        if hook.event == "Stop" and not headless:
            yield from self._catch_up(name)
            # The user's own Stop hooks can still delay or undo the ending. The rollout records the real one.
            if name in self._rollouts and self._rollouts[name].in_turn:
                self._stop_heard_at = hook.at
                return
        for observation in payloads.observe(hook, payload):
            if session and isinstance(observation, seen.ToolStarted):
                yield from self._start_call(session, observation)
            # The daemon's own report of a start is better: this hook comes late, with the first prompt.
            elif not (isinstance(observation, seen.Started) and self.links.hosts(name)):
                yield observation
        if not self.links.hosts(name) and not headless:
            request = payloads.terminal_request(hook, payload)
            if request:
                yield seen.Asked(name, hook.at, request)
        if hook.event == "SessionEnd":
            yield from (found for found in self._catch_up(name) if isinstance(found, seen.Described))

    def poll(self) -> Iterator[seen.Observation]:
        live = {session.id: session for session in self.host.live_sessions()}
        for name in self._rollouts.keys() - live.keys():
            del self._rollouts[name]
        for name in live:
            yield from self._catch_up(name)
        if time.monotonic() > self._scan_at:
            self._scan_at = time.monotonic() + _SCAN_SECONDS
            yield from self._scan(live)

    def expects_news(self) -> bool:
        is_recent = abs(time.time() - self._stop_heard_at) < _QUICK_HOOKS_SECONDS
        return is_recent and any(rollout.in_turn for rollout in self._rollouts.values())

    def rebuild(self, since: float) -> Iterator[seen.Observation]:
        """Bring the next look at the processes forward. It finds the sessions that no hook has told of."""
        self._scan_at = 0
        yield from ()

    def _start_call(self, session: Session, call: seen.ToolStarted) -> Iterator[seen.Observation]:
        """Yield a call's start. Its hook runs in the background, so it begins work only in a turn that is still on."""
        yield from self._catch_up(session.id)
        rollout = self._rollouts.get(session.id)
        is_over = rollout is not None and rollout.offset > 0 and not rollout.in_turn
        yield replace(call, may_be_late=is_over or session.status in ("working", "waiting"))

    def _catch_up(self, name: str) -> Iterator[seen.Observation]:
        """Yield what a session's rollout has added since it was last read."""
        session = self.host.session(name)
        if not session or not session.transcript:
            return
        if name not in self._rollouts or self._rollouts[name].path != session.transcript:
            self._rollouts[name] = Rollout(name, session.transcript)
        for observation in self._rollouts[name].read():
            if not isinstance(observation, seen.Asked):
                yield observation
            elif not session.headless:
                yield replace(observation, request=replace(observation.request, remote=self.links.hosts(name)))

    def _scan(self, live: dict[str, Session]) -> Iterator[seen.Observation]:
        programs = self._programs.scan()
        now = time.time()
        self._daemons = {program.pid for program in programs if processes.is_shared_daemon(program.arguments)}
        accounted = self._daemons | {s.pid for s in live.values()} | {self.terminals.sole(name) for name in live}
        for program in programs:
            if program.pid not in accounted:
                yield from self._discover(program, now)
        yield from self.terminals.check()
        for session in live.values():
            title = self._new_name(session)
            if title:
                yield seen.Described(session.id, now, title=title)
            for request in self.host.requests(session.id):
                if _was_approved_in_terminal(request, session):
                    yield seen.Resolved(session.id, now, request.key)

    def _new_name(self, session: Session) -> str | None:
        account = config_dir_of(Path(session.transcript or ""))
        if self.links.hosts(session.id) or not account:
            return None
        return self._names.setdefault(account, Names(account)).take(session.id)

    def _discover(self, program: processes.Program, now: float) -> Iterator[seen.Observation]:
        """Find a session that has no hooks, as it began before setup, by the rollout that its process holds open."""
        for path in processes.open_rollouts(program.pid):
            with contextlib.suppress(OSError):
                found = session_of(path)
                process = find_process(program.pid)
                if not found or not process:
                    continue
                name, cwd = found
                if not self.links.hosts(name):
                    headless = processes.is_headless(program.arguments)
                    yield seen.Hosted(name, now, process)
                    yield seen.Described(name, now, cwd, headless=headless, transcript=path)


def _was_approved_in_terminal(request: Request, session: Session) -> bool:
    if not request.key.startswith(STAND_IN) or request.format != "command" or not session.pid:
        return False
    return processes.runs_command(session.pid, request.summary, session.since)
