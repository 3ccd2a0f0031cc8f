"""Reading the user's answer to a question of the assistant's. Anything unclear is no answer."""

import re
from collections.abc import Sequence

from jarvis.assistant.router.names import mentioned

_LONGEST = 200
_FILLER = r"please|jarvis|hey|thanks|thank you|now|пожалуйста|джарвис|спасибо"
_YES = (
    r"yes|yeah|yep|yup|sure|ok|okay|correct|confirm(ed)?|(let's )?go ahead|go for it"
    r"|(do|send|confirm) (it|that)|send|i confirm"
    r"|да|ага|давай|конечно|подтверждаю|подтверди|отправ(ь|ляй)|выполняй|хорошо|ок|окей|верно"
)
_NO = (
    r"no|nope|stop|wait|abort|hold on|never ?mind|(cancel|forget|scratch|undo)( it| that)?|neither|none"
    r"|(don'?t|do not)( (send|do|approve|allow)( it| that)?)?"
    r"|нет|стоп|стой|отмена|отмени(ть)?|отбой|подожди|забудь|не (надо|нужно|отправляй|разрешай)"
)
_PLAIN = r"[\w\s.,;:!'’\"«»“”…—–\ufeff-]*"  # a question mark or an emoji can turn a yes around
_VERBS = {
    "approve": r"(approve|allow)( it| that)?|разреш(и|аю|ай)|одобряю",
    "deny": r"(deny|reject|refuse)( it| that)?|отклон(и|яю|яй)|откажи|запрети",
}
_ORDINALS = (
    "first|one|1|перв\\w+|один",
    "second|two|2|втор\\w+|два",
    "third|three|3|трет\\w+|три",
    "fourth|four|4|четв[её]рт\\w+|четыре",
    "fifth|five|5|пят\\w+",
)


def yes_or_no(text: str, verb: str = "") -> bool | None:
    """Return True for a plain yes, False for a no, and otherwise None. Saying the read-back's `verb` counts as yes."""
    words = _words(text)
    yes = _YES
    if verb in _VERBS:
        yes += f"|{_VERBS[verb]}"
    if re.fullmatch(rf"(({_NO}) ?)+", words):
        return False
    if re.fullmatch(_PLAIN, text) and re.fullmatch(rf"(({yes}) ?)+", words):
        return True
    return None


def ordinal(text: str) -> int | None:
    """Return the index, from 0, that an answer such as "the second one" names."""
    for index, number in enumerate(_ORDINALS):
        if re.fullmatch(rf"((the|option|number|вариант|номер) )*({number})( (one|option|вариант))?", _words(text)):
            return index
    return None


def picked(text: str, labels: Sequence[str]) -> int | None:
    """Return the index of the option that an answer names, by its number or its label."""
    index = ordinal(text)
    if index is not None:
        return index if index < len(labels) else None
    name = mentioned(re.sub(r"^(the|to|in|for|в|для) | (one|session|project)$", "", _words(text)), labels)
    if name and labels.count(name) == 1:
        return labels.index(name)
    return None


def _words(text: str) -> str:
    if len(text) > _LONGEST:  # its beginning alone could say the opposite of the whole
        return ""
    words = " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))
    return " ".join(re.sub(rf"\b({_FILLER})\b", "", words).split())
