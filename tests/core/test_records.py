"""A kind of journal record, as a collection."""

import contextlib

import pytest

from jarvis.core.journal import Journal
from jarvis.core.records import Records


@pytest.fixture
def journal(tmp_path):
    with contextlib.closing(Journal(tmp_path / "jarvis.db")) as journal:
        yield journal


def test_changes_are_stored_at_the_commit_and_loaded_in_order(journal):
    numbers = Records(journal, "number", int)
    for key, number in {"a": 3, "b": 1, "c": 2, "d": 0}.items():
        numbers.put(key, number)
    assert numbers.delete("c") == 2
    assert numbers.delete("c") is None
    assert not Records(journal, "number", int)

    journal.commit()
    assert list(Records(journal, "number", int, order=abs).items()) == [("d", 0), ("b", 1), ("a", 3)]

    numbers.clear()
    journal.commit()
    assert not Records(journal, "number", int)


def test_trimming_counts_and_deletes_only_what_it_may(journal):
    numbers = Records(journal, "number", int)
    for number in range(6):
        numbers.put(str(number), number)
    assert numbers.trim(4, where=lambda number: number % 2) == []
    assert numbers.trim(1, where=lambda number: number % 2) == [1, 3]
    assert numbers.trim(3) == [0]
    journal.commit()
    assert dict(Records(journal, "number", int)) == {"2": 2, "4": 4, "5": 5}
