"""Taking secrets out of text that is shown on a lock screen, spoken, or sent off the machine."""

import re

MASK = "•••"
LONGEST_CHARACTERS = 20_000

_VALUE = r"""(?P<secret>"[^"\n]*"?|'[^'\n]*'?|[^\s"'&;,]+)"""
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|pwd|pass|credentials?|(?:api|access|private|auth)[_-]?key|[_-]key)"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))",
        r"(?i)\b(?:bearer|authorization:\s*(?:basic|token|bot)|cookie:)\s+(?P<secret>[^\s\"']{6,})",
        r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]+)@",
        rf"(?i){_NAME}(?:[_-]\w{{1,20}})?[\"']?\s{{0,3}}[=:]\s{{0,3}}{_VALUE}",
        rf"(?i)(?<!\S)--?[\w-]{{0,30}}{_NAME}\s+(?!-){_VALUE}",
        r"(?<!\S)(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']+)",
        rf"\b(?:mysql\w*|mariadb|sshpass|docker login|redis-cli)\b[^\n;|&]{{0,200}}? -[pa] ?{_VALUE}",
        r"\b(?P<secret>(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza|ya29\.|eyJ)[\w.-]{16,})",
        r"\b(?P<secret>A[KS]IA[A-Z0-9]{16}|\d{8,10}:[\w-]{35})",
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>\S+)",
    )
]
_LONG_WORD = re.compile(r"[A-Za-z0-9+]{32,}")


def redact(text: str) -> str:
    """Mask the secrets in a text, and cut a long one. It goes by shape, so an ordinary word as a password is missed."""
    text = text[:LONGEST_CHARACTERS]
    for pattern in _PATTERNS:
        text = pattern.sub(_masked, text)
    return _LONG_WORD.sub(_masked_if_random, text)


def _masked(found: re.Match[str]) -> str:
    start, end = (index - found.start() for index in found.span("secret"))
    return found[0][:start] + MASK + found[0][end:]


def _masked_if_random(found: re.Match[str]) -> str:
    """Mask a long word with digits and both cases. A commit id has no capitals, and an identifier has few digits."""
    word = found[0]
    if len(re.findall(r"\d", word)) >= 3 and word != word.lower() and word != word.upper():
        return MASK
    return word
