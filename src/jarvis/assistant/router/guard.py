"""What stands between a guess and an action: negations, questions, musings, and slots that are missing."""

import re

from jarvis.assistant.router import lexicon, numbers
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.words import Sentence

_QUERIES = ("status", "session.summary", "usage")
_NEGATION = re.compile(
    r"\b(not|dont|never|doesnt|didnt|wont|shouldnt|wouldnt|isnt|wasnt|mustnt|no need|without|не|нельзя|незачем)\b"
)
# Ways of asking for something that only look like a negation.
_STILL_ASKS = {
    "": r"\bdont (like|love|want (this|to see|these))\b|\bне (нравится|видно)\b|^why (not|dont (you|we))\b",
    "keep_awake": r"\b(dont|not|never) (let|allow|want)\b.*|\b(dont|doesnt|not|never|wont|mustnt|shouldnt) (go|fall|sleep|doz|nod|susp|hiber|nap)"
    r"|\b(no need|dont (need|have)) to (keep|stay)|\bне (да\w+|позвол\w+|сп\w+|засып\w+|[уз]а?сн\w+|уход\w+|уш\w+|долж\w+)\b"
    r"|\bбольше не (надо|нужно|держи)",
    "mute": r"\bdont (talk|speak|say|want (to hear|any))\b|\bnot (another|a) (word|sound|peep)|\bне (говори|болтай|разговаривай)\b",
    "volume": r"\bnot (so|as|that) loud|(\bnot|isnt) loud enough|\bне (слыш\w+|так громко)\b",
    "media": r"\bnot (this|feeling this|a fan of this)\b",
    "screen.resize": r"\bnot (so|as|that) (big|large|small|huge)|(\bnot|isnt) (big|large|small) enough|\b(doesnt need to|shouldnt) be (so|that|this)|\bне так\w* (больш|крупн|мелк)",
}
_QUESTION = re.compile(
    r"(what(?! about)|whats|why(?! (not|dont))|how(?! about)|hows|who|whos|when|where|which|is|are|was|were|does|did|has"
    r"|should|shall i|am|(do|have) (i|you|we|they|people)|(would|will|wouldnt)"
    r"|почему|зачем|как(?! (насчет|было|раньше))|что|кто|когда|где|како\w+|какая|какие|сколько|разве|\w+ ли)\b"
)
_MUSING = re.compile(
    r"\b(wonder\w*|might|maybe i|perhaps i|what if|if (i|you|we)|thinking (of|about)|was (thinking|going)|used to (?!be|look)\w+"
    r"|someday|some day|one day|tomorrow|later|(other|another) (time|day)|remind me to|how (to|do|does|can|would)|explain|imagine|suppose|pretend|i (said|told|asked|wish)"
    r"|интересно|если (я|бы)|когда нибудь|завтра|потом|позже|думаю|думал\w*|объясни|представь|допустим)\b"
)
_REPORT = re.compile(
    r"(i|he|she|they|we|someone|you) (just |already |once )?(?!need\b)(\w+ed|made|kept|put|had|saw|was)\b"
)
_QUOTING = re.compile(
    r"\b(if|when|whenever|unless|said|says?|told|asked|means?|если|когда|сказал\w*|говор\w+)\b|^(dont|не)\b"
)
_REASONS = ("i", "im", "it", "its", "this", "thats", "я", "мне", "он", "она", "ничего")
_CONTENT = re.compile(
    r"\b(is|its|thats|looks|sounds|was|seems) (\w+ )?(great|good|nice|fine|perfect|lovely|cool|beautiful|gorgeous|just right)\b"
    r"(?!.*\b(but|make|try|go|turn|switch|do)\b)"
)
_BEFORE_OBJECTS = frozenset(("the", "my", "our", "his", "her", "their", "these", "those", "of", "мой", "мою", "мои"))
_SUBJECTS = {
    **{"screen": ("orb", "screen", "panels", "theme"), "media": ("music",), "volume": ("volume",)},
    **{"status": ("agents",), "usage": ("tokens", "usage"), "keep_awake": ("computer",), "mute": ("voice",)},
}
# Asking for something to end, or to stay as it is, is not asking for it.
_ENDING = re.compile(
    r"(stop|quit|no more|enough(?! of)|cancel|avoid|hold off on|leave|keep|хватит|перестань|прекрати|оставь)\b"
)
_STARTS = ("screen.effect", "open_app")
_PARTS = {
    **{"transcript": "transcript", "hints": "hints", "orb": "orb", "status line": "status", "build hud": "build"},
    **{"session list": "sessions", "подсказки": "hints", "шар": "orb", "расшифровку": "transcript"},
    **{"список сессий": "sessions", "строку состояния": "status"},
}
_PART = re.compile(
    rf"(?:(?P<hide>hide|скрой|спрячь)|show|unhide|покажи) (?:the )?(?P<part>{'|'.join(_PARTS)})(?: again)?"
)
_LEVELS = {r"max\w*|full|all the way up|максим\w+|полную": 100, r"half\w*|(на)?половин\w+": 50, r"минимум\w*": 0}
_BY = re.compile(
    r"\b(by|notch\w*|steps?|clicks?|bars?)\b|\b(прибавь|убавь|громче|тише|увеличь|уменьши)\b(?!.* до ).* на "
)
_SLOT_OF = {"screen.resize": "direction", "media": "action", "mute": "state", "keep_awake": "state"}


def part_of_page(sentence: Sentence) -> Intent | None:
    if not (found := _PART.fullmatch(" ".join(sentence.plain))):
        return None
    return Intent("screen.parts", {"part": _PARTS[found["part"]], "state": "hide" if found["hide"] else "show"})


def doubt(label: str, words: list[str], strangers: list[int]) -> float:
    """How sure the classifier must be: less when its subject is named, and more when something else is."""
    family, kinds = re.split("[. ]", label)[0], lexicon.kinds(words)
    if "thing" not in kinds and not kinds.isdisjoint(_SUBJECTS.get(family, ())):
        return 0.3 if family == "screen" else 0.45 if len(strangers) < 2 else 0.9
    if any(at and words[at - 1] in _BEFORE_OBJECTS for at in strangers):
        return 0.97 if family == "screen" else 0.999
    if not strangers:
        return 0.4 if family == "screen" and "thing" not in kinds else 0.6
    return 0.7 if family == "screen" and "effect" not in label else 0.9 if len(strangers) == 1 else 0.98


def commands_in(sentence: Sentence) -> list[Sentence]:
    """The clauses that may stand alone, as in "that isn't loud enough, turn it up"."""
    words, text = sentence.words, sentence.original
    cuts = [at for at in range(1, len(words)) if re.search(r"[,.;!?—]", text[words[at - 1].end : words[at].start])]
    if not cuts or _MUSING.search(" ".join(sentence.plain)) or _QUOTING.search(" ".join(sentence.plain)):
        return []
    parts = [words[cuts[-1] :]] * (cuts[-1] > 1) + [words[: cuts[0]]] * (words[cuts[0]].text in _REASONS)
    return [sentence._replace(words=part) for part in parts]


def checked(label: str, sentence: Sentence, clause: Sentence | None = None) -> Intent | None:
    """`clause` is the command itself, where the rest of the sentence only gives a reason."""
    name, _, value = label.partition(" ")
    if name == "ask" or _is_doubtful(name, clause or sentence):
        return None
    slots = _slots(name, value, sentence)
    return None if slots is None else Intent(name, slots)


def _is_doubtful(name: str, sentence: Sentence) -> bool:
    line = " ".join(sentence.plain)
    if name in _QUERIES:
        return bool(re.match(r"(i )?(dont|do not|never|no need|why|how (do|does|to|can)|не|почему|зачем)\b", line))
    if _NEGATION.search(re.sub("|".join(filter(None, (_STILL_ASKS[""], _STILL_ASKS.get(name)))), "", line)):
        return True
    if name in _STARTS and _ENDING.match(line):
        return True
    is_content = _CONTENT.search(line) and name != "keep_awake"
    is_question = _QUESTION.match(line) and not sentence.is_request
    names_session = any(word.name for word in sentence.words) and name != "keep_awake"
    return bool(is_question or names_session or _MUSING.search(line) or _REPORT.match(line) or is_content)


def _slots(name: str, value: str, sentence: Sentence) -> dict[str, str | int] | None:
    words, line = sentence.plain, " ".join(sentence.plain)
    sessions = list(dict.fromkeys(word.name for word in sentence.words if word.name))
    if name in _QUERIES:
        if len(sessions) not in {"status": (0,), "session.summary": (1,), "usage": (0, 1)}[name]:
            return None
        periods = lexicon.values(words, "period") if name == "usage" and "limit" not in lexicon.kinds(words) else []
        return {**{"session": each for each in sessions}, **{"period": period for period in periods}}
    if name == "screen.recolour":
        colours = lexicon.values(re.split(r"\b(?:instead of|rather than|вместо) \w+", line + " ")[0].split(), "colour")
        colours = colours or lexicon.values(words, "colour")
        return {"colour": colours[-1]} if colours else None
    if name == "screen.effect":
        effects = lexicon.values(words, "effect")
        return {"effect": value if value in effects else effects[0]} if effects else None
    if name == "screen.resize" and len(ways := lexicon.kinds(words) & {"up", "down"}) == 1:
        return {"direction": ways.pop() if not re.search(r"\b(tak|us|eat)\w+ up", line) else value}
    if name == "open_app":
        return {"app": apps[-1]} if len(set(apps := lexicon.values(words, "app"))) == 1 else None
    if name == "volume":
        level = next((level for word, level in _LEVELS.items() if re.search(rf"\b({word})\b", line)), None)
        level = numbers.number(words) if level is None else level
        if level is not None and not _BY.search(line) and (value == "level" or re.search(r"\b(to|at|до)\b", line)):
            return {"level": min(level, 100)}
        return None if value == "level" else {"direction": value}
    if name == "keep_awake" and value == "on" and (minutes := numbers.minutes(words)):
        return {"state": value, "minutes": minutes}
    return {_SLOT_OF[name]: value} if value else {}
