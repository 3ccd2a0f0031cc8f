"""A typed collection of the journal's records of one kind."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from typing import Any, TypeVar

from jarvis.core.journal import Journal

T = TypeVar("T")


class Records(Mapping[str, T]):
    """The records of one kind, held in memory and read like a dictionary.

    Changes are saved at the journal's next commit, together with the events that they raise. The stored records are
    sorted by `order` when they are loaded, and new ones follow in the order in which they are first put.
    """

    def __init__(self, journal: Journal, kind: str, shape: type[T], order: Callable[[T], Any] | None = None) -> None:
        self._journal = journal
        self._kind = kind
        self._records = journal.load(kind, shape)
        if order:
            self._records = dict(sorted(self._records.items(), key=lambda item: order(item[1])))

    def __getitem__(self, key: str) -> T:
        return self._records[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def values(self) -> ValuesView[T]:
        return self._records.values()

    def items(self) -> ItemsView[str, T]:
        return self._records.items()

    def put(self, key: str, record: T) -> None:
        """Add or replace a record. A record that was changed in place must be put again."""
        self._records[key] = record
        self._journal.put(self._kind, key, record)

    def delete(self, key: str) -> T | None:
        """Delete a record and return it, or return None if there is none."""
        if key not in self._records:
            return None
        self._journal.put(self._kind, key, None)
        return self._records.pop(key)

    def clear(self) -> None:
        """Delete every record."""
        for key in list(self._records):
            self.delete(key)

    def trim(self, limit: int, where: Callable[[T], object] | None = None) -> list[T]:
        """Delete all but the newest `limit` records, and return those that were deleted.

        With `where`, only the records that it accepts are counted and deleted, such as those that have finished.
        """
        if len(self._records) <= limit:
            return []
        keys = [key for key, record in self._records.items() if where is None or where(record)]
        surplus = keys[: max(0, len(keys) - limit)]
        deleted = [self._records[key] for key in surplus]
        for key in surplus:
            self.delete(key)
        return deleted
