"""A project is a repository, with its worktrees and its fleet runs."""

import contextlib
import shutil
import sqlite3

from jarvis.core.journal import Journal
from tests.rig.conversations import said
from tests.rig.transcripts import claude_row, write_claude

FIRST_FORMATS = {
    "usage.db": "DROP INDEX sources_to_place; ALTER TABLE sources DROP COLUMN repository; "
    "DROP INDEX files_not_counted_in_full; ALTER TABLE files DROP COLUMN gaps; DROP TABLE facts;",
    "search.db": "ALTER TABLE sessions DROP COLUMN repository; ALTER TABLE sessions DROP COLUMN checkout;",
}


def work_in(machine, name, cwd, output):
    rows = said("alpha", cwd=str(cwd)), claude_row(name, output=output, cwd=str(cwd), sessionId=name)
    write_claude(machine.home, name, *rows)


def add_worktree(machine, name):
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
    machine.run("git", *identity, "commit", "-q", "--allow-empty", "-m", "Start")
    machine.run("git", "worktree", "add", "-q", machine.home / name)
    return machine.home / name


def work_all_over(machine):
    """Return the folders of the project's sessions. Only the first two exist."""
    machine.state.claim()
    with contextlib.closing(Journal(machine.state.database)) as journal:
        journal.put("ticket", "ac2df860", {"repository": str(machine.project)})
    folders = [
        machine.project,
        add_worktree(machine, "feature"),
        machine.project / ".claude/worktrees/agent-a1",
        machine.state.root / "worktrees/ac2df860",
        machine.state.root / "reviews/ac2df860-2",
    ]
    for number, folder in enumerate(folders):
        work_in(machine, f"s{number}", folder, 1 << number)
    work_in(machine, "other", "/home/dev/api/src", 100)
    return folders


def found(machine, *arguments):
    return sorted(hit["session"] for hit in machine.json("search", "alpha", *arguments))


def test_worktrees_subagents_and_fleet_runs_count_for_their_repository(machine, outputs):
    folders = work_all_over(machine)
    assert outputs("--by", "project") == {"project": 31, "src": 100}
    assert outputs("--by", "project", "--project", str(folders[1])) == {"project": 31}
    assert found(machine, "--project", "feature") == ["s1"]
    for name in ("project", str(machine.project)):
        machine.jarvis("search-index", "exclude", name)
        assert found(machine) == ["other"]
        machine.jarvis("search-index", "include", name)
        assert len(found(machine)) == 6


def test_what_the_first_formats_stored_is_repaired(machine, outputs):
    folders = work_all_over(machine)
    outputs()
    found(machine)
    names = [(folder.name, str(folder)) for folder in folders] + [("api", "/home/dev/api/src")]
    for (store, script), table in zip(FIRST_FORMATS.items(), ("sources", "sessions"), strict=True):
        with contextlib.closing(sqlite3.connect(machine.state.root / store)) as database:
            database.executemany(f"UPDATE {table} SET project = ? WHERE cwd = ?", names)
            database.executescript(f"{script} PRAGMA user_version = 1;")
    (machine.state.root / "search-rules.json").write_text('{"excluded": ["project"], "erased": {}}')
    shutil.rmtree(machine.home / ".claude")
    assert outputs("--by", "project") == {"project": 31, "api": 100}
    assert found(machine) == ["other"]


def test_two_repositories_with_one_name_stay_apart(machine, usage, outputs):
    work = machine.repository("work/api")
    work_in(machine, "a", work, 1)
    work_in(machine, "deleted", machine.home / ".codex/worktrees/ab12/api", 4)
    assert outputs("--by", "project") == {"api": 5}
    work_in(machine, "b", machine.repository("oss/api"), 2)
    assert outputs("--by", "project") == {"api (work)": 1, "api (oss)": 2, "api (unknown)": 4}
    for name in ("api (work)", str(work)):
        assert outputs("--by", "project", "--project", name) == {"api (work)": 1}
    assert "sum of api (oss) and" in usage("--project", "api")["problems"][0]


def test_a_live_session_in_a_worktree_has_its_repositorys_name_and_answers_to_the_worktrees(machine):
    worktree = add_worktree(machine, "feature")
    machine.start_daemon()
    machine.hook("claude", "SessionStart", session_id="one", cwd=str(worktree))
    machine.session("one", project="project")
    assert machine.client.call("sessions.conversation", session="feature")["messages"] == []
