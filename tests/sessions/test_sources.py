"""How many notices the inbox keeps."""

import contextlib
from collections import Counter

from msgspec.structs import replace

from jarvis.core.journal import Journal
from jarvis.sessions.sources import Source, notice
from jarvis.sessions.state import Open, item_of


def test_no_number_of_notices_pushes_out_a_ticket_that_waits(tmp_path):
    with contextlib.closing(Journal(tmp_path / "jarvis.db")) as journal:
        source = Source(journal, "notice")
        for number in range(150):
            for failed, ticket in ((True, "waits"), (True, None), (False, "merged")):
                request = notice(f"{number} {ticket}", "News", failed=failed)
                item = item_of(Open(request, number), "session", "fleet", "shop", None)
                source.post((request, replace(item, ticket=ticket)))
        assert Counter(item.ticket for _, item in source.entries()) == {"waits": 150, None: 100, "merged": 100}
