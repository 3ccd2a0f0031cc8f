"""What a worker is told about the checks that failed on GitHub."""

import contextlib
import re

from jarvis.core.errors import JarvisError
from jarvis.core.redact import LONGEST_CHARACTERS, redact
from jarvis.fleet.merging.github.calls import api, api_text, status_of
from jarvis.fleet.merging.github.checks import Check, names_of
from jarvis.fleet.tickets.model import Ticket

_MOST_CHECKS = 3
_HEADING_CHARACTERS = 500
_LOG_CHARACTERS = 4800
"""For all the checks together. With the headings, it fits in a ticket's feedback."""
_TIMESTAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def failure_report(ticket: Ticket, failed: list[Check], where: str) -> str:
    """Name the failed checks, and give the end of what the first few printed, without secrets."""
    sections = [redact(f"These checks failed {where}: {names_of(failed)}.")[:_HEADING_CHARACTERS]]
    shown = failed[:_MOST_CHECKS]
    for check in shown:
        text = _CONTROL.sub("", _job_log(ticket, check) or _own_account(ticket, check))
        # Redacted before the last cut, which could otherwise take away what marks a secret as one.
        text = _last(redact(_last(text, LONGEST_CHARACTERS)), _LOG_CHARACTERS // len(shown))
        if text:
            sections.append(f"{redact(check.name)[:100]}:\n{text}")
    return "\n\n".join(sections)


def _job_log(ticket: Ticket, check: Check) -> str:
    """Return an Actions job's log up to its last error. What follows that is only clean-up."""
    if not check.has_log:
        return ""
    try:
        log = _TIMESTAMP.sub("", _download(ticket, f"actions/jobs/{check.id}/logs"))
    except JarvisError:  # it has expired, or the token may not read it
        return ""
    before, marker, after = log.rpartition("##[error]")
    if not marker:
        return log.partition("\nPost job cleanup.")[0]
    return before + marker + after.partition("\n")[0]


def _download(ticket: Ticket, path: str) -> str:
    """Return a log. A recent `gh` prints a coloured one only with an option that an older one does not know."""
    try:
        return api_text(ticket, path, "--allow-escape-sequences")
    except JarvisError as error:
        if status_of(error):
            raise
    return api_text(ticket, path)


def _own_account(ticket: Ticket, check: Check) -> str:
    """Return the check's output, and then its annotations, with the failures last."""
    lines = [check.output]
    if check.has_annotations:
        with contextlib.suppress(JarvisError):
            notes = api(ticket, f"check-runs/{check.id}/annotations?per_page=100")
            notes.sort(key=lambda note: note["annotation_level"] == "failure")
            lines += [f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes]
    return "\n".join(lines)


def _last(text: str, characters: int) -> str:
    """Return the end of the text, from the start of a line if there is one."""
    text = text.strip()
    if len(text) <= characters:
        return text
    end = text[-characters:]
    return end.partition("\n")[2] or end
