"""Replays the commands that the user approved, to find the rules that would have saved prompts."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from jarvis.core.gate import Audit
from jarvis.core.git import repository_of
from jarvis.core.reading import real_path
from jarvis.rules.book import Preset, Rule, RuleBook, new_rule
from jarvis.rules.deciding import decide, patterns_for, rules_that_allow_some
from jarvis.rules.model import Part
from jarvis.rules.requests import command_parts, place_of

_REPLAYED = 300
_SUGGESTED = 10
_LEAST_SAVED = 2


class Suggestion(Struct, frozen=True):
    patterns: tuple[str, ...]
    preset: Preset | None
    project: str | None
    saved: int


class _Approval(NamedTuple):
    command: str
    parts: list[Part]
    project: str
    trusted: bool
    helping: tuple[Rule, ...]
    """The user's rules that allow a part of it. No other can matter to a request that they leave undecided."""

    def is_decided(self, book: RuleBook) -> bool:
        return decide(self.command, self.parts, book, self.project, trusted=self.trusted).decision != "ask"


def saved_by(
    rules: Sequence[Rule], book: RuleBook, audits: Iterable[Audit], is_trusted: Callable[[str], bool]
) -> list[str]:
    """Return the approved commands that these further rules would have decided."""
    return _saved(rules, _undecided(book, audits, is_trusted))


def suggest(book: RuleBook, audits: Iterable[Audit], is_trusted: Callable[[str], bool]) -> list[Suggestion]:
    """Return the rules that would have saved most prompts. Nothing destructive is ever suggested."""
    approvals = _undecided(book, audits, is_trusted)
    found = []
    presets: tuple[Preset, ...] = ("reads", "checks")
    for name in presets:
        rule = Rule(id=name, decision="allow", pattern=name, preset=True)
        found.append(Suggestion((), name, None, len(_saved([rule], approvals))))
    asked = Counter((each.project, tuple(patterns_for(each.parts).items())) for each in approvals)
    for (project, patterns), _ in asked.most_common(3 * _SUGGESTED):
        if patterns and all(risk != "destructive" for _, risk in patterns):
            like = Rule(id="", decision="allow", pattern="", project=project)
            rules = [new_rule(like, pattern, risk) for pattern, risk in patterns]
            saved = len(_saved(rules, approvals))
            found.append(Suggestion(tuple(rule.pattern for rule in rules), None, project, saved))
    useful = [each for each in found if each.saved >= _LEAST_SAVED]
    return sorted(useful, key=lambda each: -each.saved)[:_SUGGESTED]


def _saved(rules: Sequence[Rule], approvals: Iterable[_Approval]) -> list[str]:
    return [each.command for each in approvals if each.is_decided(RuleBook((*each.helping, *rules)))]


def _undecided(book: RuleBook, audits: Iterable[Audit], is_trusted: Callable[[str], bool]) -> list[_Approval]:
    """Return the latest commands that the user approved by hand, and that would still ask today."""
    is_trusted = functools.cache(is_trusted)
    place_at = functools.cache(lambda folder: place_of(folder, folder))
    project_at = functools.cache(lambda folder: real_path(repository_of(folder)))
    approvals: list[_Approval] = []
    for entry in audits:
        about = entry.about
        by_hand = entry.caller.role == "user" and not entry.caller.via.startswith("rule:")
        if entry.action != "inbox.approve" or entry.outcome != "ok" or not by_hand or not about or not about.ran_in:
            continue
        parts = command_parts(about.text, place_at(about.ran_in))
        trusted = is_trusted(about.ran_in)
        helping = rules_that_allow_some(parts, book, trusted=trusted)
        approvals.append(_Approval(about.text, parts, project_at(about.ran_in), trusted, helping))
        if len(approvals) == _REPLAYED:
            break
    return [approval for approval in approvals if not approval.is_decided(book)]
