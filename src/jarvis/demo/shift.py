"""Last night's shift, with a timer and the lessons that it left."""

import time
from collections.abc import Mapping, Sequence

from jarvis.core.feature import Context
from jarvis.core.settings.runs import Billing
from jarvis.demo.fleet import PROJECT
from jarvis.demo.workspace import folder_of
from jarvis.fleet.admission.shift import Shift, ShiftTerms
from jarvis.fleet.lessons.model import Evidence, Lesson
from jarvis.fleet.shifts import preflight_checks
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.timers import Timer

_HOUR = 3600


class _SimulatedLogin:
    def __init__(self, harness: str) -> None:
        pass

    def billing(self, command: Sequence[str], variables: Mapping[str, str]) -> Billing:
        return "subscription"


def write_shift(context: Context) -> None:
    """Store the shift. From here on, no preflight in this process asks a real agent about its login."""
    vars(preflight_checks)["login_of"] = _SimulatedLogin
    journal = context.journal
    now = time.time()
    root = str(folder_of(PROJECT).resolve())
    shift = Shift(
        id="7e3b90c4",
        terms=ShiftTerms(20, 20, now - 60, 40, 8),
        started_at=now - 8 * _HOUR,
        state="over",
        cost_usd=6.35,
        runs=17,
        reason="The stop time has come.",
        ended_at=now - 60,
    )
    for name in ("latest", "worked"):
        journal.put("shift", name, shift)

    note = "The rates are cached. Next, show each total in the home currency."
    timer = Timer(id="3f6a1d28", at=now + 5 * _HOUR, title="handover.md", text=note, cwd=root, lane="claude")
    journal.put("timer", timer.id, timer)

    journal.commit()
    ruled = next(ticket for ticket in journal.load("ticket", Ticket).values() if ticket.verdict)
    evidence = Evidence(ruled.id, ruled.base or "", ruled.commit or "", "claude-sonnet-4-5")
    for name, text, state in (
        ("a81c55e0", "Ledger files from before 2019 have no currency field. Read it with a default.", "adopted"),
        ("d4027b9f", "A change to rounding alters stored totals, so it needs a migration too.", "proposed"),
    ):
        known = {"repository": root, "lane": "claude", "evidence": evidence, "drafted_at": now - _HOUR}
        journal.put("lesson", name, Lesson(id=name, text=text, state=state, **known))  # type: ignore[arg-type]
