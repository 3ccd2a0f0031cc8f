"""The files of phrasings: sections of hassil templates, which are matched or drawn from."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from hassil import Intents, parse_sentence
from hassil.expression import Alternative, Expression, Group, RuleReference, TextChunk

FOLDER = Path(__file__).with_name("phrasings")
HARMLESS = ("rules", "screen", "commands")
LEARNED = (*HARMLESS, "idioms", "others")
_WILDCARDS = ("text", "bare", "order", "quoted", "about", "project")


def lines_of(name: str) -> list[str]:
    return [line for line in (FOLDER / f"{name}.txt").read_text("utf-8").splitlines() if line and line[0] != "#"]


def read(names: Iterable[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return the rules by name, and the templates by label. A label is an intent, perhaps with its slot's value."""
    sections: dict[str, list[str]] = {}
    for name in names:
        for line in lines_of(name):
            if line.isascii() and line[0] + line[-1] == "[]" and line.count("[") == 1:
                section = sections.setdefault(line[1:-1], [])
            else:
                section.append(line)
    return dict(rule.split(" = ", 1) for rule in sections.pop("rules")), sections


def grammar_of(*names: str) -> Intents:
    rules, sections = read(names)
    intents = {label: {"data": [{"sentences": templates}]} for label, templates in sections.items()}
    lists = {name: {"wildcard": True} for name in _WILDCARDS}
    return Intents.from_dict({"language": "en", "intents": intents, "expansion_rules": rules, "lists": lists})


def examples(each: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each template's label with at least `each` phrasings of it. They are the same every time."""
    written, sections = read(LEARNED)
    rules = {name: parse_sentence(rule).expression for name, rule in written.items()}
    chance = random.Random(0)

    def draw(part: Expression) -> str:
        if isinstance(part, RuleReference):
            return draw(rules[part.rule_name])
        if isinstance(part, Alternative):
            if part.is_optional and chance.random() < 0.4:
                return ""
            return draw(chance.choice(part.items))
        if isinstance(part, Group):
            return "".join(map(draw, part.items))
        return _text(part)

    def with_aside(text: str) -> str:
        forms = (text, f"{draw(rules['before'])} {text}", f"{text} {draw(rules['after'])}")
        russian = (text, f"{draw(rules['до'])} {text}", f"{text} {draw(rules['после'])}")
        if not text.isascii():
            forms = russian
        return chance.choices(forms, (10, 1, 1))[0]

    for label, templates in sections.items():
        for template in templates:
            whole = parse_sentence(template).expression
            per_alternative = 2 if label == "ask" else 1
            most = each + template.count("|") * per_alternative
            yield label, [with_aside(" ".join(draw(whole).split())) for _ in range(most)]


def _text(part: Expression) -> str:
    assert isinstance(part, TextChunk)
    return part.text
