"""A project with agents, TODOs, builds and a week of runs."""

import time
from pathlib import Path

from jarvis.core.feature import Context
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.settings import SettingsFile
from jarvis.demo import fleet, shift, supervisor
from jarvis.demo.workspace import folder_of
from jarvis.harness.model import Message
from jarvis.harness.runner import Ending, Job, Outcome
from jarvis.runs import log
from jarvis.runs.builds.feature import Build
from jarvis.runs.builds.plan import Step
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run, RunKind
from jarvis.runs.order import Order
from jarvis.runs.project import set_trust

_FILES = {
    "agents/reviewer.md": """\
---
description: Reviews yesterday's commits before the day starts
tags: [review, daily]
tools: Read, Glob, Grep, Bash
schedule: 0 7 * * 1-5
budget: 2
parameters:
  focus: correctness
---
Review yesterday's commits for {{focus}}. Name the file and the line of each finding.
""",
    "agents/docs-keeper.md": """\
---
description: Keeps the manual true to the code
tags: [docs]
tools: Read, Glob, Grep, Edit
on_change: manual
watch: ledger/**/*.py
---
Compare the manual with the code, and mend whatever is out of date.
""",
    "agents/release-notes.md": """\
---
description: Drafts release notes from the merged work
tags: [docs]
tools: Read, Bash
parameters:
  since: the last tag
---
Draft release notes for everything since {{since}}.
""",
    "todos/backlog.md": """\
- [ ] [HIGH] Import bank statements
  - [x] Read CSV files
  - [ ] Read OFX files
  - [ ] Match transfers between accounts
- [ ] [MEDIUM] Warn before closing a month that does not balance
- [ ] Show the running balance
- [ ] [LOW] Drop the old report template
- [x] Keep amounts as whole cents
""",
}
_REVIEW = """\
Two things in yesterday's commits deserve a look.

| Where | Finding |
|---|---|
| `ledger/export.py:13` | Every row is held in memory before the first is written |
| `ledger/money.py:31` | Halves are rounded up, so a long statement drifts by cents |

The fix for the second is one line:

```python
cents = amount.quantize(CENT, rounding=ROUND_HALF_EVEN)
```

All 42 tests pass, but none covers either case."""
_PAST: tuple[tuple[RunKind, str, float, Outcome, str], ...] = (
    ("agent", "reviewer", 3, "success", _REVIEW),
    ("todo", "Keep amounts as whole cents", 5, "success", "Amounts are now integers from end to end."),
    ("prompt", "Why is the yearly report slow?", 9, "success", "It runs one query for each account and month."),
    ("agent", "docs-keeper", 22, "success", "The page on exports named a flag that is gone. It is mended."),
    ("agent", "reviewer", 27, "success", "Nothing to report."),
    ("todo", "Read OFX files", 31, "failed", "The check failed: 2 of 44 tests do not pass."),
    ("agent", "reviewer", 51, "budget", "It passed its budget of $2."),
    ("agent", "release-notes", 70, "success", "The draft is in NOTES.md."),
)


class DemoLauncher(Launcher):
    """Starts the runs that the demo opens with, which the daemon then adopts."""

    def keep_working(self, kind: RunKind, name: str, subject: str) -> str:
        project = str(folder_of(fleet.PROJECT))
        logs = self.context.home.root / "run-logs"
        variables = {supervisor.ENDLESS: "1"}
        job = Job(prompt=name, cwd=project, model="claude-sonnet-4-5")
        return self.start(
            Order(kind, name, subject, project, job, logs, f"{subject}.jsonl", "fleet", variables=variables)
        ).id


def write_work(home: Home) -> None:
    """Write the demo's project, runs, build and fleet. From here on, this process never starts a real agent."""
    Launcher.supervisor = supervisor.__name__
    project = folder_of(fleet.PROJECT)
    for name, text in _FILES.items():
        path = project / ".jarvis" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    set_trust(home, project.resolve(), True)
    journal = Journal(home.database)
    try:
        context = Context(home, journal, SettingsFile(home.settings, journal.report))
        for kind, name, hours_ago, outcome, text in _PAST:
            subject = ""
            if kind == "agent":
                subject = str(project.resolve() / ".jarvis" / "agents" / f"{name}.md")
            _record(context, kind, name, subject, hours_ago, Ending(outcome, text))
        _write_build(context)
        launcher = DemoLauncher(context, record_readings=lambda readings: None)
        fleet.write_fleet(context, lambda title, ticket: launcher.keep_working("worker", title, ticket))
        shift.write_shift(context)
        journal.commit()
    finally:
        journal.close()


def _record(context: Context, kind: RunKind, name: str, subject: str, hours_ago: float, ending: Ending) -> str:
    """Store a finished run with its log, and return its id."""
    began = time.time() - hours_ago * 3600
    run_id = f"{round(hours_ago * 2654435761) % 16**8:08x}"
    cost = round(0.12 + len(ending.text) / 900, 2)
    if ending.outcome == "budget":
        cost = 2.03
    prompt = name
    if name == "reviewer":
        prompt = "Review yesterday's commits for correctness."
    messages = supervisor.work_on(prompt)
    if ending.outcome == "success":
        messages.append(Message(role="assistant", text=ending.text))
    path = context.home.root / "run-logs" / f"{run_id}.jsonl"
    path.parent.mkdir(exist_ok=True)
    size = path.write_bytes(b"".join(map(log.line_of, messages)) + log.last_line(ending, cost))
    lane = "claude"
    model = "claude-sonnet-4-5"
    if kind == "todo":
        lane = "codex"
        model = "gpt-5-codex"
    run = Run(
        id=run_id,
        kind=kind,
        name=name,
        subject=subject,
        project=str(folder_of(fleet.PROJECT).resolve()),
        trigger="schedule" if name == "reviewer" else "hand",
        lane=lane,
        harness=lane,
        billing="subscription",
        model=model,
        started_at=began,
        log=str(path),
        log_size=size,
        status="finished",
        cost_usd=cost,
        ended_at=began + 40 + cost * 300,
        outcome=ending.outcome,
        result=ending.text,
    )
    context.journal.put("run", run.id, run)
    return run.id


def _write_build(context: Context) -> None:
    name = "b41d07c2"
    began = time.time() - 7 * 3600
    steps = []
    folder = Path(context.home.root, "builds", name)
    folder.mkdir(parents=True)
    (folder / "index.html").write_text(f"<title>Demo</title><p>{supervisor.SIMULATED}\n")
    for number, title in enumerate(("Plan", "Build", "Verify")):
        run = _record(context, "build", title, name, 7 - number / 40, Ending("success", "It is written."))
        steps.append(Step(title, [], status="done", run=run))
    tree = Step("landing-page", steps, status="done")
    answers = {"subject": "A ledger for small teams"}
    build = Build(name, "landing-page", answers, None, str(folder), "index.html", None, began, tree, began + 270, 0.42)
    context.journal.put("build", name, build)
