"""What is kept of a damaged database."""

import sqlite3
from contextlib import closing

import pytest

from jarvis.assistant.memory import Memory
from jarvis.core.store import open_store, repair, transaction

_ROWS = 5000
_PAGE = 4096


@pytest.mark.parametrize("kind", ["", "WITHOUT ROWID"], ids=["with rowids", "without rowids"])
def test_one_zeroed_page_costs_only_the_rows_near_it(tmp_path, kind):
    path = tmp_path / "usage.db"
    migrations = [[f"CREATE TABLE costs (day TEXT, number INTEGER, note TEXT, PRIMARY KEY (number, day)) {kind}"]]
    with closing(open_store(path, migrations)) as database, transaction(database):
        rows = [("monday", number, f"note {number:05} " * 8) for number in range(_ROWS)]
        database.executemany("INSERT INTO costs VALUES (?, ?, ?)", rows)
    page = path.read_bytes().rindex(b"note 00500") // _PAGE
    with path.open("r+b") as file:
        file.seek(page * _PAGE)
        file.write(bytes(_PAGE))

    assert "was damaged" in repair(path, migrations)

    with closing(sqlite3.connect(path)) as database:
        (kept,) = database.execute("SELECT count(*) FROM costs").fetchone()
    assert _ROWS - 100 < kept < _ROWS


def test_forgetting_an_unknown_id_keeps_the_damaged_copy(machine):
    machine.state.claim()
    copy = machine.state.root / "private" / "damaged-20270103-014210-assistant.db"
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(b"what was remembered")
    with closing(Memory(machine.state)) as memory:
        assert memory.forget("mistyped", None, everything=False) == 0
        assert copy.exists()
        memory.forget(None, None, everything=True)
    assert not copy.exists()
