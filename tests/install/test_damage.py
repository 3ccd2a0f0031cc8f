"""A damaged file is named and kept, and an odd home still works."""

import contextlib
import threading

import pytest

from jarvis.client import Client
from jarvis.core.damage import damaged_copies
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.store import open_store
from jarvis.lifecycle.settle import STORES
from tests.rig import anthropic
from tests.rig.conversations import claude_session, said
from tests.rig.fleet import Fleet
from tests.rig.waiting import until


def truncate(path):
    path.write_bytes(path.read_bytes()[:5000])


def zero_pages(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + bytes(len(data) - 4096))


def empty(path):
    path.write_bytes(b"")


def zero_the_page_with(path, text):
    data = bytearray(path.read_bytes())
    start = data.index(text.encode()) // 4096 * 4096
    data[start : start + 4096] = bytes(4096)
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [truncate, zero_pages, empty])
def test_doctor_names_each_damaged_database_and_repair_keeps_and_rebuilds_it(machine, damage):
    machine.jarvis("setup", "--yes")
    for name, migrations in STORES.items():
        (machine.state.root / name).parent.mkdir(exist_ok=True)
        open_store(machine.state.root / name, migrations).close()
    assert "damaged" not in machine.jarvis("doctor", check=False).stdout
    paths = [machine.state.root / name for name in STORES]
    for path in paths:
        damage(path)
    before = [path.read_bytes() for path in paths]

    report = machine.jarvis("doctor", check=False)
    assert report.returncode
    assert [path for path in paths if f"{path} is damaged" not in report.stdout] == []
    assert [path.read_bytes() for path in paths] == before

    repaired = machine.jarvis("repair").stdout
    assert [path for path in paths if f"{path} was damaged" not in repaired] == []
    assert [kept.read_bytes() for path in paths for kept in damaged_copies(path)] == before
    report = machine.jarvis("doctor", check=False).stdout
    assert "is damaged" not in report
    assert report.count("was damaged") == len(paths)
    assert "No database" in machine.jarvis("repair").stdout


@pytest.mark.parametrize("damage", [truncate, zero_pages, empty])
def test_usage_and_search_come_back_from_the_transcripts_and_obey_the_same_rules(machine, damage):
    claude_session(machine.home, "kept", "alpha")
    claude_session(machine.home, "erased", "alpha")
    claude_session(machine.home, "excluded", said("alpha", cwd="/srv/private"))
    machine.jarvis("search-index", "erase", "--session", "erased", "--yes")
    machine.jarvis("search-index", "exclude", "/srv/private")
    usage = machine.json("usage")
    for name, command in {"usage.db": ("usage",), "search.db": ("search", "alpha")}.items():
        damage(machine.state.root / name)
        complaint = machine.jarvis(*command, check=False).stderr
        assert f"{name} was damaged" in complaint
        assert "Traceback" not in complaint
    assert machine.json("usage") == usage
    assert [hit["session"] for hit in machine.json("search", "alpha")] == ["kept"]

    machine.jarvis("search-index", "erase", "--all", "--yes")
    assert damaged_copies(machine.state.root / "search.db") == []


def test_text_that_only_the_index_has_survives_damage_elsewhere_in_it(machine):
    path = claude_session(machine.home, "one", *(f"line {number} " + "word " * 100 for number in range(200)))
    machine.jarvis("search", "line")
    path.unlink()
    machine.jarvis("search", "line")
    zero_the_page_with(machine.state.root / "search.db", "line 100 ")
    machine.jarvis("repair")
    found = machine.json("search", "word", "--every", "--limit", "1000")
    assert 190 <= len(found) < 200
    assert machine.json("search", '"line 0"')
    assert machine.json("search", '"line 199"')


def test_the_daemon_starts_on_the_readable_records_with_the_fleet_stopped(machine):
    machine.start_daemon()
    machine.stop_daemon()
    with contextlib.closing(Journal(machine.state.database)) as journal:
        for number in range(300):
            journal.put("sample", str(number), f"record {number} " + "x" * 200)
    zero_the_page_with(machine.state.database, "record 150 ")

    machine.start_daemon()
    (problem,) = machine.client.call("daemon.status")["problems"]
    assert f"{machine.state.database} was damaged" in problem["message"]
    assert machine.client.call("fleet.status")["stopped"]
    machine.jarvis("fleet", "start")
    machine.stop_daemon()
    with contextlib.closing(Journal(machine.state.database)) as journal:
        assert 280 <= len(journal.load("sample", str)) < 300
    machine.start_daemon()
    assert not machine.client.call("fleet.status")["stopped"]


def test_an_erasure_outlives_the_daemons_database(machine):
    path = claude_session(machine.home, "one", "secret", {"type": "ai-title", "aiTitle": "secret"})
    machine.jarvis("search-index", "erase", "--session", "one", "--yes")
    empty(machine.state.database)
    machine.start_daemon()
    machine.hook("claude", "UserPromptSubmit", session_id="one", prompt="bravo", transcript_path=str(path))
    until(lambda: machine.session("one")["transcript_size"])
    assert machine.session("one")["title"] == "bravo"


@pytest.mark.parametrize("name", ["settings.json", "search-rules.json", "erasures.json"])
def test_an_emptied_file_of_limits_or_rules_is_not_taken_for_none(machine, name):
    claude_session(machine.home, "one", "secret")
    machine.start_daemon()
    machine.jarvis("settings", "budgets.day", "5")
    machine.jarvis("search-index", "erase", "--all", "--yes")
    machine.stop_daemon()
    empty(machine.state.root / name)
    command = ("search", "secret") if name == "search-rules.json" else ("daemon",)
    assert f"{name} is empty" in machine.refused(*command, timeout=20)


def test_a_daemon_whose_socket_was_deleted_can_be_stopped(running):
    running.state.socket.unlink()
    running.jarvis("stop")
    assert running.daemon.wait(20) == 0


@pytest.mark.system
def test_a_ticket_outlives_a_damaged_job_store_in_a_home_with_odd_characters(machine):
    machine.state = Home(machine.home / "a%20b c")
    machine.client = Client(machine.state)
    machine.env["JARVIS_HOME"] = str(machine.state.root)
    fleet = Fleet(machine, fleet={"rounds": 1})
    machine.on_close.callback((never := threading.Event()).set)
    fleet.claude.model.script("WORK", anthropic.shell("touch first"), anthropic.say("Never.", never))
    machine.start_daemon()
    name = fleet.add("WORK")
    until(lambda: len(fleet.claude.model.requests) == 2, timeout=90)
    machine.stop_daemon()

    private = machine.state.root / "private"
    (private / "fleet.db-wal").unlink(missing_ok=True)
    truncate(private / "fleet.db")
    fleet.worker("WORK", "touch second")
    machine.start_daemon()
    fleet.ticket(name, state="merged", files=["first", "second"])
    assert len(list(private.glob("damaged-*-fleet.db"))) == 1
    assert "fleet.db was damaged" in machine.jarvis("doctor", check=False).stdout
