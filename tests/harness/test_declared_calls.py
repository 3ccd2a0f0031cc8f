"""Which tool calls Jarvis allows a confined agent without asking."""

import pytest

from jarvis.core.sandbox import Sandbox
from jarvis.harness.confined.endings import failure
from jarvis.harness.confined.permissions import Call, is_declared
from jarvis.harness.runner import Job


@pytest.fixture
def job(tmp_path):
    project = tmp_path / "project"
    for folder in (project / "src/deep", tmp_path / ".agent", tmp_path / "scratch"):
        folder.mkdir(parents=True)
    links = {"login": "../.agent/login", "deep": "src/deep", "loop": "loop", "here": "/proc/self/cwd", "alias": "src"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    return Job(
        prompt="",
        cwd=str(project),
        tools=("Read", "Edit"),
        attended=False,
        read_only=(str(project / ".git"),),
        hidden=(str(project / "src/key"),),
        sandbox=Sandbox(hidden=(str(tmp_path),), writable=(str(tmp_path / "scratch"),)),
    )


@pytest.mark.parametrize("kind", ["read", "edit"])
def test_a_path_counts_by_where_it_leads(job, kind):
    allowed = ["src/a", "alias/a", ".gitignore", "../scratch/a", f"/{job.cwd}/a"]
    refused = ["login", "../.agent/login", "deep/../../.agent/login", "loop", "here/a", "/proc/self/environ", "src/KEY"]
    assert [path for path in (*allowed, *refused, "..", "/") if is_declared(Call(kind, [path]), job)] == allowed
    assert not is_declared(Call(kind), job)
    assert not is_declared(Call(kind, ["src/a", "login"]), job)


def test_the_system_and_the_guarded_can_be_read_but_not_edited(job):
    for path in ("/usr/include/stdio.h", ".git/config"):
        assert is_declared(Call("read", [path]), job)
        assert not is_declared(Call("edit", [path]), job)


def test_a_command_is_allowed_only_in_a_sandbox():
    for sandbox in (None, Sandbox()):
        assert is_declared(Call("execute"), Job(prompt="", cwd="/", tools=("Bash",), sandbox=sandbox)) is bool(sandbox)


@pytest.mark.parametrize(
    ("text", "outcome", "is_outage"),
    [
        ("429 Slow down", "limit", False),
        ("Internal error: The usage limit has been reached", "limit", False),
        ("503 No.", "failed", True),
        ("Internal error: Cannot connect to API", "failed", True),
        ("400 Over 500 images, and 429 files", "failed", False),
    ],
)
def test_a_providers_error_is_known_by_its_words(text, outcome, is_outage):
    assert (failure(text).outcome, failure(text).outage) == (outcome, is_outage)
