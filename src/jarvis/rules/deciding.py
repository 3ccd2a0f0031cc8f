"""Decides a request by the rules, and proposes the rules that would allow one."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from jarvis.rules.book import Rule, RuleBook, split_pattern
from jarvis.rules.model import CommandRisk, Part, riskiest
from jarvis.rules.requests import EDIT

_GIT_OPTIONS_WITH_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_SAME_OPTIONS = {"--force": "-f", "--force-with-lease": "-f", "--recursive": "-r", "-R": "-r"}
_INSTALLING = {"install", "i", "add", "get"}
_SCANNED_WORDS = 40
_HAS_SUBCOMMANDS = re.compile(r"git|npm|pnpm|yarn|bun|uv|cargo|go|pip3?|poetry|ruff|make|just|python[\d.]*")


class Decision(Struct, frozen=True):
    decision: Literal["allow", "ask", "deny"]
    risk: CommandRisk
    reason: str = ""
    rules: tuple[str, ...] = ()
    """The patterns of the rules that decided."""


def decide(text: str, parts: Sequence[Part], book: RuleBook, project: str, *, trusted: bool) -> Decision:
    """Deny a request if a rule denies any part of it, and allow it only if rules allow every part."""
    worst = riskiest(parts)
    ask = Decision("ask", worst.risk, worst.why)
    if book.paused:
        return ask
    rules = [rule for rule in book.rules if rule.project in (None, project)]
    denials = [rule for rule in rules if rule.decision == "deny"]
    if denials:
        commands = list(_possible_commands(text, parts))
        for rule in denials:
            pattern, _ = split_pattern(rule.pattern)
            if any(_is_denied(pattern, words) for words in commands):
                reason = rule.reason or f"The user has a rule against `{rule.pattern}`."
                return Decision("deny", worst.risk, reason, (rule.pattern,))
    used = []
    for part in parts:
        allowing = next((rule for rule in rules if _allows(rule, part, trusted=trusted)), None)
        if allowing:
            used.append(allowing.pattern)
        elif not _only_changes_folder(part):
            return ask
    if not used:
        return ask
    return Decision("allow", worst.risk, rules=tuple(dict.fromkeys(used)))


def rules_that_allow_some(parts: Sequence[Part], book: RuleBook, *, trusted: bool) -> tuple[Rule, ...]:
    """Return the rules that allow any part of a request, whatever their project."""
    return tuple(rule for rule in book.rules if any(_allows(rule, part, trusted=trusted) for part in parts))


def patterns_for(parts: Sequence[Part]) -> dict[str, CommandRisk]:
    """Return the patterns that would allow a request, with the risk of each, or none if no rule can allow it."""
    if not all(part.understood for part in parts):
        return {}
    return {_pattern_for(part): part.risk for part in parts if not _only_changes_folder(part)}


def _pattern_for(part: Part) -> str:
    """Return a pattern for commands like this one. It is for this one alone if others could do much more."""
    words = part.words
    if words[0] == EDIT and part.contained:
        return f"{EDIT} *"
    if not part.contained or part.risk in ("unknown", "outward", "destructive") or words[0] in "<>":
        return shlex.join(words)
    if _INSTALLING & set(words[1:3]) and words[0] != "git":  # another package could do anything
        return shlex.join(words)
    if not _HAS_SUBCOMMANDS.fullmatch(words[0]):
        return f"{shlex.quote(words[0])} *"
    length = 2
    while length < len(words) and words[length - 1] in ("run", "exec", "-m", "pip", "python"):
        length += 1
    if words[:length][-1].startswith("-"):
        return shlex.join(words)
    return f"{shlex.join(words[:length])} *"


def _only_changes_folder(part: Part) -> bool:
    return part.words[:1] == ("cd",) and part.risk == "read"


def _allows(rule: Rule, part: Part, *, trusted: bool) -> bool:
    if rule.decision != "allow" or not part.understood:
        return False
    if rule.preset:
        if rule.pattern == "reads":
            return part.risk == "read"
        return part.risk == "check" and trusted
    words, is_open = split_pattern(rule.pattern)
    if not is_open:
        return part.words == words
    if part.words[: len(words)] != words or not part.contained:
        return False
    return part.risk in ("read", rule.risk) and part.risk != "destructive"


def _possible_commands(text: str, parts: Sequence[Part]) -> Iterator[Sequence[str]]:
    """Yield each command that may run. Where something is not understood, any word of the text may start one."""
    for part in parts:
        yield part.words
        if part.risk != "read":  # such as `uv run pytest`, or `docker exec box rm -rf /`
            yield from (part.words[start:] for start in range(1, min(len(part.words), _SCANNED_WORDS)))
    if all(part.understood and part.risk != "unknown" for part in parts):
        return
    unquoted = re.sub(r"\\\n|\$(?=['\"])|['\"\\]", "", text)
    for piece in re.split(r"[;&|\n()`]", unquoted):
        words = re.findall(r"[^\s{},\[\]=]+", piece)
        yield from (words[start : start + _SCANNED_WORDS] for start in range(len(words)))


def _is_denied(pattern: Sequence[str], words: Sequence[str]) -> bool:
    """Return whether a command starts with the pattern's operands, and has its options in any place or order."""
    if not words or os.path.basename(words[0]).lower() != os.path.basename(pattern[0]).lower():
        return False
    rest = list(words[1:])
    while pattern[0] == "git" and len(rest) > 1 and rest[0].startswith("-"):
        if rest.pop(0) in _GIT_OPTIONS_WITH_VALUES:
            rest.pop(0)
    if not _options(pattern[1:]) <= _options(rest):
        return False
    wanted = [os.path.normpath(word) for word in pattern[1:] if not word.startswith("-")]
    given = [os.path.normpath(word) for word in rest if not word.startswith("-")]
    if pattern[0] == "git" and wanted and given[:1] != wanted[:1]:  # `git stash push` is not `git push`
        return False
    # An option's value looks like an operand, so the wanted ones may come after others.
    remaining = iter(given)
    return all(any(word == name or word.endswith(f"/{name}") for word in remaining) for name in wanted)


def _options(words: Sequence[str]) -> set[str]:
    options = set()
    for word in words:
        if word.startswith("--"):
            options.add(word.partition("=")[0])
        elif word.startswith("-"):
            options.update(f"-{letter}" for letter in word[1:])
    return {_SAME_OPTIONS.get(option, option) for option in options}
