import json

import pytest


@pytest.fixture
def settings(machine):
    """Claude Code's settings file, on a machine that has its folder but not its program."""
    path = machine.home / ".claude" / "settings.json"
    path.parent.mkdir(exist_ok=True)
    return path


@pytest.fixture
def health(machine):
    """Doctor's findings, by part."""

    def examine(*arguments):
        done = machine.jarvis("doctor", "--json", *arguments, check=False)
        checks = json.loads(done.stdout)
        assert bool(done.returncode) == any(check["status"] == "broken" for check in checks)
        return {check["part"]: check for check in reversed(checks)}

    return examine
