"""What `jarvis upgrade` makes of each source. The upgrade itself is in test_distribution.py."""

import json
import re
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from jarvis.core.errors import JarvisError
from jarvis.core.installation import PIPX_RECORD, UV_RECORD, Origin, command_adding, how_to_add
from jarvis.lifecycle.origin import look
from jarvis.lifecycle.settle import STORES
from jarvis.lifecycle.upgrade import update_records

CHECKOUT = Path(__file__).parents[2]


METADATA = """Name: jarvis-mission-control
Version: 0.9
Provides-Extra: desktop
Provides-Extra: voice
Requires-Dist: pytest; extra == 'desktop'
Requires-Dist: not-installed; extra == 'voice'
"""


def installed_in(folder, **origin):
    (folder / "METADATA").write_text(METADATA)
    if origin:
        (folder / "direct_url.json").write_text(json.dumps(origin))
    return PathDistribution(folder)


@pytest.fixture
def offer(tmp_path):
    return lambda **origin: look(installed_in(tmp_path, **origin))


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

    assert [at(None), at("main")] == [f"git+file://localhost{machine.project}{end}" for end in ("", "@main")]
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


def test_uv_and_pipx_are_told_of_the_new_wheel_and_keep_their_plugins(tmp_path):
    old, new = (f"/wheels/jarvis_mission_control-{version}-py3-none-any.whl" for version in ("0.8", "0.9"))

    def records(wheel, version):
        main = {"package_or_url": f"{wheel}[voice]", "package_version": version}
        return {
            UV_RECORD: f'[tool]\nrequirements = [{{ path = "{wheel}" }}, {{ name = "plugin" }}]\n',
            PIPX_RECORD: json.dumps({"injected_packages": {"plugin": {}}, "main_package": main}, indent=4),
        }

    for name, text in records(old, "0.8").items():
        (tmp_path / name).write_text(text)
    update_records(tmp_path, Origin(f"file://{old}"), installed_in(tmp_path, url=f"file://{new}"))
    assert {name: (tmp_path / name).read_text() for name in (UV_RECORD, PIPX_RECORD)} == records(new, "0.9")


def test_adding_an_extra_keeps_the_installer_the_source_and_the_other_extra(tmp_path):
    def command(**origin):
        return command_adding("voice", installed_in(tmp_path, **origin), tmp_path)

    pip, both = f"{tmp_path}/bin/python -m pip install", "jarvis-mission-control[desktop,voice]"
    assert (
        command(url="file:///a%20clone", dir_info={"editable": True}) == f"{pip} --editable '/a clone[desktop,voice]'"
    )
    (tmp_path / PIPX_RECORD).touch()
    assert command(url="file:///j.whl") == f"pipx install --force '{both} @ file:///j.whl'"
    (tmp_path / PIPX_RECORD).rename(tmp_path / UV_RECORD)
    branch = {"vcs": "git", "commit_id": "0", "requested_revision": "stable"}
    assert command(url="https://x.test/j", vcs_info=branch) == f"uv tool install '{both} @ git+https://x.test/j@stable'"


def test_the_advice_warns_that_uv_would_remove_a_plugin(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    for others, warns in (("", False), (', { name = "plugin" }', True)):
        (tmp_path / UV_RECORD).write_text(f'[tool]\nrequirements = [{{ name = "jarvis-mission-control" }}{others}]')
        assert ("--with" in how_to_add.__wrapped__("voice")) == warns


def test_every_store_is_migrated_and_has_its_version_in_the_manual():
    sources = (CHECKOUT / "src").rglob("*.py")
    assert sum(bool(re.search(r"(?m)^_?MIGRATIONS\b", path.read_text())) for path in sources) == len(STORES)
    documented = re.findall(r"(?m)^\| `(\S+\.db)` \| (\d+) \|", (CHECKOUT / "docs/formats.md").read_text())
    assert dict(documented) == {name: str(len(migrations)) for name, migrations in STORES.items()}
