"""Which releases of the agents are under test: the pinned ones, or those that npm put in $JARVIS_TEST_AGENTS."""

import json
import os
from pathlib import Path

import pytest

PACKAGES = Path(__file__).parent.parent / "agents" / "node_modules"
CHOSEN = Path(os.environ.get("JARVIS_TEST_AGENTS") or PACKAGES.parent).absolute() / "node_modules"

_NAMES = {"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex"}
_SANDBOXES = {"claude": "2.1.284", "codex": "0.162.0"}


def has(name, first):
    """Whether the release under test is `first` or a later one."""
    release = json.loads((CHOSEN / _NAMES[name] / "package.json").read_text())["version"]
    return _numbers(release) >= _numbers(first)


def needs(name, first, feature):
    return pytest.mark.skipif(not has(name, first), reason=f"{name} has {feature} from {first}")


def needs_sandbox(name):
    return needs(name, _SANDBOXES[name], "a sandbox for runs")


def use_recent_node(machine):
    """Give the machine the Node.js that `scripts/install-test-programs` adds beside one that is too old."""
    recent = PACKAGES.parent / ".node" / "bin" / "node"
    if recent.exists():
        (machine.bin / "node").unlink(missing_ok=True)
        (machine.bin / "node").symlink_to(recent)


def _numbers(version):
    return [int(part) for part in version.partition("-")[0].split(".")]
