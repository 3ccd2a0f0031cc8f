import json
import shutil
import sys

import pytest

from tests.rig.terminal import Terminal
from tests.rig.waiting import until

# Stands in for an agent where the test must see exactly what the shim passed on.
REPORTER = f"""#!{sys.executable}
import json, os, pathlib, sys
if sys.argv[1:] != ["--version"]:
    pathlib.Path.home().joinpath("draft").write_text(json.dumps([sys.argv[1:], dict(os.environ), os.getcwd()]))
    pathlib.Path.home().joinpath("draft").rename(pathlib.Path.home() / "report")
    sys.stdin.isatty() and input()
"""


@pytest.fixture
def launch(machine):
    """Call the shim from a terminal, and return the arguments, environment and folder that the program got."""
    (machine.bin / "claude").write_text(REPORTER)
    (machine.bin / "claude").chmod(0o700)
    machine.jarvis("setup", "--yes", "--tmux-shim")
    machine.env["PATH"] = f"{machine.state.root / 'shims'}:{machine.env['PATH']}"
    report = machine.home / "report"

    def call(*argv, hide_tmux=True, cwd=None):
        report.unlink(missing_ok=True)
        Terminal(machine, *argv, hide_tmux=hide_tmux, cwd=cwd)
        until(report.exists, "the program to start")
        return json.loads(report.read_text())

    return call


def test_a_session_gets_its_own_arguments_folder_and_environment(machine, launch):
    _, first, _ = launch("env", "ACCOUNT=first", "ONLY_FIRST=1", "claude")
    line = """ACCOUNT=second claude 'fix it;' --model ';' '' '#{pid} $HOME "x"' 'a\\;' #"""
    arguments, second, folder = launch("sh", "-c", line, cwd=machine.home)

    assert first["TMUX"].startswith(f"{machine.state.tmux_socket},")
    assert second["TMUX"].split(",")[:2] == first["TMUX"].split(",")[:2]
    assert arguments == ["fix it;", "--model", ";", "", '#{pid} $HOME "x"', "a\\;"]
    assert (second["ACCOUNT"], second.get("ONLY_FIRST"), folder) == ("second", None, str(machine.home))


def test_other_calls_pass_straight_through(machine, launch):
    for line in ("claude --model x -p hi", "claude update", "echo hi | claude", "claude | cat"):
        assert "TMUX" not in launch("sh", "-c", line)[1]
    launch("claude", hide_tmux=False)
    assert not machine.state.tmux_socket.exists()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_real_agent_starts_in_tmux_from_a_new_shell(machine, claude, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    machine.env |= {"SHELL": program, "skip_global_compinit": "1"}  # Ubuntu's zshrc may stop to ask a question
    machine.jarvis("setup", "--yes", "--tmux-shim")

    login = ["-l"] if sys.platform == "darwin" else []
    Terminal(machine, program, *login, "-ic", "claude", hide_tmux=True).shows("for shortcuts", timeout=90)

    assert machine.run("tmux", "-S", machine.state.tmux_socket, "list-panes", "-a").stdout.count("\n") == 1


def test_it_is_off_by_default_and_harmless_once_deleted(machine, claude):
    start_up = machine.home / (".bash_profile" if sys.platform == "darwin" else ".bashrc")
    start_up.write_text("alias x=y")
    machine.jarvis("setup", "--yes")
    assert start_up.read_text() == "alias x=y"
    machine.jarvis("setup", "--yes", "--tmux-shim")
    machine.jarvis("setup", "--yes", "--no-tmux-shim")
    assert start_up.read_text() == "alias x=y"
    machine.jarvis("setup", "--yes", "--tmux-shim")

    done = machine.run("bash", "-c", f". {start_up}; claude --version; rm -r {machine.state.root}; claude --version")

    assert done.stdout.count("Claude Code") == 2
    machine.jarvis("teardown", "--yes")
    assert start_up.read_text().strip() == "alias x=y"


def test_another_wrapper_of_the_same_name_does_not_loop(machine, claude):
    machine.jarvis("setup", "--yes", "--tmux-shim")
    shims, other = machine.state.root / "shims", machine.home / "other"
    shutil.copytree(shims, other)
    done = machine.run(
        "sh", "-c", "claude --version", env={"PATH": f"{shims}:{other}:{machine.env['PATH']}"}, timeout=10
    )
    assert "Claude Code" in done.stdout
