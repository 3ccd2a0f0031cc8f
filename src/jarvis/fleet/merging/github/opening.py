"""Pushing a ticket's change and opening its pull request."""

from jarvis.core.redact import redact
from jarvis.fleet.merging.github.calls import PullBlockedError, api, pages
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import contains, git, upload_large_files

_TITLE_CHARACTERS = 256


def issue_of(ticket: Ticket) -> str | None:
    """Return the number of the issue that the ticket came from."""
    if ticket.source and ticket.source.startswith("github:"):
        return ticket.source.removeprefix("github:")
    return None


def expected_head(ticket: Ticket) -> str:
    """Return the commit that the pull request must be at. An earlier release pushed the ticket's own commit."""
    return ticket.pushed or ticket.commit or ""


def fetch_target(ticket: Ticket) -> None:
    refspec = f"+refs/heads/{ticket.target}:{ticket.base_ref}"
    git(ticket.repository, "fetch", "--quiet", "--", ticket.rules.remote, refspec)


def open_pull(ticket: Ticket, head: str) -> tuple[int, str]:
    """Push `head` to the ticket's branch, and return the number and address of its pull request.

    One that is open already is used again, so this is safe to repeat after a crash, even with another head.
    """
    _push(ticket, head)
    subject, details = message_of(ticket, head)
    judged = redact(f"Judged by {ticket.go and ticket.go.judge} at {ticket.commit}.")
    paragraphs = [redact(details), judged]
    issue = issue_of(ticket)
    if issue:
        paragraphs.append(f"Closes #{issue}")
    title = redact(subject)[:_TITLE_CHARACTERS]
    body = "\n\n".join(paragraphs).strip()

    owner = api(ticket, "")["owner"]["login"]
    pulls = pages(ticket, "pulls", state="open", base=ticket.target, head=f"{owner}:{ticket.branch}")
    if not pulls:
        pull = api(ticket, "pulls", "POST", title=title, body=body, head=ticket.branch, base=ticket.target)
    elif judged in (pulls[0]["body"] or ""):  # it is the same change, so what a person has edited stays
        pull = pulls[0]
    else:
        pull = api(ticket, f"pulls/{pulls[0]['number']}", "PATCH", title=title, body=body)
    return pull["number"], pull["html_url"]


def message_of(ticket: Ticket, commit: str) -> tuple[str, str]:
    """Return a commit's subject and body."""
    message = git(ticket.repository, "log", "-1", "--no-show-signature", "--format=%s%n%b", commit, "--")
    subject, _, body = message.partition("\n")
    return subject, body.strip()


def remote_head(ticket: Ticket) -> str | None:
    """Return the commit that the ticket's branch is at on the remote."""
    branch = f"refs/heads/{ticket.branch}"
    for line in git(ticket.repository, "ls-remote", "--", ticket.rules.remote, branch).splitlines():
        commit, name = line.split("\t")
        if name == branch:
            return commit
    return None


def foreign_head_advice(ticket: Ticket, commit: str) -> str:
    return (
        f"Someone else pushed {commit[:12]} to {ticket.branch}, and it was not judged. "
        "Take that commit off the branch, or merge the pull request yourself."
    )


def forget_pushes(ticket: Ticket) -> None:
    """Drop the notes of what was pushed, once the stored ticket knows its head."""
    for ref in git(ticket.repository, "for-each-ref", "--format=%(refname)", _notes(ticket)).split():
        git(ticket.repository, "update-ref", "-d", ref)


def _push(ticket: Ticket, head: str) -> None:
    found = remote_head(ticket)
    if found and found != head and not _is_ours(ticket, found):
        raise PullBlockedError(foreign_head_advice(ticket, found))
    # Noted first: after a crash, the stored ticket would not know that this head is Jarvis's own.
    git(ticket.repository, "update-ref", f"{_notes(ticket)}/{head}", head)
    if found == head:
        return
    upload_large_files(ticket.repository, ticket.rules.remote, head)
    branch = f"refs/heads/{ticket.branch}"
    lease = f"--force-with-lease={branch}:{found or ''}"
    git(ticket.repository, "push", "--quiet", "--no-follow-tags", lease, "--", ticket.rules.remote, f"{head}:{branch}")


def _is_ours(ticket: Ticket, commit: str) -> bool:
    """Tell whether replacing the commit loses nothing: Jarvis pushed it, or it is part of the judged change."""
    if commit == ticket.pushed:
        return True
    if commit in git(ticket.repository, "for-each-ref", "--format=%(objectname)", _notes(ticket)).split():
        return True
    return ticket.commit is not None and contains(ticket.repository, ticket.commit, commit)


def _notes(ticket: Ticket) -> str:
    return f"refs/jarvis/pushed/{ticket.id}"
