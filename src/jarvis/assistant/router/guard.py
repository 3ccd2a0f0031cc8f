"""What stands between a guess and an action: negations, questions, musings and unfamiliar objects."""

import re

from jarvis.assistant.router import lexicon, mood
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.slots import QUERIES, slots_of
from jarvis.assistant.router.words import Sentence

_NEGATION = re.compile(
    r"\b(not|dont|never|doesnt|didnt|wont|shouldnt|wouldnt|isnt|wasnt|mustnt|no need|without|не|нельзя|незачем)\b"
)
# Ways of asking for something that only look like a negation.
_ANY_ASKS = r"\bdont (like|love|want (this|to see|these))\b|\bне (нравится|видно)\b|^why (not|dont (you|we))\b"
_STILL_ASKS = {
    "keep_awake": (
        r"\b(dont|not|never) (let|allow|want)\b.*|\b(no need|dont (need|have)) to (keep|stay)"
        r"|\b(dont|doesnt|not|never|wont|mustnt|shouldnt) (go|fall|sleep|doz|nod|susp|hiber|nap|drift)"
        r"|\bне (да|позвол|сп|засып|усн|засн|выключайся|отключайся|уход|уш|долж)|\bбольше не (надо|нужно|держи)"
    ),
    "mute": r"\bdont (talk|speak|say|want (to hear|any))\b|\bnot (another|a) (word|sound|peep)|\bне (говори|болтай)\b",
    "volume": r"\bnot (so|as|that) loud|\b(not|isnt) loud enough|\bне (слыш\w+|так громко)\b",
    "media": r"\bnot (this|feeling this|a fan of this)\b",
    "screen.resize": (
        r"\bnot (quite )?(so|as|that) (big|large|small|huge)|\b(not|isnt) (big|large|small) enough"
        r"|\b(doesnt need to|shouldnt) be (so|that|this)|\bне так\w* (больш|крупн|мелк|огром)"
    ),
}
_QUESTION = re.compile(
    r"(what(?! about)|whats|why(?! (not|dont))|how(?! about)|hows|who|whos|when|where|which|is|are|was|were|does|did"
    r"|has|should|shall i|am|(do|have) (i|you|we|they|people)|would|will|wouldnt"
    r"|почему|зачем|как(?! (насчет|было|раньше))|что|кто|когда|где|како\w+|какая|какие|сколько|разве|\w+ ли)\b"
)
_NO_QUERY = re.compile(
    r"(i )?(dont|do not|never|no need|why|how (do|does|to|can)|wonder\w*|might|maybe|не|почему|зачем|интересно)\b"
)
_MUSING = re.compile(
    r"\b(wonder\w*|might|maybe i|perhaps i|what if|if (i|you|we)|thinking (of|about)|was (thinking|going)"
    r"|(i|we) used to|someday|some day|one day|tomorrow|later|(other|another) (time|day)|remind me to"
    r"|how (to|do|does|can|would)|explain|imagine|suppose|i (said|told|asked|wish)"
    r"|интересно|если (я|бы)|когда нибудь|завтра|потом|позже|думаю|думал\w*|объясни|представь|допустим)\b"
)
_REPORT = re.compile(r"(i|he|she|they|we|someone|you) (just |already )?(?!need\b)(\w+ed|made|kept|put|had|saw|was)\b")
_HABIT = re.compile(r"\b(sometimes|usually|always|often|tends? to|иногда|всегда|часто)\b|\bкак(ая|ой|ое)$")
_CONTENT = re.compile(
    r"\b(is|its|thats|looks|sounds|was|seems) (\w+ )?(great|good|better|nice|fine|perfect|lovely|cool|beautiful)\b"
    r"(?!.*\b(but|make|try|go|turn|switch|do|change|put|back|sleep|talk|speak)\b)"
)
_STATEMENT = re.compile(
    r"(wow )?(thats|its|theres|(it|that|this|(the|that|this|my|your) \w+( \w+)?) "
    r"(is|are|(?P<past>was|were|went|got|has|keeps|[a-z]{3,}ed)|looks|seems))\b"
)
_URGING = re.compile(
    r"\b(too|time|want|(has|got) to|make|turn|go|try|do|give|use|lets|switch|change|put|bring|take|get|clear|clean|wipe"
    r"|tidy|remove|close|hide|reset|revert|undo|restore|skip|next|move|pause|stop|play|open|shrink|grow|fix|sort)\b"
)
_RUSSIAN_REPORT = re.compile(r"(?!.*\b(чтоб\w*|пусть|бы|\w+(ни|ай|чи|ви|сти|шь))\b).*(л(ся|ась|ось|ись)|\bстал[ао]?)\b")
_SIZES = ("bigger", "smaller", "more", "less", "size", "up", "down", "too", "back", "closer")
_ENDING = re.compile(r"(stop|quit|no more|enough|cancel|avoid|hold off|leave|keep|хватит|перестань|прекрати|оставь)\b")
_QUOTING = re.compile(r"\b(if|when|whenever|unless|said|says?|told|asked|means?|если|когда|сказал\w*)\b|^(dont|не)\b")
_REASONS = ("i", "im", "it", "its", "this", "thats", "я", "мне", "он", "она", "ничего")
_BEFORE_OBJECTS = ("the", "my", "our", "his", "her", "their", "these", "those", "of", "мой", "мою", "мои")
_OBJECT_BY = 7  # later nouns are part of a reason
_SUBJECTS = {
    "screen": ("orb", "screen", "panels", "theme", "color"),
    "media": ("music",),
    "volume": ("volume",),
    "status": ("agents",),
    "usage": ("tokens", "usage"),
    "keep_awake": ("computer",),
    "mute": ("voice",),
}


def needed_chance(label: str, words: list[str], unfamiliar: list[int]) -> float:
    """Return how sure the classifier must be: less when the intent's subject is named, and more when another is."""
    family = re.split("[. ]", label)[0]
    kinds = lexicon.kinds(words)
    if "resize" in label and kinds.isdisjoint(_SIZES):
        return 0.75
    if "thing" not in kinds and not kinds.isdisjoint(_SUBJECTS.get(family, ())):
        if family == "screen":
            return 0.35
        return 0.5 if len(unfamiliar) < 2 else 0.8
    if any(0 < at < _OBJECT_BY and words[at - 1] in _BEFORE_OBJECTS for at in unfamiliar):
        return 0.97 if family == "screen" else 0.999
    if not unfamiliar:
        if family == "screen" and "thing" not in kinds:
            return 0.45
        return 0.6
    if family == "screen" and "effect" not in label:
        return 0.62
    return 0.85 if len(unfamiliar) == 1 else 0.98


def commands_in(sentence: Sentence) -> list[Sentence]:
    """Return the clauses that may stand alone as a command, as in "that isn't loud enough, turn it up"."""
    first, *later = mood.clauses_of(sentence)
    line = " ".join(sentence.plain)
    if not later or _MUSING.search(line) or _QUOTING.search(line):
        return []
    clauses = []
    if len(sentence.words) - len(later[-1].words) > 1:
        clauses.append(later[-1])
    if later[0].plain[0] in _REASONS:
        clauses.append(first)
    return clauses


def checked(label: str, sentence: Sentence, clause: Sentence | None = None) -> Intent | None:
    """Return the label's intent, unless the sentence casts doubt on it.

    `clause` is the command itself, where the rest of the sentence only gives a reason.
    """
    name, _, value = label.partition(" ")
    if name == "ask" or _is_doubtful(name, clause or sentence):
        return None
    slots = slots_of(name, value, sentence)
    if slots is None:
        return None
    return Intent(name, slots)


def _is_doubtful(name: str, sentence: Sentence) -> bool:
    line = " ".join(sentence.plain)
    if name in QUERIES:
        return bool(_NO_QUERY.match(line))
    return bool(
        _NEGATION.search(re.sub(f"{_ANY_ASKS}|{_STILL_ASKS.get(name, '$')}", "", line))
        or (_QUESTION.match(line) and not sentence.is_request)
        or (name in ("screen.effect", "open_app") and _ENDING.match(line))
        or (name in ("media", "volume", "screen.recolour", "screen.resize") and line.startswith("leave "))
        or (name != "keep_awake" and any(word.name for word in sentence.words))
        or _MUSING.search(line)
        or _REPORT.match(line)
        or _HABIT.search(line)
        or _CONTENT.search(line)
        or _only_observes(name, line)
    )


def _only_observes(name: str, line: str) -> bool:
    """Return whether a line is only a remark, like "that's a lot of red". A complaint about size or loudness is not."""
    stated = _STATEMENT.match(line)
    if not stated:
        return bool(_RUSSIAN_REPORT.match(line))
    if name in ("mute", "keep_awake"):
        return False
    if name == "screen.resize" and line.startswith("my "):
        return True
    is_complaint = name in ("screen.resize", "volume") and not stated["past"]
    return not is_complaint and not _URGING.search(line, stated.end())
