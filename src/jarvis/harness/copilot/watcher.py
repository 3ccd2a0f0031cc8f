"""Watches Copilot CLI through its hooks and its transcripts."""

import time
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from jarvis.core import reading
from jarvis.core.processes import command_line
from jarvis.harness import observations as seen
from jarvis.harness import tmux
from jarvis.harness.copilot import config_dirs, conversation, launch, requests
from jarvis.harness.copilot.control import CopilotControl
from jarvis.harness.copilot.transcript import Transcript
from jarvis.harness.hooks import Hook, SessionId, decode
from jarvis.harness.model import Message, Session
from jarvis.harness.watcher import Host

_HEADLESS_OPTIONS = ("-p", "--prompt", "--acp", "--server", "--headless")
_WRITING_SECONDS = 1  # for which the transcript may lag behind a hook


class _Payload(msgspec.Struct, rename="camel"):
    session_id: SessionId
    cwd: str | None = None
    prompt: str | None = None
    parent_agent_id: str | None = None
    reason: str | None = None


class CopilotWatcher(CopilotControl):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._transcripts: dict[str, Transcript] = {}
        self._shown: dict[str, dict[str, str | None]] = {}
        """By session, the route by which each open request has been shown."""
        self._stops: dict[str, float] = {}
        """When the hook said that each session's turn was over."""
        self._news_until = 0.0

    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, _Payload)
        self._news_until = time.monotonic() + _WRITING_SECONDS
        if payload.parent_agent_id:  # a subagent has an id of its own, but its events are in its parent's transcript
            return
        name = payload.session_id
        session = self.host.session(name)
        if hook.event == "sessionEnd" and not session:  # it was left before its first prompt
            return
        yield from self._describe(hook, payload, session)
        match hook.event:
            case "sessionStart" | "SessionStart" if not session or session.status != "working":
                yield seen.Started(name, hook.at)
            case "userPromptSubmitted" | "UserPromptSubmit":
                yield seen.Prompted(name, hook.at, payload.prompt)
                yield from self._left_behind(hook, name)
            case "agentStop" | "Stop":
                self._stops[name] = hook.at
            case "sessionEnd" if session:
                yield from self._read(session)
                yield seen.Ended(name, hook.at, pid=hook.agent_pid, by_user=payload.reason == "user_exit")

    def poll(self) -> Iterator[seen.Observation]:
        live = {session.id: session for session in self.host.live_sessions()}
        for kept in (self._transcripts, self._shown, self._stops):
            for name in kept.keys() - live.keys():
                del kept[name]
        for session in live.values():
            yield from self._read(session)
            yield from self._ask(session)
            yield from self._unrecorded_stop(session.id)
        yield from self.link.check()

    def expects_news(self) -> bool:
        return time.monotonic() < self._news_until

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)

    def _describe(self, hook: Hook, payload: _Payload, session: Session | None) -> Iterator[seen.Observation]:
        name = payload.session_id
        described = seen.Described(name, hook.at, cwd=payload.cwd)
        if not session or not session.transcript:
            described = replace(described, transcript=_transcript_of(name))
        if not session or session.pid != hook.agent_pid:
            process = hook.agent_process()
            if process:
                yield seen.Hosted(name, hook.at, process)
                described = replace(described, headless=_is_headless(process.pid))
        yield described

    def _left_behind(self, hook: Hook, name: str) -> Iterator[seen.Observation]:
        """End the sessions that /new or /resume has left, unless they are still at work. No hook tells of that."""
        for other in self.host.live_sessions():
            if other.pid and other.pid == hook.agent_pid and other.id != name and not other.headless:
                yield from self._read(other)
                transcript = self._transcripts.get(other.id)
                if not transcript or not transcript.in_turn:
                    yield seen.Ended(other.id, hook.at, by_user=True)

    def _read(self, session: Session) -> Iterator[seen.Observation]:
        if not session.transcript:
            return
        if session.id not in self._transcripts:
            self._transcripts[session.id] = Transcript(session.id, session.transcript, self.host.report)
        yield from self._transcripts[session.id].read(session.cwd)

    def _ask(self, session: Session) -> Iterator[seen.Observation]:
        """Yield each new request, and each open one again when the way to answer it has changed."""
        transcript = self._transcripts.get(session.id)
        if not transcript:
            return
        route = session.abilities.answer.via
        shown = self._shown.get(session.id, {})
        self._shown[session.id] = dict.fromkeys(transcript.asked, route)
        still_open = {request.key for request in self.host.requests(session.id)}
        for key, asked in transcript.asked.items():
            if key not in shown or (shown[key] != route and key in still_open):
                yield replace(asked, request=requests.by_route(asked.request, route))

    def _unrecorded_stop(self, name: str) -> Iterator[seen.Observation]:
        """Yield the ending of a turn that the transcript does not show as over, such as one that ends with a tool."""
        if name not in self._stops or abs(time.time() - self._stops[name]) < _WRITING_SECONDS:
            return
        at = self._stops.pop(name)
        transcript = self._transcripts.get(name)
        if not transcript or not transcript.offset:
            yield seen.Stopped(name, at, "")
        elif transcript.in_turn:
            yield from transcript.stop(at)


def _transcript_of(session: str) -> str | None:
    for folder in config_dirs():
        if reading.exists(folder / "session-state" / session):
            return str(folder / "session-state" / session / "events.jsonl")
    return None


def _is_headless(pid: int) -> bool | None:
    """Return whether a process shows no dialogs, or None if it is gone."""
    words = command_line(pid)
    if not words:
        return None
    return any(word.partition("=")[0] in _HEADLESS_OPTIONS for word in words) or not tmux.terminal_of(pid)


create = CopilotWatcher
