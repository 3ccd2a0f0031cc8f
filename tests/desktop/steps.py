"""Shared by the tests and the screenshot."""

import json
import subprocess

from tests.rig import desktop


def ask(machine, session, command, cwd=None):
    """A request through the real hook, which waits for the answer."""
    where = {"cwd": str(cwd or machine.project), "session_id": session}
    machine.hook("claude", "prompt", **where, prompt="go")
    hook = desktop.launch(
        machine, machine.state.hook, "claude", "PermissionRequest", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    with hook.stdin:
        hook.stdin.write(json.dumps({**where, "tool_name": "Bash", "tool_input": {"command": command}}).encode())
    return machine.item(session=session, kind="permission")
