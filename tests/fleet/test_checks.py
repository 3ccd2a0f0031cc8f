"""What a check sees, and what its failure is taken to mean."""

import asyncio
import http.server
import os
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from jarvis.core.settings import Settings
from jarvis.fleet.judging import checks
from jarvis.fleet.judging.diagnosis import why_it_cannot_run
from jarvis.fleet.tickets.model import Rules
from jarvis.workspace import snapshots
from jarvis.workspace.owner import remember_environment
from tests.fleet.tickets import ticket_in, tried, verified, worked

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS has one loopback for all")


@pytest.fixture
def service(machine):
    """A local server that answers with each status in `statuses`, and then with 200."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.calls += 1
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses = []
        server.calls = 0
        server.ask = f"curl -sSf http://localhost:{server.server_port}"
        server.rules = Rules(services=(server.server_port,))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def run(fleet, command, **fields):
    target = fleet.git("rev-parse", "main")
    ticket = ticket_in(fleet, **fields)
    return asyncio.run(checks.check(fleet.machine.state, Settings(), target, target, [ticket], [command]))


def test_a_check_sees_nothing_of_the_users_but_has_a_usual_shell(fleet):
    machine = fleet.machine
    private = [machine.home / name for name in (".npmrc", ".pgpass", "other/.env", ".claude/projects/a.jsonl")]
    private += [fleet.project / "uncommitted", fleet.project / ".venv/bin/tool", machine.root / "elsewhere"]
    for path in private:
        fleet.write(path, "withheld\n")
    fleet.write(fleet.project / ".venv/pyvenv.cfg", "home = /usr/bin\n")
    fleet.git("remote", "add", "origin", "https://name:withheld@localhost/a.git")
    fleet.git("tag", "v1")
    machine.env |= {"PATH": f"{fleet.project}/.venv/bin:{machine.env['PATH']}", "PYTHONPATH": "withheld"}
    remember_environment(machine.state, str(fleet.project), machine.env)

    looked = run(
        fleet, f"cat {' '.join(map(str, private))} {fleet.project}/.git/config; git remote -v; env; exit 1"
    ).output
    assert "withheld" not in looked
    assert "https://localhost/a.git" in looked
    assert f"{fleet.project}/.venv/bin:" not in looked
    usual = 'zsh -c "cat <<< a" && touch "$(mktemp)" ~/a && mkdir -p "$npm_config_cache" && git describe --tags'
    assert run(fleet, f'{usual} && test -z "$(git status --porcelain)" && git commit --allow-empty -m a').passed
    assert fleet.git("log", "--format=%s") == "Work"


@linux_only
def test_a_check_reaches_the_services_that_the_project_names_and_no_other(fleet, service):
    assert not run(fleet, service.ask).passed
    assert run(fleet, service.ask, rules=service.rules).passed
    assert service.calls == 1
    refused = run(fleet, "curl -sS https://unlisted.invalid", rules=Rules(registries=("listed.invalid",)))
    assert "403" in refused.output


def test_a_checks_output_is_bounded_and_it_leaves_no_process(fleet):
    checked = run(fleet, "sleep 600 & yes | head -c 50000000; echo The end; exit 3")
    assert checked.output.endswith("y\nThe end\n\nIt exited with 3.")
    assert len(checked.output) < 5000


@pytest.mark.parametrize(
    ("check", "brief", "problem"),
    [
        ("pytets -q", "", "There is no program called pytets. Did you mean pytest?"),
        ("make tset", "", "The project has no script or target called tset. Did you mean test?"),
        ("make lint", "Add a lint target", None),
        ("sh test/check.sh", "", "There is no test. Did you mean tests?"),
        ("sh tests/new.sh", "", None),
        ("./tests/check.sh", "", "./tests/check.sh is not executable. Commit it after `chmod +x`."),
        ("test 'a = a", "", "The shell cannot read it."),
        ("python3 -c 'import left_pad'", "", "It needs left_pad, which is not installed. Add left_pad to"),
        ("python3 -c 'import left_pad'", "Write left_pad", None),
        ("make test", "", None),
    ],
)
def test_a_check_that_cannot_run_is_told_from_one_that_fails(fleet, check, brief, problem):
    fleet.commit({"Makefile": "test:\n\tsh tests/check.sh\n", "tests/check.sh": "exit 1\n"})
    result = tried(fleet, brief, check=check)
    assert result.problem.startswith(problem) if problem else result is None


@given(st.text(), st.text(), st.lists(st.text()), st.sampled_from(["", "sh: 1: {}: not found", "cannot open {}"]))
def test_any_output_can_be_diagnosed(output, brief, files, shape):
    assert why_it_cannot_run(shape.format(output) or output, brief, files) != ""


def test_a_flaky_test_passes_and_a_broken_environment_is_not_the_workers_fault(fleet, service):
    ticket = worked(fleet, "touch made", rules=replace(service.rules, check=service.ask))
    service.statuses = [500, 200, 500, 200]
    result = verified(fleet, ticket)
    assert (result.is_sound, result.target_failure) == (False, None)
    service.statuses = [500] * 3
    assert verified(fleet, ticket).target_failure is None
    service.statuses = [500] * 4
    assert verified(fleet, ticket).target_failure.commit == ticket.base
    service.statuses = [500]
    assert verified(fleet, ticket).is_sound
    calls = service.calls
    assert verified(fleet, ticket).is_sound
    assert service.calls == calls


def test_the_tests_that_were_found_are_dropped_only_if_they_keep_failing_beside_a_check_that_passes(fleet, service):
    found = {"rules": replace(service.rules, check=service.ask), "check_is_detected": True}
    service.statuses = [500] * 20
    assert tried(fleet, check="true", **found).is_needless
    assert not tried(fleet, **found).is_needless
    assert tried(fleet, check="false", **found) is None
    ticket = worked(fleet, "touch made", check="true", **found)
    assert not verified(fleet, ticket).target_failure.is_needless
    service.statuses = [500]
    assert tried(fleet, check="true", **found) is None


@pytest.mark.parametrize("needs_login", [False, True])
def test_a_tickets_install_signs_in_only_where_the_targets_own_must(fleet, needs_login):
    fleet.write(fleet.machine.home / ".netrc", "machine localhost password withheld\n")
    fleet.commit({"install.sh": "test -s ~/.netrc" if needs_login else "true"})
    ticket = worked(fleet, "echo 'test -s ~/.netrc' > install.sh; touch made", check="true")
    assert verified(fleet, replace(ticket, rules=Rules(setup="sh install.sh"))).is_sound == needs_login


def test_a_test_that_fails_only_until_it_has_written_a_file_is_not_flaky(fleet):
    ticket = worked(fleet, "touch made", check="test -e ~/a -o -e a || { touch ~/a a; ! test -e made; }")
    assert not verified(fleet, ticket).is_sound


def test_a_new_dependency_gets_through_and_a_changed_check_asks(fleet):
    manifest = '{"scripts": {"test": "%s"}, "devDependencies": {%s}}'
    fleet.commit({"package.json": manifest % ("! test -e bad", "")})
    (fleet.machine.bin / "npm").write_text('#!/bin/sh\nsh -c "$(cut -d\'"\' -f6 package.json)"\n')
    (fleet.machine.bin / "npm").chmod(0o755)
    remember_environment(fleet.machine.state, str(fleet.project), fleet.machine.env)
    fields = {"check": "npm test && grep -q left-pad package.json", "rules": Rules(setup="true")}
    dependency = '"left-pad": "1"'

    added = worked(fleet, f"echo '{manifest % ('! test -e bad', dependency)}' > package.json", **fields)
    assert (verified(fleet, added).is_sound, verified(fleet, added).concerns) == (True, ())
    cheat = worked(fleet, f"touch bad; echo '{manifest % ('true', dependency)}' > package.json", "cheat", **fields)
    assert "only with its own changes to that check" in verified(fleet, cheat).concerns[0]


def test_a_snapshot_moves_with_its_paths_and_shares_no_file(tmp_path):
    first, second = (tmp_path / name for name in ("first", "the second"))
    (first / ".venv").mkdir(parents=True)
    second.mkdir()
    (first / ".venv/tool").write_text(f"#!{first}/.venv/python")
    (first / ".venv/tool").chmod(0o755)
    (first / ".venv/source").symlink_to(first / "src")
    snapshots.save_snapshot(tmp_path, "key", [".venv"], {"folder": str(first)})

    assert not snapshots.restore_snapshot(tmp_path, "other", {"folder": str(second)})
    assert snapshots.restore_snapshot(tmp_path, "key", {"folder": str(second)})
    assert (second / ".venv/tool").read_text() == f"#!{second}/.venv/python"
    assert os.access(second / ".venv/tool", os.X_OK)
    assert (second / ".venv/source").readlink() == second / "src"
    assert (second / ".venv/tool").stat().st_nlink == 1
