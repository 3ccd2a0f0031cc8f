"""What each kind of job returns. DBOS stores these, so a field keeps its name and a new one needs a default."""

from msgspec import Struct

from jarvis.fleet.tickets.model import Checked, NewTests, Verdict
from jarvis.runs.model import Run


class Attempted(Struct, frozen=True):
    """The work that is on a ticket's branch after an attempt, and the run that did it."""

    commit: str
    base: str
    files: tuple[str, ...]
    run: Run | None = None
    complaint: str | None = None
    """Why the commit is not worth judging."""
    obstacle: str | None = None
    """Why no worker could start, or why its work did not arrive."""
    handed_back: bool = False
    """The machine that had it stopped serving or lost touch, which is no fault of the ticket's."""
    baseline: Checked | None = None
    """How the target did on the ticket's checks. If it failed, no worker started."""
    left_out: tuple[str, ...] = ()


class Verified(Struct, frozen=True):
    """How a ticket did on its checks. `commit` is a newer one if a hook has rewritten its files."""

    commit: str
    files: tuple[str, ...]
    conflicts: tuple[str, ...] = ()
    checked: Checked | None = None
    target_failure: Checked | None = None
    """The target fails in the same way without the change."""
    is_sound: bool = False
    """Nothing is left for its worker to mend."""
    message: str = ""
    concerns: tuple[str, ...] = ()
    has_secret: bool = False
    new_tests: NewTests | None = None


class Reviewed(Struct, frozen=True):
    """A judge's verdict, and the run that gave it."""

    verdict: Verdict
    run: Run | None


class Tried(Struct, frozen=True):
    """Which tickets of a trial passed together. One that is named nowhere here is simply tried again."""

    passed: tuple[str, ...] = ()
    proof: Checked | None = None
    """The check that they passed."""
    culprit: str | None = None
    """The first ticket with which a check fails."""
    failure: Checked | None = None
    conflicts: dict[str, str] = {}
    commits: dict[str, str] = {}
    """The commit that would land each ticket."""


def failure_on_target(failed: Checked) -> str:
    """Say what went wrong on the target as it is, with no ticket's change."""
    if failed.stage == "set-up":
        headline = f"The set-up command `{failed.command}` failed."
    elif failed.stage == "hook":
        headline = f"Your {failed.command} cannot run."
    elif failed.problem:
        headline = f"The check `{failed.command}` cannot run."
    else:
        headline = f"The target fails `{failed.command}`, so only a fix can merge."
    if failed.problem:
        headline += f" {failed.problem}"
    return f"{headline}\n{failed.output}"
