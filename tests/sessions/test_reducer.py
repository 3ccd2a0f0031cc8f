"""Properties of the status rules."""

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from jarvis.core.processes import Process
from jarvis.harness import observations as seen
from jarvis.harness.model import QueuedReply, Request
from jarvis.sessions.reducer import new_state, reduce
from jarvis.sessions.state import State, has_unread, items_of

NOW = 1000.0
names = st.sampled_from(["a", "b", "c"])
maybe = st.none() | names


def of(kind, *fields):
    return st.builds(kind, st.just("s"), st.integers(1, 30).map(float), *fields)


requests = st.builds(
    Request, key=names, kind=st.just("permission"), summary=names, blocking=st.booleans(), call=maybe, agent=maybe
)
observations = st.one_of(
    of(seen.Started),
    of(seen.Hosted, st.builds(Process, st.integers(2, 3), st.just(1))),
    of(seen.Prompted, maybe),
    of(seen.Working, maybe),
    of(seen.ToolStarted, names, names, names, maybe, st.booleans()),
    of(seen.ToolFinished, names, maybe),
    of(seen.Asked, requests),
    of(seen.Resolved, names),
    of(seen.Released, names),
    of(seen.Reported, st.sampled_from(["idle", "busy", "still_busy", "permission", "question", "dialog"])),
    of(seen.Stopped, names, st.none() | st.lists(names, max_size=1).map(tuple)),
    of(seen.Interrupted),
    of(seen.Failed, names, st.booleans()),
    of(seen.SubagentSeen, names),
    of(seen.SubagentStopped, names),
    of(seen.Ended, st.booleans()),
)
histories = st.lists(observations, max_size=25)


def after(history, state=None, now=NOW):
    state = state or new_state("s", "test", 0)
    for observation in history:
        state = reduce(state, observation, now)
    return state


def kinds(state):
    return [item.kind for item in items_of(state)]


@given(histories, observations)
def test_reducing_changes_nothing_in_place_and_survives_storage(history, observation):
    state = after(history)
    stored = msgspec.json.encode(state)
    assert reduce(state, observation, NOW) == reduce(msgspec.json.decode(stored, type=State), observation, NOW)
    assert msgspec.json.encode(state) == stored


@given(histories, observations)
def test_hearing_a_thing_twice_is_hearing_it_once(history, observation):
    once = after([*history, observation])
    twice = after([observation], once)
    assert (twice.session, items_of(twice)) == (once.session, items_of(once))


@given(histories)
def test_waiting_means_that_something_in_the_inbox_waits(history):
    state = after(history)
    ids = [item.id for item in items_of(state)]
    assert len(ids) == len(set(ids))
    assert state.requests or state.session.status != "waiting"
    assert not (state.requests and state.session.status == "ended")


@given(histories, histories)
def test_old_news_never_changes_a_newer_turn(before, late):
    ours = [o for o in (*before, *late) if not isinstance(o, seen.Asked | seen.Hosted)]
    state = after([*ours[: len(before)], seen.Prompted("s", 40, "go"), seen.Stopped("s", 50, "Done.", ())])
    state = after(ours[len(before) :], state)
    assert (state.session.status, kinds(state)) == ("done", ["result"])


@given(
    st.permutations(
        [
            seen.Started("s", 1),
            seen.Prompted("s", 2, "go"),
            seen.ToolStarted("s", 3, "call", "touch", "Bash: touch"),
            seen.Asked("s", 4, Request(key="k", kind="permission", summary="touch", call="touch")),
            seen.ToolFinished("s", 5, "call", "touch"),
            seen.Stopped("s", 6, "Done.", ()),
            seen.Reported("s", 7, "idle"),
        ]
    )
)
def test_a_turn_comes_out_the_same_in_any_order(turn):
    state = after(turn)
    assert (state.session.status, state.session.tool_calls, kinds(state)) == ("done", 1, ["result"])


def test_many_stops_with_subagents_running_raise_one_result():
    state = after([seen.Prompted("s", 1, "go"), *(seen.Stopped("s", n, "Waiting.", ("a",)) for n in range(2, 7))])
    assert (state.session.status, kinds(state)) == ("working", [])
    assert kinds(after([seen.Stopped("s", 8, "Done.", ())], state)) == ["result"]


def test_a_result_that_was_read_is_not_raised_again():
    state = after([seen.Stopped("s", 2, "Done.")])
    state = after([seen.Resolved("s", 3, state.notices[0].request.key), seen.Stopped("s", 4, "Done.")], state)
    assert (state.session.status, kinds(state)) == ("done", [])


def test_setting_the_clock_back_does_not_freeze_a_session():
    state = after([seen.Prompted("s", 900, "go")])
    assert after([seen.Stopped("s", 100, "Done.")], state, now=100).session.status == "done"


def test_a_slash_command_lifts_no_limit_and_a_prompt_does():
    hit = [seen.Prompted("s", 1, "go"), seen.Failed("s", 2, "Limit reached", True, 900)]
    state = after([*hit, seen.Reported("s", 3, "busy"), seen.Reported("s", 4, "idle")])
    assert (state.session.status, state.session.resets_at, kinds(state)) == ("limit", 900, ["failure"])
    assert after([seen.Reported("s", 5, "busy"), seen.Prompted("s", 6, "again")], state).session.status == "working"


def test_a_session_with_a_reply_still_queued_has_something_to_keep():
    state = new_state("s", "claude", 0)
    assert not has_unread(state)
    state.session.queued = (QueuedReply("a", "Add tests"),)
    assert has_unread(state)


def test_a_call_that_is_told_again_after_the_end_counts_once():
    call = seen.ToolStarted("s", 1, "call", "touch", "Bash: touch")
    state = new_state("s", "claude", 0)
    for observation in (call, seen.Ended("s", 2), call, seen.ToolFinished("s", 1.5, "call", "touch")):
        state = reduce(state, observation, 3)
    assert state.session.tool_calls == 1


def test_a_request_that_overtakes_its_call_is_not_bound_to_one_that_was_interrupted():
    observations = (
        seen.ToolStarted("s", 1, "first", "touch", "Bash: touch"),
        seen.Interrupted("s", 2),
        seen.Prompted("s", 3, "Again"),
        seen.Asked("s", 4, Request(key="asked", kind="permission", summary="touch", call="touch")),
        seen.ToolStarted("s", 5, "retry", "touch", "Bash: touch", may_be_late=True),
        seen.ToolFinished("s", 6, "retry", "touch"),
    )
    state = new_state("s", "codex", 0)
    for observation in observations:
        state = reduce(state, observation, 7)
    assert state.session.status == "working"
