"""The intents that are not harmless. They take an exact match, and every doubt goes to the brain."""

import re
from collections.abc import Iterator

from hassil import RecognizeResult, recognize_all

from jarvis.assistant.router import lexicon, mood, templates
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.words import NAME, Sentence, Word
from jarvis.harness import BUILT_IN, DEFAULT_HARNESS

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
        """Return the sentence's intent. Of several readings, the one that leaves least to its wildcards wins."""
        found = []
        for words, settings in _readings(sentence.words):
            for result in recognize_all(" ".join(word.text for word in words), self._intents):
                intent = _intent(result, sentence, words, settings)
                if intent:
                    in_wildcards = sum(len(entity.text) for entity in result.entities_list)
                    found.append(((in_wildcards, intent.intent == "session.reply"), intent))
        if not found:
            return None
        _, best = min(found, key=lambda each: each[0])
        return best


def _readings(words: list[Word]) -> Iterator[tuple[list[Word], dict[str, str]]]:
    """Yield the words as they stand, and again with a placeholder for any model or effort that they name."""
    yield words, {}
    marked: list[Word] = []
    settings: dict[str, str] = {}
    for word in words:
        if marked and marked[-1].text == "zmodel" and (word.text.isdigit() or word.text in ("mini", "codex")):
            if not settings["model"].startswith("gpt"):
                return  # a version that an alias would not give
            is_decimal = word.text.isdigit() and settings["model"][-1].isdigit()
            separator = "." if is_decimal else "-"
            settings["model"] += separator + word.text
            continue
        for kind in ("model", "effort"):
            named = lexicon.values([word.text], kind)
            if not named and kind == "model" and word.text == "gpt":
                named = ["gpt"]
            if named:
                is_old = bool(marked) and marked[-1].text == "from"
                word = word._replace(text="zother" if is_old else f"z{kind}")
                settings[kind] = named[0]
        marked.append(word)
    if settings and settings.get("model") != "gpt":
        yield marked, settings


def _intent(result: RecognizeResult, sentence: Sentence, words: list[Word], settings: dict[str, str]) -> Intent | None:
    """Return the intent for one match of the grammar, or None if anything in the sentence casts doubt on it."""
    name = result.intent.name
    line = " ".join(word.text for word in words)
    if bool(settings) != (name == "session.model"):
        return None
    slots: dict[str, str | int] = dict(settings)
    fixed = list(words)
    for entity in result.entities_list:
        said = entity.text.strip()
        if entity.name in _TAILS:
            at = f" {line} ".rfind(f" {said} ")
        else:
            at = f" {line} ".find(f" {said} ")
        if not said or at < 0:
            return None
        first = line[:at].count(" ")
        span = words[first : first + said.count(" ") + 1]
        fixed = [word for word in fixed if word not in span]
        if not _fits(entity.name, said, sentence, words[:first]):
            return None
        end = None if entity.name in _TAILS else span[-1].end
        slot = "text" if entity.name in _TEXTS else entity.name
        slots[slot] = _verbatim(sentence, words[first - 1].end, end)
    command = sentence.original
    if "text" in slots:  # the message itself may be a question
        command = command[: fixed[-1].end + 1]
    is_question = "?" in command
    if (is_question and not sentence.is_request) or _TAKEN_BACK.search(line):
        return None
    if "text" in slots and _has_second_thought(sentence, fixed[-1]):
        return None
    named = {word.name for word in fixed if word.name}
    if len(named) > 1:
        return None
    if named:
        slot = "project" if name == "session.start" else "session"
        slots = {slot: named.pop(), **slots}
    for word in fixed:
        harness = next((known for stem, known in _HARNESSES.items() if word.text.startswith(stem)), word.text)
        is_implied = name == "session.start" and harness == DEFAULT_HARNESS
        if harness in BUILT_IN and name != "session.model" and not is_implied:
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
    """Return a slot in the user's own spelling, with any sign of its first word, as in `--force` or `/compact`."""
    text = sentence.original[after:end].lstrip(" ,:;—–").removeprefix("- ").removeprefix(". ").strip()
    if len(text) > 2 and text[0] in _QUOTES:
        inner = re.fullmatch(f'.([^"«»“”]*)[{_QUOTES}]\\.?', text)
        if inner:
            return inner[1]
    if sentence.is_request:
        text = text.removesuffix("?")
    text = re.sub(r"(?<=\w)\.$", "", text)
    if end:
        text = text.lstrip(_QUOTES)
    return text
