"""Many sessions that work in one checkout."""

import contextlib
import shutil
import sqlite3

from tests.rig.waiting import until


def test_turns_that_wait_together_share_a_snapshot(desk):
    machine = desk.machine
    log = machine.root / "statuses"
    gate = machine.root / "gate"
    wrapper = machine.bin / "git"
    git = shutil.which("git")
    machine.stop_daemon()
    wrapper.unlink(missing_ok=True)
    wait = f"echo >> {log}; until [ -e {gate} ]; do sleep 0.05; done"
    wrapper.write_text(f'#!/bin/sh\ncase $1 in status) {wait};; esac\nexec {git} "$@"\n')
    wrapper.chmod(0o755)
    machine.start_daemon()

    names = [f"s{number}" for number in range(20)]
    for name in names:
        machine.hook("claude", "UserPromptSubmit", session_id=name, prompt="Go on")
    machine.session(names[-1], status="working")
    until(log.exists, "the first snapshot to begin")
    gate.touch()

    def recorded():
        with contextlib.closing(sqlite3.connect(machine.state.database)) as database:
            reviews = database.execute("SELECT body FROM records WHERE kind = 'review'").fetchall()
        return sum(b"started_at" in body for (body,) in reviews)

    until(lambda: recorded() == len(names), recorded)
    assert len(log.read_text()) <= 5
