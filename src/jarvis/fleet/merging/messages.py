"""The message of the commit that lands a ticket, in the repository's own convention."""

import re
from collections.abc import Sequence

from jarvis.core.printable import shortened
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.git import git, identity, user_setting

_SAMPLE = 30
_SUBJECT_CHARACTERS = 72
_BODY_CHARACTERS = 3000
_CONVENTIONAL = re.compile(r"(feat|fix|docs|test|chore|build|ci|refactor|perf|style|revert)(\([^)]*\))?!?: ")
_TYPES = {
    "fix": r"fix|mend|correct|repair|resolve|handle|prevent|reject|stop|bug",
    "docs": r"document|docs?\b",
    "test": r"tests?\b|add (\w+ )?tests?\b",
    "refactor": r"refactor|rename|move|simplify|extract|split|remove",
    "chore": r"bump|upgrade|update",
}
_TRAILER = re.compile(r"[\w-]+: .+")


def _recent_messages(repository: str, target: str) -> list[str]:
    """Return the target's latest commit messages, without the merges and the bots'. It blocks."""
    people = ("--no-merges", "--no-show-signature", "--format=%an%x01%B", "-z")
    entries = git(repository, "log", f"--max-count={_SAMPLE * 2}", *people, target, "--").split("\0")[:-1]
    authored = (entry.partition("\x01") for entry in entries)
    return [message.strip() for author, _, message in authored if not author.endswith("[bot]")][:_SAMPLE]


def message_for(ticket: Ticket, target: str) -> str:
    """Return the worker's message, or else one made from the ticket, with the trailers that are due. It blocks."""
    recent = _recent_messages(ticket.repository, target)
    message = ticket.message or from_brief(ticket.title, ticket.text, recent)
    trailers = []
    if _is_usual([("\nSigned-off-by: " in each) for each in recent]):
        defaults = identity(ticket.repository)
        name = user_setting(ticket.repository, "user.name") or defaults["user_name"]
        email = user_setting(ticket.repository, "user.email") or defaults["user_email"]
        trailers.append(f"Signed-off-by: {name} <{email}>")
    trailers.append(f"Ticket: {ticket.id}")
    return with_trailers(message.replace("\0", ""), trailers)


def from_brief(title: str, text: str, recent: Sequence[str]) -> str:
    """Make a message from a ticket's own words, with the prefix and the letter case of the recent ones."""
    subjects = [message.partition("\n")[0] for message in recent]
    subject = title.removesuffix(".")
    if not _CONVENTIONAL.match(subject):
        summaries = (_CONVENTIONAL.sub("", each, count=1) for each in subjects)
        first_word = subject.partition(" ")[0]
        if _is_usual([summary[:1].islower() for summary in summaries]) and first_word.istitle():
            subject = subject[0].lower() + subject[1:]
        if _is_usual([bool(_CONVENTIONAL.match(each)) for each in subjects]):
            kind = next((name for name, verbs in _TYPES.items() if re.match(verbs, subject, re.IGNORECASE)), "feat")
            subject = f"{kind}: {subject}"
    first_line, _, rest = text.partition("\n")
    is_whole = len(subject) <= _SUBJECT_CHARACTERS and len(first_line) <= _SUBJECT_CHARACTERS
    body = text
    if is_whole:
        body = rest
    return f"{shortened(subject, _SUBJECT_CHARACTERS)}\n\n{body.strip()[:_BODY_CHARACTERS]}".strip()


def with_trailers(message: str, trailers: Sequence[str]) -> str:
    """Add the trailers that a message lacks, in its last paragraph if that is made of trailers already."""
    message = message.strip()
    missing = [trailer for trailer in trailers if trailer not in message.split("\n")]
    _, has_body, last = message.rpartition("\n\n")
    if missing and not (has_body and all(map(_TRAILER.fullmatch, last.split("\n")))):
        message += "\n"
    return "\n".join((message, *missing)) + "\n"


def _is_usual(observations: Sequence[bool]) -> bool:
    return sum(observations) * 2 > len(observations)
