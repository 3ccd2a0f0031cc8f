"""Text that is fit to be heard: no code, tables, addresses, hashes or secrets."""

import re

from jarvis.core.errors import InvalidError
from jarvis.core.redact import redact

MOST_CHARACTERS = 5000
_SENTENCE_CHARACTERS = 300
_UNSPOKEN = re.compile(
    r"""(?P<fence>```|~~~)[\s\S]*?(?:(?P=fence)|\Z)
    | ^[ \t]*\|.*$                                 # a row of a table
    | (?<=\])\([^)\s]*\)                           # where a link leads
    | `(?![\w .-]{1,30}`)[^`\n]*`                  # inline code, unless it is a plain word or two
    | \b(?:[a-z][a-z+]{1,9}://|www\.)\S*[^\s.,;:!?)]
    | (?<![\w/])[~.\w-]*(?:/[\w.-]+){2,}/?(?<!\.)  # a path
    | \b(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f]{7,}(?:-[\da-f]{4,})*\b
    | ^(?:[ ]{4}|\t).*$ | ^.*[ ]\|[ ].*$           # indented code, and a table without borders
    | <(?P<tag>code|pre)\b[\s\S]*?(?:</(?P=tag)>|\Z)
    | (?<![\w.@-])[\w.@-]*(?:\.[a-z]{2,}|localhost|\d\.\d+\.\d+)(?::\d+|[/?:](?=\w))\S*(?<![.,;!?)])
    | \b[a-z]:\\\S+
    | \S{41,}
    | ^[ \t]*[-+>][ \t]""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_PLAIN_CODE = re.compile(r"`([\w .-]{1,30})`")
_MARKS = re.compile(r"""[^\w\s.,;:!?'’"%$€₽+=/—–-]|_""")


def sentences(text: str) -> list[str]:
    if len(text) > MOST_CHARACTERS:
        raise InvalidError(f"The text is longer than {MOST_CHARACTERS:,} characters. Nothing was said.")
    words = _MARKS.sub(" ", _UNSPOKEN.sub(" ", _PLAIN_CODE.sub(r"\1", redact(text))))
    found = []
    for part in re.split(r"(?<=[.!?])\s+|\n", words):
        sentence = re.sub(r" ([.,;:!?])", r"\1", " ".join(part.split()))
        found += re.findall(rf"\S.{{0,{_SENTENCE_CHARACTERS}}}(?= |$)", sentence)
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def is_cyrillic(text: str) -> bool:
    return bool(re.search("[а-яё]", text, re.IGNORECASE))
