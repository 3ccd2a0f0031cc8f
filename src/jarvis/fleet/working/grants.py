"""Which commands fit a grant. A granted command is run as a list of words, never by a shell."""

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
# jq is among these because it can read the environment.
_GH_READS_FILES = re.compile(r"--(body-file|template|recover|editor|web|jq)|-[a-zA-Z]*[FTewq]")
_ADDRESS = re.compile(r"[\w.@+-]+:")


def words_of(command: str, arm: Arm, ticket: Ticket) -> list[str]:
    """Split a command into words. Refuse what could be several commands, or needs more access than `arm` gives."""
    found = _CHAINING.search(command)
    if found:
        raise InvalidError(f"A grant is for one plain command, and this holds {found[0]!r}.")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InvalidError(f"That command does not parse: {error}.") from error
    if not words or not re.fullmatch(r"[a-z][\w.+-]*", words[0]) or words[0] in _RUNNERS:
        raise InvalidError("A grant names one program by its bare name, and none that runs another.")
    if arm in _GIT_COMMANDS:
        _check_git(words, arm, ticket)
    elif arm == "gh":
        _check_gh(words)
    return words


def fits(words: list[str], grant: Grant, now: float) -> bool:
    """Return whether a grant covers a command now. A `*` in its shape stands for one plain word, which is no flag."""
    shape = shlex.split(grant.shape)
    if grant.uses_left <= 0 or now >= grant.expires_at or len(shape) != len(words):
        return False
    for wanted, word in zip(shape, words, strict=True):
        if wanted != word and not (wanted == "*" and _PLAIN.fullmatch(word)):
            return False
    return True


def remote_of(words: list[str]) -> str | None:
    """Return the remote that a git command names, unless it gives an address."""
    first = next(word for word in words[2:] if word not in _GIT_FLAGS)
    if _ADDRESS.match(first):
        return None
    return first


def _check_gh(words: list[str]) -> None:
    is_known = len(words) >= 3 and words[0] == "gh" and words[2] in _GH_COMMANDS.get(words[1], ())
    if not is_known or any(_GH_READS_FILES.match(word) for word in words):
        raise InvalidError(
            "A gh grant reads, creates and comments. It does not merge, sign in, call the API, run jq or send files."
        )


def _check_git(words: list[str], arm: Arm, ticket: Ticket) -> None:
    """Refuse a git command that could move any branch but the ticket's own, and so get round the checks."""
    if words[0] != "git" or words[1:2] not in ([name] for name in _GIT_COMMANDS[arm]):
        raise InvalidError(f"A {arm} grant is for git {' or git '.join(_GIT_COMMANDS[arm])}.")
    operands = [word for word in words[2:] if word not in _GIT_FLAGS or (word, arm) == ("--tags", "git-push")]
    if not operands or any(word.startswith(("-", "+", ".", "/", "file:")) or "::" in word for word in operands):
        raise InvalidError(f"It takes a remote or a URL, and no flag but {', '.join(_GIT_FLAGS)}.")
    if arm == "git-push" and operands[1:] not in ([ticket.branch], ["HEAD"]):
        raise InvalidError(f"Only the ticket's own branch can be pushed: git push REMOTE {ticket.branch}")
    if any(":" in word for word in operands[1:]):
        raise InvalidError("A fetch may not name a local ref to write.")
