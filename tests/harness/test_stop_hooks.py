"""A turn is not over until the user's own Stop hooks have let it end."""

import json

import pytest

from tests.rig.waiting import stays, until

pytestmark = pytest.mark.system

# It waits for a file each time. The first time, it then sends the agent back to work.
_HOOK = """cat >/dev/null
if [ -e first ]; then name=second; else name=first; fi
touch $name
while [ ! -e $name.go ]; do sleep 0.1; done
[ $name = second ] || { echo '[more]' >&2; exit 2; }
"""


def test_claude_is_done_only_once_the_users_stop_hook_lets_it_stop(machine, claude):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": _HOOK}]}]}
    claude.settings.write_text(json.dumps(json.loads(claude.settings.read_text()) | {"hooks": hooks}))
    claude.model.script("[go]", claude.api.say("Too soon."), claude.api.say("Really done."))
    claude.model.script("[more]", claude.api.say("Really done."))
    machine.watch()
    claude.open().submit("[go]")

    for name in ("first", "second"):
        until((machine.project / name).exists, f"the {name} run of the hook")
        stays(lambda: machine.sessions()[0]["status"] == "working" and not machine.inbox())
        (machine.project / f"{name}.go").touch()
    machine.item(kind="result", summary="Really done.")
    machine.session(status="done")


def test_codex_is_done_only_once_its_rollout_ends_the_turn(running):
    rollout = running.root / "rollout.jsonl"

    def record(**payload):
        with rollout.open("a") as file:
            file.write(json.dumps({"type": "event_msg", "payload": payload}) + "\n")

    record(type="task_started")
    about = {"session_id": "one", "transcript_path": str(rollout)}
    running.hook("codex", "UserPromptSubmit", **about, prompt="go")
    running.session(status="working")
    running.hook("codex", "Stop", **about, last_assistant_message="Too soon.")
    stays(lambda: running.sessions()[0]["status"] == "working" and not running.inbox())
    record(type="task_complete", last_agent_message="Really done.")
    running.item(kind="result", summary="Really done.")
