"""What fits a grant. A granted command is run as a list of words, never by a shell."""

import re
import shlex

from jarvis.core.errors import InvalidError
from jarvis.core.settings.fleet import Arm
from jarvis.fleet.tickets.model import Grant, Ticket

_CHAINING = re.compile(r"[;&|<>`$(){}\\]|[^ -~]")
_PLAIN = re.compile(r"\w[\w./:@=,+%~-]*")
_RUNNERS = (
    "sh",
    "bash",
    "zsh",
    "dash",
    "fish",
    "env",
    "sudo",
    "xargs",
    "eval",
    "exec",
    "command",
    "nohup",
    "time",
    "ssh",
)
_GIT_COMMANDS = {"git-push": ("push",), "git-url": ("ls-remote", "fetch")}
_GIT_FLAGS = ("--quiet", "-q", "--dry-run", "--heads", "--tags", "--no-tags")
_GH_COMMANDS = {
    "issue": ("list", "view", "create", "comment", "status"),
    "pr": ("list", "view", "create", "comment", "diff", "checks", "status"),
    "run": ("list", "view"),
    "release": ("list", "view"),
    "repo": ("view",),
    "search": ("code", "issues", "prs", "repos"),
}
_GH_READS_FILES = re.compile(
    r"--(body-file|template|recover|editor|web|jq)|-[a-zA-Z]*[FTewq]"
)  # jq reads the environment
_ADDRESS = re.compile(r"[\w.@+-]+:")


def words_of(command: str, arm: Arm, ticket: Ticket) -> list[str]:
    """Refuses what could be more than one command, or more than its arm stands for."""
    if found := _CHAINING.search(command):
        raise InvalidError(f"A grant is for one plain command, and this holds {found[0]!r}.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InvalidError(f"That command does not parse: {error}.") from error
    if not words or not re.fullmatch(r"[a-z][\w.+-]*", words[0]) or words[0] in _RUNNERS:
        raise InvalidError("A grant names one program by its bare name, and none that runs another.")
    if arm in _GIT_COMMANDS:
        _check_git(words, arm, ticket)
    elif arm == "gh" and (
        words[0] != "gh"
        or len(words) < 3
        or words[2] not in _GH_COMMANDS.get(words[1], ())
        or any(map(_GH_READS_FILES.match, words))
    ):
        raise InvalidError(
            "The gh arm reads, creates and comments. It does not merge, sign in, call the API, run jq or send files."
        )
    return words


def fits(words: list[str], grant: Grant, now: float) -> bool:
    """A `*` in a shape stands for one plain word, which is not a flag."""
    shape = shlex.split(grant.shape)
    alike = (want == word or (want == "*" and _PLAIN.fullmatch(word)) for want, word in zip(shape, words, strict=False))
    return grant.uses_left > 0 and now < grant.expires_at and len(shape) == len(words) and all(alike)


def remote_of(words: list[str]) -> str | None:
    """The remote that a git command names, unless it gives an address."""
    first = next(word for word in words[2:] if word not in _GIT_FLAGS)
    return None if _ADDRESS.match(first) else first


def _check_git(words: list[str], arm: Arm, ticket: Ticket) -> None:
    """No grant can move a branch but the ticket's own, or the gate could be walked round."""
    if words[0] != "git" or words[1:2] not in ([name] for name in _GIT_COMMANDS[arm]):
        raise InvalidError(f"The {arm} arm is for git {' or git '.join(_GIT_COMMANDS[arm])}.")
    operands = [word for word in words[2:] if word not in _GIT_FLAGS or (word, arm) == ("--tags", "git-push")]
    if not operands or any(word.startswith(("-", "+", ".", "/", "file:")) or "::" in word for word in operands):
        raise InvalidError(f"It takes a remote or a URL, and no flag but {', '.join(_GIT_FLAGS)}.")
    if arm == "git-push" and operands[1:] not in ([ticket.branch], ["HEAD"]):
        raise InvalidError(f"Only the ticket's own branch can be pushed: git push REMOTE {ticket.branch}")
    if any(":" in word for word in operands[1:]):
        raise InvalidError("A fetch may not name a local ref to write.")
