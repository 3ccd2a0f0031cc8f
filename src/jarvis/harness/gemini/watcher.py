"""Watches Gemini CLI through its hooks and its transcripts, and steers it in tmux."""

import asyncio
import time
from collections.abc import Iterator

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.processes import command_line
from jarvis.harness import keystrokes, tmux
from jarvis.harness import observations as seen
from jarvis.harness.allowed import started_commands
from jarvis.harness.gemini import conversation, launch, payloads, screen
from jarvis.harness.gemini.payloads import Payload
from jarvis.harness.gemini.transcript import Transcript
from jarvis.harness.hooks import Hook, decode
from jarvis.harness.keystrokes import Dialog, KeystrokeWatcher
from jarvis.harness.model import Answer, Message, Request, Session
from jarvis.harness.watcher import Host

_HEADLESS_OPTIONS = ("-p", "--prompt", "--acp", "--experimental-acp")
_NO_RESPONSE = "[no response text]"
_ATTACHED = "\n--- Content from referenced files ---"
_OWN_ANSWER = "Enter a custom value"
_LABELS = {"approve": "Allow once", "approve_session": "Allow for this session", "deny": "No, "}
_KEPT_CALLS = 50
_REDRAW_SECONDS = 0.7


class GeminiWatcher(KeystrokeWatcher):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._transcripts: dict[str, Transcript] = {}
        self._calls: dict[str, list[Payload]] = {}
        """The tool calls of each session that have begun, and have not asked or finished."""

    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        payload = decode(hook.payload, Payload)
        name = payload.session_id
        yield from self._describe(hook, payload)
        calls = self._calls.setdefault(name, [])
        match hook.event:
            case "SessionStart":
                yield seen.Started(name, hook.at)
            case "BeforeAgent":
                calls.clear()
                yield seen.Prompted(name, hook.at, payload.prompt.partition(_ATTACHED)[0])
            case "BeforeTool":
                yield from self._read(name, payload.transcript_path)  # a refused call may be tried again at once
                calls[:] = [*calls[-_KEPT_CALLS:], payload]
                yield seen.ToolStarted(name, hook.at, "", payload.call(), payload.activity())
            case "Notification" if payload.notification_type == "ToolPermission":
                yield seen.Asked(name, hook.at, self._request(hook, payload))
            case "AfterTool":
                calls[:] = [call for call in calls if call.call() != payload.call()]
                yield seen.ToolFinished(name, hook.at, "", payload.call(), payload.edited())
            case "AfterAgent":
                yield from self._stopped(hook, payload)
            case "SessionEnd":
                yield seen.Ended(name, hook.at, pid=hook.agent_pid, by_user=payload.reason == "clear")

    def poll(self) -> Iterator[seen.Observation]:
        live = {session.id: session for session in self.host.live_sessions()}
        self._transcripts = {name: each for name, each in self._transcripts.items() if name in live}
        self._calls = {name: calls for name, calls in self._calls.items() if name in live}
        for session in live.values():
            yield from self._read(session.id, session.transcript)
        yield from started_commands(self.host)

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)

    async def interrupt(self, session: Session) -> None:
        await asyncio.to_thread(self._escape, session, len(self.host.requests(session.id)))

    def read_composer(self, lines: list[str], cursor: int) -> tmux.Composer:
        return screen.read_composer(lines, cursor)

    def read_dialog(self, lines: list[str]) -> Dialog | None:
        return keystrokes.dialog_in(keystrokes.last_box(lines))

    def is_about(self, dialog: Dialog, request: Request) -> bool:
        return screen.is_about(dialog, request)

    def key_for(self, dialog: Dialog, request: Request, answer: Answer) -> str:
        if request.kind != "question":
            return dialog.key_of(_LABELS[answer.choice])
        if answer.choice == "deny":
            return "Escape"
        labels = [option.label for option in request.questions[0].options]
        if answer.picks[0][0] in labels:
            return str(labels.index(answer.picks[0][0]) + 1)
        return dialog.key_of(_OWN_ANSWER)

    def finish_answer(self, keyboard: tmux.Keyboard, request: Request, answer: Answer) -> None:
        if answer.picks and all(option.label != answer.picks[0][0] for option in request.questions[0].options):
            for send, keys in ((keyboard.paste, " ".join(answer.picks[0][0].split())), (keyboard.press, "Enter")):
                time.sleep(2 * tmux.AFTER_PASTE_SECONDS)
                if not self.await_dialog(keyboard, request, showing=True):
                    raise JarvisError("The question closed during typing. Enter was not pressed.")
                send(keys)
        super().finish_answer(keyboard, request, answer)

    def _escape(self, session: Session, dialogs: int) -> None:
        """Stop the turn. Of calls that ask side by side, Esc refuses only the one that is showing. It blocks."""
        keyboard = tmux.Keyboard(session.pid, self.read_composer)
        keyboard.escape()
        for _ in range(dialogs - 1):
            time.sleep(_REDRAW_SECONDS)
            if not self.read_dialog(keyboard.lines()):
                return
            keyboard.press("Escape")

    def _describe(self, hook: Hook, payload: Payload) -> Iterator[seen.Observation]:
        name = payload.session_id
        described = seen.Described(name, hook.at, cwd=payload.cwd)
        if payload.source != "resume":  # then it names a file that is never written
            described = replace(described, transcript=payload.transcript_path or None)
        session = self.host.session(name)
        process = None
        if hook.event != "SessionEnd" and (not session or session.pid != hook.agent_pid):
            process = hook.agent_process()
        if process:
            yield seen.Hosted(name, hook.at, process)
            described = replace(described, headless=_is_headless(process.pid))
        if hook.event == "BeforeAgent":  # /resume leaves a session behind
            for other in self.host.live_sessions():
                if other.pid and other.pid == hook.agent_pid and other.id != name:
                    yield seen.Ended(other.id, hook.at, by_user=True)
        yield described

    def _request(self, hook: Hook, notice: Payload) -> Request:
        calls = self._calls[notice.session_id]
        call = payloads.call_for(notice.details, calls)
        request = payloads.request_for(hook.key, notice, call)
        if request.format == "command":
            # Calls ask side by side, and neither the notification nor the dialog names the command's folder.
            folders = {each.path("dir_path") for each in calls if payloads.is_for(notice.details, each)}
            for other in self.host.requests(notice.session_id):
                if other.cwd and other.detail == request.detail:
                    folders.add(other.cwd)
            request = replace(request, remote=len(folders) == 1)
        if call:
            calls.remove(call)
        in_tmux = bool(hook.agent_pid and tmux.server_of(hook.agent_pid))
        return replace(request, remote=request.remote and in_tmux)

    def _stopped(self, hook: Hook, payload: Payload) -> Iterator[seen.Observation]:
        """Yield the ending of a turn. The hook is the same for one that failed, but the transcript is not."""
        if payload.transcript_path:
            yield from self._read(payload.session_id, payload.transcript_path)
            if self._transcripts[payload.session_id].has_failed:
                return
        yield seen.Stopped(payload.session_id, hook.at, payload.prompt_response.replace(_NO_RESPONSE, ""))

    def _read(self, name: str, path: str | None) -> Iterator[seen.Observation]:
        """Yield what is new in a transcript. An old refusal, read again after a restart, closes no newer request."""
        if not path:
            return
        if name not in self._transcripts or self._transcripts[name].path != path:
            self._transcripts[name] = Transcript(name, path)
        session = self.host.session(name)
        for observation in self._transcripts[name].read():
            if not isinstance(observation, seen.ToolFinished) or (session and observation.at >= session.since):
                yield observation


def _is_headless(pid: int) -> bool:
    """Return whether a process shows no dialogs. With its input piped, it needs no option for that."""
    words = command_line(pid)
    if any(word.partition("=")[0] in _HEADLESS_OPTIONS for word in words):
        return True
    return bool(words) and not tmux.terminal_of(pid)


create = GeminiWatcher
