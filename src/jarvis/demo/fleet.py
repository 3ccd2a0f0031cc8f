"""A fleet in the middle of a goal, on a real repository."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from msgspec import json
from msgspec.structs import replace

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.demo.workspace import folder_of
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Checked, Chief, Go, Need, Rules, Ticket, Verdict
from jarvis.fleet.tickets.survey import RULES_FILE
from jarvis.fleet.tickets.timeline import TimelineStep

PROJECT = "ledger"

_CHIEF = "c41ef7a0"
_CHECK = "sh test.sh"
_RULES = Rules(setup="true", check=_CHECK)  # the demo installs nothing
_BEFORE = {
    "ledger/money.py": "def to_cents(amount):\n    return int(amount.quantize(CENT, rounding=ROUND_HALF_UP) * 100)\n",
    "tests/test_money.py": 'def test_halves():\n    assert to_cents(Decimal("0.125")) == 13\n',
}
_AFTER = {name: text.replace("HALF_UP", "HALF_EVEN").replace("13", "12") for name, text in _BEFORE.items()}
_HANDOVER = """\
Currencies are stored with each entry, and that has merged. Rates and the export are being worked on.

- The report waits for the rates.
- The rounding change alters a test, so it is the user's to approve."""


def write_fleet(context: Context, start_worker: Callable[[str, str], str]) -> None:
    """Store a chief and its tickets. `start_worker` takes a title and a ticket's id, and returns a run's id."""
    board = Board(context.journal)
    now = time.time()
    root = str(folder_of(PROJECT).resolve())
    base, commit = _commits()

    def add(name: str, title: str, minutes: float, **fields: Any) -> Ticket:
        ticket = Ticket(
            id=name,
            title=title,
            text=f"{title}. Add tests for it, and keep the public functions as they are.",
            repository=root,
            target="main",
            branch=f"jarvis/{name}",
            worktree=str(context.home.root / "worktrees" / name),
            lane="claude",
            budget_usd=10,
            created_at=now - 7200 + len(board.tickets),
            since=now - minutes * 60,
            rules=_RULES,
            trusted=True,
            chief=_CHIEF,
            jobs=1 if "state" in fields else 0,
        )
        if fields.get("state") == "working":
            fields["run"] = start_worker(title, name)
        return board.save(replace(ticket, **fields))

    passed = Checked(base, True, _CHECK, "42 passed in 1.31s")
    merged = {"commit": base, "merged_as": base, "go": Go(root, "5a1c90e3", base, "claude-sonnet-4-5", "")}
    add("5a1c90e3", "Store a currency with each entry", 48, state="merged", cost_usd=1.12, checked=passed, **merged)
    first = ("5a1c90e3",)
    rates = add(
        "8d24b6f1", "Fetch and cache daily exchange rates", 6, state="working", cost_usd=0.64, round=2, after=first
    )
    add("e07f3a52", "Show totals in the home currency", 52, after=(rates.id,))
    why = "The change is right, but it alters what an existing test expects."
    flag = "It changes an assertion in tests/test_money.py."
    add(
        "2b9e41d7",
        "Round halves to even",
        4,
        state="waiting",
        cost_usd=0.48,
        commit=commit,
        base=base,
        files=tuple(_AFTER),
        summary="`to_cents` now rounds halves to even, so long statements no longer drift.",
        message="Round halves to even\n\nRounding them up made long statements drift.",
        verified=commit,
        checked=replace(passed, commit=commit, change=commit),
        verdict=Verdict(commit, "claude-sonnet-4-5", "needs_a_person", flags=(flag,)),
        need=Need("verdict", f"{commit} 0", why, now),
    )
    steps = (
        TimelineStep(
            at=now - 900, attempt=1, kind="work", by="claude", text="It rounds halves to even.", cost_usd=0.39
        ),
        TimelineStep(at=now - 420, attempt=1, kind="check", passed=True, by=_CHECK),
        TimelineStep(at=now - 240, attempt=1, kind="verdict", by="claude-sonnet-4-5", text=why, cost_usd=0.09),
    )
    context.journal.put("ticket timeline", "2b9e41d7", steps)
    question = "Should the export keep each entry's own currency, or convert all of them?"
    asking = add(
        "71c5d8ab",
        "Export statements with currencies",
        2,
        state="waiting",
        cost_usd=0.31,
        after=first,
        need=Need("question", "q", question, now),
    )
    failure = Checked(base, False, _CHECK, "FAILED tests/test_migrate.py::test_old_files - KeyError: 'currency'")
    reason = "After 3 attempts: the check still fails on files from before 2019."
    add(
        "c3386e04",
        "Migrate old ledger files",
        19,
        state="parked",
        cost_usd=2.87,
        round=3,
        reason=reason,
        checked=failure,
    )

    goal = "Support more than one currency"
    board.post("user", _CHIEF, "Keep old ledger files readable.")
    board.post(_CHIEF, rates.id, "Cache the rates on disk, as the tests have no network.")
    board.post(asking.id, "user", f"Question: {question}")
    last = board.post(_CHIEF, "user", _HANDOVER)
    chief = Chief(
        id=_CHIEF,
        goal=goal,
        repository=root,
        lane="claude",
        budget_usd=50,
        created_at=now - 7300,
        target="main",
        handover=_HANDOVER,
        turns=4,
        read_to=last.number,
        shown_to=last.number,
        cost_usd=0.93,
    )
    context.journal.put("chief", _CHIEF, chief)


def _commits() -> tuple[str, str]:
    """Make the target's commit, and that of the ticket that waits for a verdict. Without git, its diff is empty."""
    folder = folder_of(PROJECT)

    def git(*arguments: str) -> str:
        return run("git", "-c", "user.name=Demo", "-c", "user.email=demo@localhost", *arguments, cwd=folder).strip()

    def commit(files: dict[str, str]) -> str:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        git("add", *files)
        git("commit", "-m", "Work")
        return git("rev-parse", "HEAD")

    with contextlib.suppress(JarvisError):
        git("init", "-b", "main")
        rules = json.encode(_RULES).decode()
        base = commit(_BEFORE | {"test.sh": "echo 'The demo has no tests to run.'\n", RULES_FILE: rules})
        git("switch", "-c", "jarvis/2b9e41d7")
        work = commit(_AFTER)
        git("switch", "main")
        return base, work
    return "0" * 40, "1" * 40
