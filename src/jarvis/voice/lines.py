"""What is said of an alert. A line is built from facts, and never from a command or an agent's answer."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jarvis.voice.speakable import sentences

_NAMED_PROJECTS = 3
_TASK_WORDS = 8
_PHRASES = {
    "session": ("A session", "Сессия"),
    "permission": ("{} needs permission", "{}: нужно разрешение"),
    "tool": (" for {}", " на {}"),
    "question": ("{} has a question", "{}: есть вопрос"),
    "plan": ("{} has a plan to review", "{}: план ждёт решения"),
    "failure": ("{} stopped with an error", "{}: остановка из-за ошибки"),
    "limit": ("{} hit the limit", "{}: лимит исчерпан"),
    "lifts": (", which lifts in {}", ", сброс через {}"),
    "result": ("{} is done", "{}: готово"),
    "tasks": ("{}: {} of {}", "{}: {} из {}"),
    "next": (", next is {}", ", дальше {}"),
    "waiting": ("{} are waiting for you", "{} ждут ответа"),
    "stopped": ("{} stopped", "{}: остановка"),
    "done": ("{} are done", "{}: готово"),
    "and": ("{} and {}", "{} и {}"),
    "more": ("{} more", "ещё {}"),
}
# English for one and for more; how Russian spells the number; Russian after 1, after 2 to 4, and after the rest.
_COUNTED = {
    "files": ("file changed", "files changed", "masculine", "файл изменён", "файла изменено", "файлов изменено"),
    "of tasks": ("task", "tasks", "feminine-genitive", "задачи", "задач", "задач"),
    "minutes": ("minute", "minutes", "feminine-accusative", "минуту", "минуты", "минут"),
    "hours": ("hour", "hours", "masculine", "час", "часа", "часов"),
    "days": ("day", "days", "masculine", "день", "дня", "дней"),
    "sessions": ("session", "sessions", "feminine", "сессия", "сессии", "сессий"),
}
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


def group_of(kind: str) -> str:
    return next(group for group, kinds in _GROUPS.items() if kind in kinds)


def line(pile: Sequence[Facts], *, russian: bool) -> str:
    """One line for needs of the same group."""
    words = _Words(russian)
    if len({facts.project for facts in pile}) == 1:
        return words.of_one(pile[0]) + "."
    names = list(dict.fromkeys(words.name(facts.project) for facts in pile))
    if len(names) > _NAMED_PROJECTS:
        rest = len(names) - _NAMED_PROJECTS
        names[_NAMED_PROJECTS:] = [words.say("more", words.count(rest, "sessions") if russian else words.number(rest))]
    listed = words.say("and", ", ".join(names[:-1]), names[-1]) if len(names) > 1 else names[0]
    return words.say(group_of(pile[0].kind), listed) + "."


class _Words:
    def __init__(self, russian: bool) -> None:
        self._russian = russian

    def of_one(self, facts: Facts) -> str:
        name = self.name(facts.project)
        if facts.kind == "result" and facts.tasks_done < facts.tasks:
            said = self.say(
                "tasks", name, self.number(facts.tasks_done, "feminine"), self.count(facts.tasks, "of tasks")
            )
            task = _plain(facts.next_task)
            return said + (self.say("next", task) if 0 < len(task.split()) <= _TASK_WORDS else "")
        said = self.say(facts.kind, name)
        if facts.kind == "result" and facts.files:
            return f"{said}, {self.count(facts.files, 'files')}"
        if facts.kind == "permission" and (tool := _plain((facts.tool or "").rpartition("__")[2])):
            return said + self.say("tool", re.sub("(?<=[a-z])(?=[A-Z])", " ", tool))
        if facts.kind == "limit" and facts.lifts_in and facts.lifts_in > 0:
            return said + self.say("lifts", self._span(facts.lifts_in))
        return said

    def name(self, project: str | None) -> str:
        return _plain(project or "") or self.say("session")

    def say(self, phrase: str, *values: str) -> str:
        return _PHRASES[phrase][self._russian].format(*values)

    def number(self, value: int, form: str = "") -> str:
        rules = f"spellout-cardinal-{form}" if self._russian else "spellout-cardinal"
        return str(_speller("ru" if self._russian else "en").format_number(value, ruleset_names=[rules]).text)

    def count(self, value: int, what: str) -> str:
        one, more, form, *nouns = _COUNTED[what]
        last = 0 if 11 <= value % 100 <= 14 else value % 10
        noun = nouns[0 if last == 1 else 1 if 2 <= last <= 4 else 2] if self._russian else one if value == 1 else more
        return f"{self.number(value, form)} {noun}"

    def _span(self, seconds: float) -> str:
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        if hours >= 48:
            return self.count(round(hours / 24), "days")
        return " ".join(self.count(*part) for part in ((hours, "hours"), (minutes, "minutes")) if part[0])


def _plain(text: str) -> str:
    return " ".join(sentences(text[:500])).rstrip(".")


@functools.cache
def _speller(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
