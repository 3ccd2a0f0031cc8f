"""The status of a session, as a pure function of what was observed. docs/architecture.md gives the rules."""

import copy
from collections.abc import Callable
from typing import Any, Literal

from msgspec.structs import fields, replace

from jarvis.core.plural import counted
from jarvis.core.previews import preview
from jarvis.core.printable import shortened
from jarvis.core.redact import redact
from jarvis.harness import observations as seen
from jarvis.harness.model import STAND_IN, TEXT_GUARD, Request, Session, Status, Subagent, Task
from jarvis.sessions.state import Open, State, digest

_KEPT = 100  # of each list that an agent can grow without end
_KEPT_AFTER_END = 20
_KEPT_TASKS = 1000
_RESULT_CHARACTERS = 20_000
_LINE_CHARACTERS = 200
_REDACTED_CHARACTERS = 20_000
_OUTCOME = "outcome:"
_DESCRIBED = [field.name for field in fields(seen.Described)][2:]


def new_state(session_id: str, harness: str, at: float) -> State:
    return State(Session(id=session_id, harness=harness, since=at, started_at=at))


def draft(state: State) -> State:
    """Return a copy of the state that is safe to assign to. Everything below the first level is immutable."""
    return replace(state, session=copy.copy(state.session))


def reduce(state: State, observation: seen.Observation, now: float) -> State:
    """Return the state after one observation."""
    state = draft(state)
    if max(state.active_at, state.settled_at, state.resolved_at) > now + 1:  # the clock was set back
        state.active_at = 0
        state.settled_at = 0
        state.resolved_at = 0
        state.requests = tuple(replace(entry, at=0) for entry in state.requests)
    if observation.at > now:
        observation = replace(observation, at=now)
    _HANDLERS[type(observation)](state, observation)
    if state.phase != "ended":
        state.closed_by_user = False
    status = _status(state)
    if status != state.session.status:
        state.session.status = status
        state.session.since = observation.at
    return state


def add_failure(state: State, key: str, message: str, at: float, detail: str = "") -> None:
    """Add a failure that stays until it is dismissed, whatever the session does next."""
    notice = Open(Request(key=key, kind="failure", summary=message, detail=detail), at)
    state.notices = (*state.notices[-_KEPT:], notice)


def one_line(text: str) -> str:
    return shortened(" ".join(text[: _LINE_CHARACTERS * 4].split()), _LINE_CHARACTERS)


def _title_of(text: str) -> str:
    """Return a session's title. It is redacted before it is cut, as half a secret would not be recognised later."""
    return one_line(redact(text[:_REDACTED_CHARACTERS]))


def summary_of(markdown: str) -> str:
    return preview(markdown, _LINE_CHARACTERS)


def _status(state: State) -> Status:
    for entry in state.requests:
        if entry.request.blocking or state.phase in ("idle", "done"):
            return "waiting"
    return state.phase


def _begin(state: State, at: float) -> bool:
    """Note a sign of work, unless something newer is known. Return whether it is the newest sign."""
    if state.phase == "ended" or at < state.settled_at or (state.phase != "working" and at <= state.active_at):
        return False
    is_newest = at >= state.active_at
    state.active_at = max(at, state.active_at)
    if state.phase != "working":
        state.session.turn_started_at = at
    state.phase = "working"
    state.outcome = ""
    state.session.resets_at = None
    _clear_outcome(state)
    return is_newest


def _settle(state: State, phase: Status, at: float) -> None:
    """End the turn in this phase, and close the requests that it was waiting on."""
    state.phase = phase
    state.settled_at = max(at, state.settled_at)
    state.session.activity = None
    # A call that was cut short has no end of its own, and a request for its retry must not be bound to it.
    state.finished_calls = (*state.finished_calls, *(call for call, _ in state.calls))[-_KEPT:]
    state.calls = ()
    _close(state, at, lambda entry: entry.request.blocking and not entry.request.agent and entry.at <= at)


def _close(state: State, at: float, closes: Callable[[Open], object]) -> None:
    """Close the requests that `closes` accepts."""
    if any(map(closes, state.requests)):
        state.requests = tuple(entry for entry in state.requests if not closes(entry))
        state.resolved_at = max(at, state.resolved_at)


def _clear_outcome(state: State) -> None:
    state.notices = tuple(entry for entry in state.notices if not entry.request.key.startswith(_OUTCOME))


def _raise_outcome(state: State, kind: Literal["result", "failure"], message: str, at: float) -> None:
    """Put a turn's result or failure in the inbox, unless it is the one that is already known."""
    outcome = digest(kind, " ".join(message.split()))
    if outcome == state.outcome:
        return
    state.outcome = outcome
    _clear_outcome(state)
    if not state.session.headless:  # a script reads that one's output, and a person does not
        summary = summary_of(message) or "Finished."
        detail = message[:_RESULT_CHARACTERS]
        request = Request(key=f"{_OUTCOME}{outcome}{at}", kind=kind, summary=summary, detail=detail, format="markdown")
        state.notices += (Open(request, at),)


def _end_subagents(state: State, at: float, ends: Callable[[str], bool]) -> None:
    agents = []
    for agent in state.session.subagents:
        if agent.ended_at is None and agent.started_at <= at and ends(agent.id):
            agent = replace(agent, ended_at=at)
        agents.append(agent)
    state.session.subagents = tuple(agents)
    _close(state, at, lambda entry: entry.request.agent and entry.at <= at and ends(entry.request.agent))


def _described(state: State, event: seen.Described) -> None:
    for name in _DESCRIBED:
        value = getattr(event, name)
        if value is None:
            continue
        if name == "title":
            value = _title_of(value)
        elif name in ("model", "effort"):
            value = one_line(value)
        setattr(state.session, name, value)
    state.first_cwd = state.first_cwd or event.cwd


def _started(state: State, event: seen.Started) -> None:
    if event.at >= max(state.active_at, state.settled_at):
        if state.phase == "ended":
            _clear_outcome(state)
            state.finished_calls = ()
        _settle(state, "idle", event.at)
        state.active_at = event.at - 0.001


def _hosted(state: State, event: seen.Hosted) -> None:
    if event.process != state.process and (state.phase != "ended" or event.process.pid != state.session.pid):
        if state.phase == "ended" and event.process.started >= 0:  # it was resumed, and no hook said so
            state.settled_at = min(state.settled_at, event.at)
            _started(state, seen.Started(event.session, event.at))
        state.process = event.process
        state.session.pid = event.process.pid


def _prompted(state: State, event: seen.Prompted) -> None:
    session = state.session
    if state.phase == "ended" and event.at > state.settled_at:
        state.phase = "idle"
    if _begin(state, event.at) and not state.calls:  # a prompt can be read after its turn's first call
        session.activity = None
    if event.text is not None:
        session.title = session.title or _title_of(event.text)
        _close(state, event.at, lambda entry: not entry.request.blocking and entry.at < event.at)
        words = event.text.replace(TEXT_GUARD, "").split()
        for reply in session.queued:
            if reply.sent_at and event.at > reply.sent_at - 0.05 and reply.text.split() == words:
                session.queued = tuple(other for other in session.queued if other is not reply)
                break


def _working(state: State, event: seen.Working) -> None:
    if _begin(state, event.at) and event.activity is not None:
        state.session.activity = one_line(event.activity) or None


def _tool_started(state: State, event: seen.ToolStarted) -> None:
    if not event.call or not any(call == event.call for call, _ in state.calls):
        if event.call in state.finished_calls:
            return
        state.session.tool_calls += 1
        if event.call:
            state.calls = (*state.calls[-_KEPT:], (event.call, event.signature))
    if event.agent:  # a subagent can work on after its parent's turn
        return
    if not event.may_be_late:
        _working(state, seen.Working(event.session, event.at, event.activity))
    elif state.phase == "working":
        state.session.activity = one_line(event.activity) or None


def _tool_finished(state: State, event: seen.ToolFinished) -> None:
    running = any(call == event.call for call, _ in state.calls)
    overtook_its_start = event.call and event.signature and not running and event.call not in state.finished_calls
    if running or overtook_its_start:  # news with no signature may be of a call long past
        if not running:
            state.session.tool_calls += 1
        was_the_activity = running and len(state.calls) == 1 and event.at >= state.active_at
        if was_the_activity and state.phase == "working" and not _awaits_subagents(state):
            state.session.activity = None
        state.calls = tuple(entry for entry in state.calls if entry[0] != event.call)
        state.finished_calls = (*state.finished_calls[-_KEPT:], event.call)
    _close(state, event.at, lambda entry: entry.request.blocking and _was_asked_for(entry, event))
    _close(state, event.at, lambda entry: _is_vague(entry.request) and entry.at < event.at)
    if event.edited:
        older = [edit for edit in state.edits if edit[0] not in event.edited]
        state.edits = (*older, *((path, event.at) for path in event.edited))[-_KEPT:]


def _was_asked_for(entry: Open, event: seen.ToolFinished) -> bool:
    """Return whether a request was for the call that has finished. A later one may be for the same command again."""
    request = entry.request
    if not request.call:
        return False
    if request.call == event.call:
        return True
    return entry.at <= event.at and (request.call == event.signature or (request.agent, request.tool) == event.last_of)


def _awaits_subagents(state: State) -> bool:
    return any(agent.ended_at is None for agent in state.session.subagents)


def _asked(state: State, event: seen.Asked) -> None:
    request = event.request
    if state.phase == "ended" or (event.at < state.settled_at and request.blocking and not request.agent):
        return
    if not request.blocking and (event.at < state.active_at - 1 or event.at < state.resolved_at):
        return
    if request.blocking and not request.agent and state.phase != "working":
        _begin(state, event.at)
    taken = {entry.request.call for entry in state.requests}
    call = next((call for call, name in reversed(state.calls) if name == request.call and call not in taken), None)
    opened = next((entry.at for entry in state.requests if entry.request.key == request.key), event.at)
    others = [entry for entry in state.requests if not _replaces(request, entry.request)]
    state.requests = (*others, Open(replace(request, call=call or request.call), opened))[-_KEPT:]


def _is_vague(request: Request) -> bool:
    """Return whether a request only says that some dialog is open, and not for which call."""
    return request.key.startswith(STAND_IN) and not request.call


def _replaces(new: Request, old: Request) -> bool:
    return new.key == old.key or _is_vague(old) or (old.key.startswith(STAND_IN) and not new.key.startswith(STAND_IN))


def _resolved(state: State, event: seen.Resolved) -> None:
    _close(state, event.at, lambda entry: entry.request.key == event.key)
    state.notices = tuple(entry for entry in state.notices if entry.request.key != event.key)


def _released(state: State, event: seen.Released) -> None:
    entries = []
    for entry in state.requests:
        if entry.request.key == event.key:
            entry = replace(entry, request=replace(entry.request, remote=False))
        entries.append(entry)
    state.requests = tuple(entries)


def _reported(state: State, event: seen.Reported) -> None:
    if state.phase == "ended":
        return
    state.dialog = event.state == "dialog"
    if event.state in ("idle", "busy", "still_busy"):
        _close(state, event.at, lambda entry: entry.request.blocking and entry.at < event.at)
    if event.state == "idle":
        if state.phase == "working" and event.at >= state.active_at:
            _settle(state, "idle", event.at)
    elif event.state == "busy":
        if state.phase not in ("working", "limit"):  # a slash command is busy too, and lifts no limit
            _begin(state, event.at)
    elif event.state == "still_busy":
        if state.phase == "idle" and event.at >= state.settled_at:
            state.phase = "working"
            state.session.turn_started_at = event.at
    else:
        _note_dialog(state, event)


def _note_dialog(state: State, event: seen.Reported) -> None:
    """Open a request for a dialog that only the terminal can answer, unless a real request accounts for it."""
    if any(entry.request.blocking for entry in state.requests):
        return
    if event.at < max(state.resolved_at, state.settled_at):
        return
    if event.state == "dialog" and state.phase != "working":  # an idle session's menu was opened by its user
        return
    kind: Literal["permission", "question"] = "permission" if event.state == "permission" else "question"
    summary = event.summary or state.session.activity or "A dialog is open."
    request = Request(key=f"{STAND_IN}{event.at}", kind=kind, summary=summary, remote=False)
    state.requests += (Open(request, event.at),)


def _stopped(state: State, event: seen.Stopped) -> None:
    if state.phase == "ended" or event.at < state.active_at:
        return
    if state.phase in ("done", "error", "limit") and event.at <= state.settled_at:
        return
    awaiting = event.awaiting
    if awaiting is not None:
        _end_subagents(state, event.at, lambda agent: agent not in awaiting)
    if awaiting:
        _begin(state, event.at)
        _settle(state, "working", event.at)
        state.session.activity = f"Waiting for {counted(len(awaiting), 'subagent')}"
    else:
        _settle(state, "done", event.at)
        _raise_outcome(state, "result", event.message, event.at)


def _interrupted(state: State, event: seen.Interrupted) -> None:
    if state.phase != "ended" and event.at >= state.active_at:
        if state.phase == "working":
            state.phase = "idle"
        _settle(state, state.phase, event.at)
        state.active_at = event.at


def _failed(state: State, event: seen.Failed) -> None:
    if state.phase == "ended" or event.at < state.active_at:
        return
    state.session.resets_at = event.resets_at or state.session.resets_at
    if state.phase != "limit" and (state.phase != "error" or event.limit):
        _settle(state, "limit" if event.limit else "error", event.at)
        _raise_outcome(state, "failure", event.message, event.at)


def _subagent_seen(state: State, event: seen.SubagentSeen) -> None:
    agents = {agent.id: agent for agent in state.session.subagents}
    tasks = state.session.tasks
    described = (event.description or "").casefold()
    under_way = [task.id for task in tasks if task.status == "in_progress"]
    named = next((task.id for task in tasks if described and described in task.text.casefold()), None)
    known = agents.get(event.agent)
    if not known:
        known = Subagent(event.agent, event.at)
        if len(under_way) == 1:
            known = replace(known, task=under_way[0])
    elif event.at_work and known.ended_at and known.ended_at < event.at:
        known = replace(known, ended_at=None)
    agents[event.agent] = replace(
        known,
        type=event.type or known.type,
        description=one_line(event.description or "") or known.description,
        model=event.model or known.model,
        parent=event.parent or known.parent,
        task=named or known.task,
        transcript=event.transcript or known.transcript,
    )
    state.session.subagents = tuple(agents.values())[-_KEPT:]


def _subagent_stopped(state: State, event: seen.SubagentStopped) -> None:
    _end_subagents(state, event.at, lambda agent: agent == event.agent)


def _task_changed(state: State, event: seen.TaskChanged) -> None:
    tasks = {task.id: task for task in state.session.tasks}
    if event.status == "deleted":
        tasks.pop(event.task, None)
    else:
        known = tasks.get(event.task) or Task(event.task, f"Task {event.task}")
        tasks[event.task] = Task(event.task, event.text or known.text, event.status or known.status)
    state.session.tasks = tuple(tasks.values())[-_KEPT_TASKS:]


def _ended(state: State, event: seen.Ended) -> None:
    moved_on = event.pid is not None and state.process is not None and event.pid != state.process.pid
    if state.phase == "ended" or moved_on or event.at < state.active_at:
        return
    state.closed_by_user = event.by_user
    cut_short = not event.expected and state.session.status in ("working", "waiting")
    _end_subagents(state, event.at, lambda _: True)
    _settle(state, "ended", event.at)
    state.requests = ()
    # A transcript that was read just before the end may still tell of the last calls.
    state.finished_calls = state.finished_calls[-_KEPT_AFTER_END:]
    state.edits = ()
    state.dialog = False
    if cut_short:
        _raise_outcome(state, "failure", "The session ended unexpectedly, in the middle of a turn.", event.at)
    elif event.expected:
        _clear_outcome(state)


_HANDLERS: dict[type, Callable[[State, Any], None]] = {
    seen.Described: _described,
    seen.Started: _started,
    seen.Hosted: _hosted,
    seen.Prompted: _prompted,
    seen.Working: _working,
    seen.ToolStarted: _tool_started,
    seen.ToolFinished: _tool_finished,
    seen.Asked: _asked,
    seen.Resolved: _resolved,
    seen.Released: _released,
    seen.Reported: _reported,
    seen.Stopped: _stopped,
    seen.Interrupted: _interrupted,
    seen.Failed: _failed,
    seen.SubagentSeen: _subagent_seen,
    seen.SubagentStopped: _subagent_stopped,
    seen.TaskChanged: _task_changed,
    seen.Ended: _ended,
}
