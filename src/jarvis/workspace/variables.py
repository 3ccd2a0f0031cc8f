"""The environment variables that every run and every check inherits."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from jarvis.harness.runner import RUN_VARIABLE

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
BASICS = (
    *("HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LC_*", "TMPDIR"),
    *("XDG_*_HOME", "XDG_RUNTIME_DIR", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "JARVIS_HOME", RUN_VARIABLE),
    *_PROXIES,
    *map(str.lower, _PROXIES),
)


def matching(patterns: Iterable[str]) -> dict[str, str]:
    return {name: value for pattern in patterns for name, value in os.environ.items() if fnmatchcase(name, pattern)}
