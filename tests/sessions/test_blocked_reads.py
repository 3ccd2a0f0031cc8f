"""No file that the daemon reads may freeze it: not a pipe, not a device, and not a read that never returns."""

import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from jarvis.core.errors import JarvisError

FILES = (
    "project/transcript.jsonl",
    "project/.git/HEAD",
    "project/.jarvis/settings.json",
    "project/.jarvis/mcp-config.json",
    "project/.jarvis/agents/helper.md",
    "project/.jarvis/TODO.md",
    "project/.jarvis/todos.md",
    "project/TODO.md",
    "project/written.txt",
    "worktree/.git",
    ".claude/settings.json",
    ".claude/sessions/1.json",
    ".claude/projects/project/old.jsonl",
    ".codex/config.toml",
    ".codex/session_index.jsonl",
    ".codex/sessions/rollout-old.jsonl",
)

# Holds each open or listing below a folder for as long as a marker file exists, as a privacy prompt does.
PROMPT = """
import os, sys, time
def hold(event, arguments):
    if event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], (str, os.PathLike)):
        while os.fspath(arguments[0]).startswith({folders!r}) and os.path.exists({marker!r}):
            time.sleep(0.1)
sys.addaudithook(hold)
"""


def exercise(machine):
    """Have the daemon read all those files. A call may fail, but must return."""
    project = str(machine.project)
    transcript = str(machine.project / "transcript.jsonl")
    write = {"tool_name": "Write", "tool_input": {"file_path": f"{project}/written.txt", "content": "new"}}
    machine.hook("claude", "SessionStart", session_id="one", transcript_path=transcript)
    machine.hook("claude", "PermissionRequest", session_id="one", agent_id="helper", **write)  # which is not held
    machine.hook("codex", "SessionStart", session_id="two", transcript_path=transcript, cwd=f"{machine.home}/worktree")
    machine.session("two", timeout=60)
    calls = {
        "agents.list": {"project": project},
        "todos.list": {"project": project},
        "runs.start": {"cwd": project, "prompt": "Hello"},
        "quota.list": {},
    }
    for action, params in calls.items():
        try:
            machine.client.call(action, **params)
        except JarvisError as error:
            if str(machine.home) not in str(error):  # the error must name the file
                raise


def assert_it_still_follows_sessions(machine):
    machine.hook("claude", "UserPromptSubmit", session_id="three", prompt="Go", cwd=str(machine.root))
    machine.session("three", status="working")


@contextlib.contextmanager
def deadline(machine):
    """Yield a function that runs a step, and fails if the daemon holds it up."""
    with ThreadPoolExecutor() as pool:
        try:
            yield lambda step: pool.submit(step, machine).result(timeout=120)
        finally:
            machine.stop_daemon(kill=True)


@pytest.mark.parametrize("kind", ["pipe", "device"])
def test_a_pipe_or_a_device_in_place_of_a_file(machine, kind):
    (machine.project / ".jarvis").mkdir()
    machine.jarvis("trust")
    machine.start_daemon()
    for path in [*(machine.home / name for name in FILES), machine.state.spool / "1.1", machine.state.settings]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if kind == "pipe":
            os.mkfifo(path)
        else:
            path.symlink_to("/dev/ptmx")  # reading a new terminal waits for input

    with deadline(machine) as run:
        run(exercise)
        run(assert_it_still_follows_sessions)


def test_a_read_that_waits_for_a_prompt_is_named_and_is_made_once_it_is_answered(machine):
    for name in FILES:
        path = machine.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    row = {"type": "custom-title", "customTitle": "Behind the prompt"}
    (machine.project / "transcript.jsonl").write_text(json.dumps(row) + "\n")
    machine.jarvis("trust")
    marker = machine.root / "prompt"
    folders = tuple(str(machine.home / name) for name in ("project", "worktree", ".claude", ".codex"))
    (machine.root / "sitecustomize.py").write_text(PROMPT.format(folders=folders, marker=str(marker)))
    machine.env["PYTHONPATH"] = str(machine.root)
    machine.start_daemon()
    del machine.env["PYTHONPATH"]
    marker.touch()

    with deadline(machine) as run:
        run(exercise)
        run(assert_it_still_follows_sessions)
        assert "transcript.jsonl" in machine.jarvis("doctor", check=False).stdout
        marker.unlink()
        machine.session("one", title="Behind the prompt")
