"""The user's rules, and the file that holds them. It is in Jarvis's private folder, and never in a repository."""

import functools
import hashlib
import shlex
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from jarvis.core.errors import InvalidError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.rules.model import CommandRisk

Preset = Literal["reads", "checks"]

MAX_RULES = 500


class Rule(Struct, frozen=True, kw_only=True):
    """A lasting answer to a kind of request."""

    id: str
    decision: Literal["allow", "deny"]
    pattern: str
    """The words of a command, of which a last `*` stands for any further arguments. Or a preset's name."""
    preset: bool = False
    risk: CommandRisk = "read"
    """The most that a pattern which ends in `*` allows."""
    project: str | None = None
    """The main folder of the one project that it is for."""
    expires_at: float | None = None
    reason: str = ""


class RuleBook(Struct, frozen=True):
    rules: tuple[Rule, ...] = ()
    paused: bool = False


def read_book(home: Home, now: float) -> RuleBook:
    """Return the rules that have not expired."""
    book = read_json(_path(home), RuleBook) or RuleBook()
    current = tuple(rule for rule in book.rules if rule.expires_at is None or rule.expires_at > now)
    return RuleBook(current, book.paused)


def write_book(home: Home, book: RuleBook) -> None:
    if len(book.rules) > MAX_RULES:
        raise InvalidError(f"There can be at most {MAX_RULES} rules. Remove some with `jarvis rules remove`.")
    _path(home).parent.mkdir(mode=0o700, exist_ok=True)
    write_text(_path(home), msgspec.json.format(msgspec.json.encode(book)).decode() + "\n")


def new_rule(like: Rule, pattern: str, risk: CommandRisk) -> Rule:
    """Return a rule for a pattern. Its id follows from what it is for, so that making it again replaces it."""
    identity = repr((like.decision, like.preset, like.project, pattern)).encode()
    return msgspec.structs.replace(like, id=hashlib.sha256(identity).hexdigest()[:6], pattern=pattern, risk=risk)


@functools.lru_cache(maxsize=2 * MAX_RULES)  # every request is held against every rule
def split_pattern(pattern: str) -> tuple[tuple[str, ...], bool]:
    """Return a pattern's words, and whether any further arguments may follow them."""
    try:
        words = shlex.split(pattern.removesuffix(" *"))
    except ValueError as error:
        raise InvalidError(f"{pattern!r} is not a pattern: {error}.") from error
    if not words or not words[0] or "*" in words[0] or "\0" in pattern:
        raise InvalidError("A pattern starts with a program, as in 'git commit *'.")
    return tuple(words), pattern.endswith(" *")


def _path(home: Home) -> Path:
    return home.root / "private" / "rules.json"
