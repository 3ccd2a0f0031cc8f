"""Jarvis as users get it: installed outside the checkout, from a wheel or from a git URL."""

import shutil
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
    run("git", "add", ".", cwd=copy)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-qm", "Snapshot", cwd=copy)
    return copy


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    place = tmp_path_factory.mktemp(request.param)
    source = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "build", "--outdir", place, repository, cwd=place)
        (source,) = place.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=place)
    run(place / "venv/bin/pip", "install", "--quiet", "-c", CHECKOUT / "constraints.txt", source, cwd=place)
    return place / "venv/bin/jarvis"


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_the_whole_story(machine, installed, agent):
    (machine.bin / "jarvis").unlink()
    (machine.bin / "jarvis").symlink_to(installed)
    whole_story(machine, agent(machine))
