"""Another machine, as a stand-in for `ssh` that tells of some sessions and then keeps the link open."""

import json


def follow_box(machine, *sessions):
    """Each of them is in a folder that this machine has too."""
    usual = {"harness": "claude", "since": 4e9, "started_at": 0, "project": "project", "cwd": str(machine.project)}
    snapshot = {"type": "snapshot", "sessions": [usual | session for session in sessions], "inbox": []}
    (machine.root / "box").write_text(json.dumps({"event": snapshot}) + "\n")
    (machine.bin / "ssh").write_text(f"#!/bin/sh\ncat {machine.root}/box\ncat >/dev/null\n")
    (machine.bin / "ssh").chmod(0o755)
    machine.client.call("remote.add", host="box")
