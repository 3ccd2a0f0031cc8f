"""The wording of spoken alerts. A line is built from facts, and never from a command or an agent's answer."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jarvis.core.languages import Phrases
from jarvis.voice.speakable import sentences

_NAMED_PROJECTS = 3
_TASK_WORDS = 8
_GROUPS = {"waiting": ("permission", "question", "plan"), "stopped": ("failure", "limit"), "done": ("result",)}


class Facts(NamedTuple):
    kind: str
    project: str | None = None
    tool: str | None = None
    tasks_done: int = 0
    tasks: int = 0
    next_task: str = ""
    files: int = 0
    lifts_in: float | None = None
    question: str | None = None
    """The question with which a result ends."""


def group_of(kind: str) -> str:
    return next(group for group, kinds in _GROUPS.items() if kind in kinds)


def line(needs: Sequence[Facts], language: str) -> str:
    """Return one sentence for needs of the same group."""
    words = _Words(language)
    if len({facts.project for facts in needs}) == 1:
        said = words.of_one(needs[0])
        return said if said.endswith(("?", ".")) else f"{said}."
    names = list(dict.fromkeys(words.name(facts.project) for facts in needs))
    if len(names) > _NAMED_PROJECTS:
        rest = len(names) - _NAMED_PROJECTS
        names[_NAMED_PROJECTS:] = [words.count("more", rest)]
    listed = names[0]
    if len(names) > 1:
        listed = words.say("and", ", ".join(names[:-1]), names[-1])
    questions = [words.of_one(facts) for facts in needs if facts.question][:_NAMED_PROJECTS]
    return " ".join([words.say(group_of(needs[0].kind), listed) + ".", *questions])


class _Words:
    def __init__(self, language: str) -> None:
        self._language = language
        self._number_rules = Phrases("voice_numbers", language)
        self.say = Phrases("voice", language)

    def of_one(self, facts: Facts) -> str:
        name = self.name(facts.project)
        if facts.question:
            return f"{self.say('question', name)}: {facts.question}"
        if facts.kind == "result" and facts.tasks_done < facts.tasks:
            said = self.say("tasks", name, self._spell("tasks", facts.tasks_done), self.count("of tasks", facts.tasks))
            task = _plain(facts.next_task)
            if 0 < len(task.split()) <= _TASK_WORDS:
                said += self.say("next", task)
            return said
        said = self.say(facts.kind, name)
        if facts.kind == "result" and facts.files:
            return f"{said}, {self.count('files', facts.files)}"
        tool = _plain((facts.tool or "").rpartition("__")[2])
        if facts.kind == "permission" and tool:
            return said + self.say("tool", re.sub("(?<=[a-z])(?=[A-Z])", " ", tool))
        if facts.kind == "limit" and facts.lifts_in and facts.lifts_in > 0:
            return said + self.say("lifts", self._duration(facts.lifts_in))
        return said

    def name(self, project: str | None) -> str:
        return _plain(project or "") or self.say("session")

    def count(self, key: str, number: int) -> str:
        return self.say(key, number, self._spell(key, number))

    def _spell(self, key: str, number: int) -> str:
        """Return a number in words, in the gender and case that this phrase needs."""
        try:
            speller = _speller(self._language)
        except ValueError:  # the library does not know this language
            return str(number)
        return str(speller.format_number(number, ruleset_names=[self._number_rules(key)]).text)

    def _duration(self, seconds: float) -> str:
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        if hours >= 48:
            return self.count("days", round(hours / 24))
        parts = []
        if hours:
            parts.append(self.count("hours", hours))
        if minutes:
            parts.append(self.count("minutes", minutes))
        return " ".join(parts)


def _plain(text: str) -> str:
    return " ".join(sentences(text[:500])).rstrip(".")


@functools.cache
def _speller(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
