"""The intents that are not harmless. They take an exact match, and every doubt goes to the brain."""

import re
from collections.abc import Iterator

from hassil import RecognizeResult, recognize_all

from jarvis.assistant.router import lexicon, mood, templates
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.words import NAME, Sentence, Word
from jarvis.harness import BUILT_IN

# After a bare "tell NAME", these show that the name is being talked about, or that nothing is to be sent yet.
_NO_MESSAGE = re.compile(
    r"(s|is|was|has|had|did|does|sent|gave|got|said|wrote|asked|seems|looks|and|or|from|apart|about|for|in|later"
    r"|tomorrow|nothing|anything|something|when i|if i|after|before|to$|that$|session$|agent$"
    r"|(a|the) (message|question)$"
    r"|потом|позже|завтра|ничего|уже|еще|сейчас|там|или|и|это|что$|сообщение$|\w+ ли|\w+(ал|ил|ел|ла|ет|ит|тся))\b"
)
_TAKEN_BACK = re.compile(
    r"\b(never ?mind|scratch that|forget (it|that)|actually (no|dont)|(no|oh) wait|or not|or (maybe|should)\b.*"
    r"|is what i\b.*|хотя нет|или нет|нет не надо|отмена)$"
)
# A later clause that takes a reply back, or shows that it was only quoted.
_SECOND_THOUGHT = re.compile(
    r"(actually|no|nah|wait|hold on|hang on|never ?mind|scratch|forget|cancel|on second|just kidding|kidding|or|maybe"
    r"|but (not|dont) (yet|now|send)|not (yet|now)|(thats|is|was) what|(\w+ ){1,2}(said|says|suggested)$"
    r"|(\w+ ){1,2}not$|no way|\w+ нет$|ни за что"
    r"|хотя|нет|стоп|стой|погоди|подожди|отмена|шучу|или|забудь"
    r"|(но )?не (надо|сейчас|отправляй)$|\w+л[аи]? (бы|он|она))\b"
)
_QUESTION = re.compile(r"(wh\w+|how|if|can|could|will|would|should|are|do|have|not to|never to)\b")
_SHORT_ANSWER = re.compile(r"(yes|no|ok|okay|go ahead|continue|thanks|(option|number) \w+)")
_QUOTES = "\"'«»“”"
_HARNESSES = {"клод": "claude", "кодекс": "codex"}
_ORDER = re.compile(
    r"(rerun|retry|fix|add|write|rebase|revert|commit|push|update|check|try|remove|refactor|rename|look at|redo"
    r"|run (the|all)|continue|clean up)\b"
)
_TAILS = ("text", "bare", "order")
_TEXTS = (*_TAILS, "quoted")


class Grammar:
    def __init__(self) -> None:
        self._intents = templates.grammar_of("grammar")

    def match(self, sentence: Sentence) -> Intent | None:
        """Of several readings, the one that leaves least to its wildcards."""
        found = [
            (sum(len(entity.text) for entity in result.entities_list), result.intent.name == "session.reply", intent)
            for words, settings in _readings(sentence.words)
            for result in recognize_all(" ".join(word.text for word in words), self._intents)
            if (intent := _intent(result, sentence, words, settings))
        ]
        return min(found, key=lambda each: each[:2])[2] if found else None


def _readings(words: list[Word]) -> Iterator[tuple[list[Word], dict[str, str]]]:
    """As it stands, and with a placeholder for the model and the effort."""
    yield words, {}
    marked: list[Word] = []
    settings: dict[str, str] = {}
    for word in words:
        if marked and marked[-1].text == "zmodel" and (word.text.isdigit() or word.text in ("mini", "codex")):
            if settings["model"].startswith("gpt"):
                settings["model"] += (
                    "." if word.text.isdigit() and settings["model"][-1].isdigit() else "-"
                ) + word.text
                continue
            return  # a version that an alias would not give
        for kind in ("model", "effort"):
            if named := lexicon.values([word.text], kind) or ["gpt"] * (kind == "model" and word.text == "gpt"):
                is_old = bool(marked) and marked[-1].text == "from"
                word, settings[kind] = word._replace(text="zother" if is_old else f"z{kind}"), named[0]
        marked.append(word)
    if settings and settings.get("model") != "gpt":
        yield marked, settings


def _intent(result: RecognizeResult, sentence: Sentence, words: list[Word], settings: dict[str, str]) -> Intent | None:
    name, line = result.intent.name, " ".join(word.text for word in words)
    if bool(settings) != (name == "session.model"):
        return None
    slots: dict[str, str | int] = dict(settings)
    fixed = list(words)
    for entity in result.entities_list:
        said = entity.text.strip()
        at = f" {line} ".rfind(f" {said} ") if entity.name in _TAILS else f" {line} ".find(f" {said} ")
        if not said or at < 0:
            return None
        first = line[:at].count(" ")
        span = words[first : first + said.count(" ") + 1]
        fixed = [word for word in fixed if word not in span]
        if not _fits(entity.name, said, sentence, words[:first]):
            return None
        end = None if entity.name in _TAILS else span[-1].end
        slots["text" if entity.name in _TEXTS else entity.name] = _verbatim(sentence, words[first - 1].end, end)
    is_question = "?" in sentence.original[: None if "text" not in slots else fixed[-1].end + 1]
    if (is_question and not sentence.is_request) or _TAKEN_BACK.search(line):
        return None
    if "text" in slots and _has_second_thought(sentence, fixed[-1]):
        return None
    if len(named := {word.name for word in fixed if word.name}) > 1:
        return None
    if named:
        slots = {"project" if name == "session.start" else "session": named.pop(), **slots}
    for word in fixed:
        harness = next((known for stem, known in _HARNESSES.items() if word.text.startswith(stem)), word.text)
        if harness in [*BUILT_IN][name == "session.start" :] and name != "session.model":  # the first starts by default
            slots["agent"] = harness
    return Intent(name, slots)


def _has_second_thought(sentence: Sentence, before_text: Word) -> bool:
    text = sentence._replace(words=[word for word in sentence.words if word.start >= before_text.end])
    answers_itself = re.search(r"\?\s+\w", sentence.original[before_text.end :])
    return bool(answers_itself) or any(
        _SECOND_THOUGHT.match(" ".join(clause.plain)) for clause in mood.clauses_of(text)[1:]
    )


def _fits(wildcard: str, said: str, sentence: Sentence, before: list[Word]) -> bool:
    if wildcard == "quoted":
        return bool(_SHORT_ANSWER.fullmatch(said))
    if wildcard == "order":
        return bool(_ORDER.match(said)) and ("?" not in sentence.original or sentence.is_request)
    if wildcard == "project":
        return said.count(" ") < 3 and NAME not in said
    if wildcard != "bare":
        return True
    if before[0].text == "ask" and not _QUESTION.match(said):
        return False
    # "Скажи, пиксела закончила" asks about a session. Only the dative addresses it.
    named = next((sentence.original[word.start : word.end].lower() for word in before if word.name), "")
    is_about = before[0].text == "скажи" and (re.search("[а-джзк-тф-э]$", named) or "?" in sentence.original)
    return not is_about and not _NO_MESSAGE.match(said)


def _verbatim(sentence: Sentence, after: int, end: int | None) -> str:
    """The user's own spelling, with any sign that belongs to the first word, as in `--force` or `/compact`."""
    text = sentence.original[after:end].lstrip(" ,:;—–").removeprefix("- ").removeprefix(". ").strip()
    if len(text) > 2 and text[0] in _QUOTES and (inner := re.fullmatch(f'.([^"«»“”]*)[{_QUOTES}]\\.?', text)):
        return inner[1]
    text = text.removesuffix("?") if sentence.is_request else text
    return re.sub(r"(?<=\w)\.$", "", text).lstrip(_QUOTES if end else "")
