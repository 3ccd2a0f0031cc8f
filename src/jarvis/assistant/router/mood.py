"""Whether words are put as a command at all. The classifier knows only what they are about.

There is no end to the ways of remarking on something, but few ways of asking for it, so those are what is listed.
"""

import re

from jarvis.assistant.router import lexicon, numbers
from jarvis.assistant.router.slots import QUERIES
from jarvis.assistant.router.words import Sentence

_ASIDE = re.compile(
    r"((ugh|hmm+|wow|yeah|yes|sorry|listen|like|then|right|go ahead and|(its )?time to|come on|go on"
    r"|ладно|блин|ой|короче|кстати|и|просто|быстро|лучше|да) )*"
)
_WISH = re.compile(
    r"(i (want|wanna|need|fancy|would (like|love|prefer))|id (like|love|prefer)|lets|(can|could|may) i (get|have|see)"
    r"|(how|what) about|why (not|dont)|(я )?хочу|хочется|давай|пусть|пускай|можно(?! (ли|было))|как насчет"
    r"|(мне )?нуж(ен|на|но)|пора|хватит|back to|i dont (want|like)|(it|the \w+) (should|needs to|has to) be)\b"
)
_VERBS = re.compile(
    r"(go|get|give|gimme|do|be|try|use|take|have|add|throw|hit|blow|dial|tone|ease|zoom|scale|shake|wipe|clean|clear"
    r"|tidy|close|hide|skip|jump|move|roll|shut|knock|shrink|grow|flash|pulse|glitch|scan|play|pause|mute|unmute"
    r"|become|trigger|fire|sweep|fill|remove|erase|dismiss|bring|double|halve|dont)$"
)
_VERB_KINDS = {"make", "switch", "paint", "open", "show", "keep", "let", "stop", "reset", "turn_on", "prevent"}
_OBJECT = re.compile(r"(it|the|that|this|these|those|them|yourself|your|my|me|everything|all|things|some|up|down|out)$")
_NO_VERB = re.compile(
    r"(\w{3,}(ing|ed)|\w{4,}ly|\w+[^s]s|i|you|he|she|it|we|they|im|ive|id|ill|youre|all|both|half|in|on|at|of|with|for"
    r"|to|by|from|after|before|since|because|if|once|though|but|or|nor|no|not|maybe|either|whether|guess|bet|hope|love"
    r"|hate|like|funny|can|could|may|must|got|had|saw|made|kept|thought|heard|remember|describe|remind|tell|teach)$"
)
_FINITE = re.compile(
    r"\b(is|are|am|was|were|be|been|has|had|does|did|can|cant|could|would|will|should|may|must|seems?|sounds|feels"
    r"|i|im|id|ive|he|she|we|they|you|its|thats|or|nor|than|я|он|она|мы|они|у|или|это|был[аио]?|чем)\b"
)
_SUBORDINATE = re.compile(r" (what\w*|how|that|which|where|so|until|till|while|as|like|because|the way|if|i|im|its) .*")
_COPULA = re.compile(r"\b(is|are|was|were|has|does|seems|wants|likes|would|could|will)\b")
_RUSSIAN_ORDER = re.compile(r"[а-я]{2,}([аеяу]й(ся)?|[кт]рой|[^аеиоуыяк]и(сь)?|кни|[вндч]ь(ся)?|сь|сть)(те)?$")
_INFINITIVE = re.compile(r"[а-я]+[аеиуыя]ть(ся)?$")
_NO_ORDER = re.compile(
    r"(если|или|они|эти|три|были|люди|очень|лень|ночь|день|ведь|весь|здесь|почти|\w+(ость|[аиеы]ли|ами))$"
)
_COMPLAINT = re.compile(
    r"((its|thats|youre|(it|that|this|(the|that) (orb|sphere|ball|music|sound|volume))( is|s)) (?!.*\b(to|than)\b)"
    r"|(i )?(cant|can (barely|hardly)) (hear|see)|(\w+ ){0,2}(too|слишком) \w+( \w+)?$"
    r"|(ничего |плохо |еле )(не )?слышно)"
)
_LEAVE = re.compile(r"(you|it|(the|my) \w+) (can|may|(has|needs) to) |its (fine|ok|okay) to |можешь |не \w+(й|и)\b")
_TALK = re.compile(
    r"\b(understand|describe|know(?! what)|guess(?!$)|discuss|learn|consider|decide|compare|remember|teach|mean|whether"
    r"|(think|talk|forget|tell me|ask) about|find out|in mind|lets say|why(?! (not|dont))"
    r"|понять|узнать|знать|обсуд\w+|опиши|угадай|подумай|расскажи|сравни|вспомни|запомни|отчего|почему|ли|остан[еу]тся)\b"
)
_ASKING = re.compile(
    r"^(is|are|am|was|were|has|have|do|does|did|can|will|any\w*|i (want|need)|id)\b"
    r"|\b(what\w*|who\w*|how\w*|which|where\w*|when|if|whether|me"
    r"|кто|кому|кого|что|чем|че|как\w*|сколько|где|когда|куда|ли|мне|меня)\b"
)
_RUSSIAN_FINITE = re.compile(r"\b(\w+([аеяу]ет|ют|ятся|[аи]л[аио]?)|идет)\b")
_EMPTY_KINDS = {"it", "me", "my", "you", "to", "on", "with", "for", "and", "there", "now"}
_LONGEST_FRAGMENT = 7
_FRAGMENT_CHANCE = 0.8


def is_command(label: str, sentence: Sentence, chance: float, unfamiliar: int) -> bool:
    """Return whether a sentence is put as a command. `unfamiliar` counts the words that no phrasing of it has."""
    clauses = [_without_aside(clause.plain) for clause in clauses_of(sentence)]
    line = _without_aside(sentence.plain)
    name = label.partition(" ")[0]
    if name in QUERIES:
        return "?" in sentence.original or bool(_ASKING.search(line)) or not _states(line)
    if _TALK.search(line):
        return False
    # In "go figure, it's green", the order is about nothing.
    clauses = [each for each in clauses[:-1] if lexicon.kinds(each.split()) - _EMPTY_KINDS] + clauses[-1:]
    if sentence.is_request or any(map(_WISH.match, clauses)):
        return True
    return "?" not in sentence.original and bool(
        any(_is_order(clause) for clause in clauses if clause)
        or (name in ("screen.resize", "volume") and unfamiliar < 3 and _COMPLAINT.match(line))
        or (name in ("mute", "keep_awake") and _LEAVE.match(line))
        or (chance >= _FRAGMENT_CHANCE and _is_fragment(line, unfamiliar))
    )


def clauses_of(sentence: Sentence) -> list[Sentence]:
    words = sentence.words
    text = sentence.original
    cuts = [at for at in range(1, len(words)) if re.search(r"[,.;!?—]", text[words[at - 1].end : words[at].start])]
    return [sentence._replace(words=words[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def _without_aside(words: list[str]) -> str:
    return _ASIDE.sub("", " ".join(words), count=1)


def _is_order(clause: str) -> bool:
    """Return whether a clause is an imperative. An unlisted verb shows by its object, or in Russian by its ending."""
    words = clause.split()
    first, *rest = words
    if not first.isascii():
        verbs = [first, *(word for word in rest[:2] if _VERB_KINDS & lexicon.kinds([word]))]
        is_infinitive = _INFINITIVE.match(first) and len(words) < 4
        return bool(is_infinitive) or any(_RUSSIAN_ORDER.match(verb) and not _NO_ORDER.match(verb) for verb in verbs)
    if _COPULA.search(_SUBORDINATE.sub("", clause)):
        return False
    if _VERBS.match(first) or (_VERB_KINDS & lexicon.kinds([first]) and not first.endswith("ing")):
        return True
    return bool(rest and _OBJECT.match(rest[0]) and not _NO_VERB.match(first))


def _is_fragment(line: str, unfamiliar: int) -> bool:
    """Return whether a line is like "a size up" or "volume forty": short, familiar, and with no subject or verb."""
    count = len(line.split())
    is_bare = not _FINITE.search(line) and not _states(line)
    has_number = numbers.number(line.split()) is not None
    allowed_unfamiliar = 1 if count < 3 or has_number else 0
    return count <= _LONGEST_FRAGMENT and is_bare and unfamiliar <= allowed_unfamiliar


def _states(line: str) -> bool:
    return bool(_COPULA.search(line) or _RUSSIAN_FINITE.search(line))
