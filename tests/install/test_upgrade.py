"""What `jarvis upgrade` makes of each source. The upgrade itself is in test_distribution.py."""

import json
import re
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from jarvis.core.errors import JarvisError
from jarvis.lifecycle.origin import look
from jarvis.lifecycle.settle import STORES

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def offer(tmp_path):
    def from_origin(**origin):
        (tmp_path / "METADATA").write_text("Name: jarvis-mission-control\nVersion: 0.9\n")
        if origin:
            (tmp_path / "direct_url.json").write_text(json.dumps(origin))
        return look(PathDistribution(tmp_path))

    return from_origin


def commit(machine):
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m.")
    return machine.run("git", "rev-parse", "HEAD").stdout.strip()


def test_no_index_is_asked_and_no_address_guessed(offer):
    with pytest.raises(JarvisError, match="stranger's package"):
        offer()
    with pytest.raises(JarvisError, match="names one release"):
        offer(url="https://example.com/jarvis_mission_control-0.9-py3-none-any.whl", archive_info={})


def test_git_follows_the_revision_that_was_asked_for(machine, offer):
    first, url = commit(machine), machine.project.as_uri()
    machine.run("git", "branch", "stable")
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "tag", "-am.", "v1")
    commit(machine)

    def at(revision):
        return offer(url=url, vcs_info={"vcs": "git", "commit_id": first, "requested_revision": revision}).url

    assert [at(None), at("main")] == [f"git+{url}", f"git+{url}@main"]
    assert [at("stable"), at("v1"), at(first[:8])] == [None] * 3
    with pytest.raises(JarvisError, match="no longer has gone"):
        at("gone")


def test_a_clone_is_fetched_but_not_changed(machine, offer):
    (machine.project / "src/jarvis").mkdir(parents=True)
    (machine.project / "src/jarvis/__init__.py").touch()
    machine.run("git", "add", ".")
    first, clone = commit(machine), machine.home / "a clone"
    machine.run("git", "clone", machine.project, clone)
    assert offer(url=clone.as_uri(), dir_info={}).behind is None

    commit(machine)
    found = offer(url=clone.as_uri(), dir_info={"editable": True})
    assert (found.behind, found.editable) == (clone, clone)
    assert "1 commit behind origin/main" in found.message
    assert machine.run("git", "rev-parse", "HEAD", cwd=clone).stdout.strip() == first


def test_only_a_newer_wheel_of_jarvis_is_offered(offer, tmp_path):
    origin = {"url": (tmp_path / "jarvis_mission_control-0.9-py3-none-any.whl").as_uri(), "archive_info": {}}
    for name in ("jarvis_mission_control-0.8-py3-none-any", "jarvis_mission_control-junk", "other-5-py3-none-any"):
        (tmp_path / f"{name}.whl").touch()
    assert offer(**origin).url is None
    (newer := tmp_path / "jarvis_mission_control-0.10-py3-none-any.whl").touch()
    assert offer(**origin).url == newer.as_uri()


def test_every_store_is_migrated_and_has_its_version_in_the_manual():
    sources = (CHECKOUT / "src").rglob("*.py")
    assert sum(bool(re.search(r"(?m)^_?MIGRATIONS\b", path.read_text())) for path in sources) == len(STORES)
    documented = re.findall(r"(?m)^\| `(\S+\.db)` \| (\d+) \|", (CHECKOUT / "docs/formats.md").read_text())
    assert dict(documented) == {name: str(len(migrations)) for name, migrations in STORES.items()}
