"""Jarvis as users get it: installed outside the checkout, from a wheel or from a git URL."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.agents import Claude, Codex
from tests.rig.story import whole_story

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]


def run(*argv, cwd):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, without what git ignores."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    commit(copy)
    return copy


def commit(repository):
    run("git", "add", ".", cwd=repository)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-qm", "Snapshot", cwd=repository)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    place = tmp_path_factory.mktemp(request.param)
    source = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "build", "--outdir", place, repository, cwd=place)
        (source,) = place.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=place)
    run(place / "venv/bin/pip", "install", "--quiet", "-c", CHECKOUT / "constraints.txt", source, cwd=place)
    return place


def test_both_kinds_of_mac_can_install_it_without_a_compiler():
    resolved = run(CHECKOUT / "scripts" / "check-mac-wheels", cwd=CHECKOUT)
    assert {line.partition(",")[0] for line in resolved.splitlines()} == {"aarch64", "x86_64"}


def release_with_a_migration(repository, installed):
    """A wheel gets a new version. A git repository gets only a new commit, which pip alone would pass over."""
    table = f"added_{installed.name}"
    with (repository / "src/jarvis/quota/ledger.py").open("a") as ledger:
        print(f'MIGRATIONS.append(["CREATE TABLE {table} (a)"])', file=ledger)
    if any(installed.glob("*.whl")):
        (repository / "src/jarvis/__init__.py").write_text('__version__ = "99.0"\n')
        run(sys.executable, "-m", "build", "--wheel", "--outdir", installed, repository, cwd=installed)
    commit(repository)
    return table


def test_the_whole_story_and_an_upgrade(machine, repository, installed):
    (machine.bin / "jarvis").unlink()
    (machine.bin / "jarvis").symlink_to(installed / "venv/bin/jarvis")
    whole_story(machine, (Claude if any(installed.glob("*.whl")) else Codex)(machine))

    machine.jarvis("setup", "--yes")
    machine.jarvis("quota")
    machine.jarvis()
    machine.hook("claude", "UserPromptSubmit", session_id="kept", prompt="Before the upgrade")
    machine.session("kept", status="working")
    daemon = machine.state.pid_file.read_text()
    assert re.search("up to date|no newer", machine.jarvis("upgrade").stdout)

    table = release_with_a_migration(repository, installed)
    assert re.search("has moved|has Jarvis 99.0", machine.jarvis("upgrade", "--check").stdout)
    assert "--yes" in machine.refused("upgrade")
    assert machine.state.pid_file.read_text() == daemon

    relative_home = {"JARVIS_HOME": ".jarvis"}
    done = machine.jarvis(
        "upgrade", "--yes", cwd=machine.home, env=way_to_packages(machine) | relative_home, timeout=900
    )
    assert "your data is in its format" in done.stdout
    with contextlib.closing(sqlite3.connect(machine.state.root / "quota.db")) as quota:
        assert quota.execute(f"SELECT count(*) FROM {table}").fetchall() == [(0,)]
    assert machine.state.pid_file.read_text() not in ("", daemon)
    machine.session("kept", title="Before the upgrade")
    assert re.search("up to date|no newer", machine.jarvis("upgrade").stdout)


def way_to_packages(machine):
    """The developer's own settings for pip and npm, which the scratch machine lacks."""
    cut_off = {name: "" for name in machine.env if name.lower().endswith("_proxy")}
    own = {name: value for name, value in os.environ.items() if re.match("(?i)pip_|npm_|.*(proxy|cert|ca_)", name)}
    files = {"NPM_CONFIG_USERCONFIG": "~/.npmrc", "XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache"}
    path = {"PATH": f"{machine.env['PATH']}:{os.environ['PATH']}"}
    return cut_off | {name: os.path.expanduser(file) for name, file in files.items()} | own | path
