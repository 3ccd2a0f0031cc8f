"""The environment variables that every run and every check inherits."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from jarvis.harness.runner import RUN_VARIABLE

_PROXY_NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
PROXIES = (*_PROXY_NAMES, *map(str.lower, _PROXY_NAMES))
OF_THE_USER = ("USER", "LOGNAME", "SHELL", "LANG", "LC_*", "TZ", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS")
"""What a command gets even in a scratch HOME."""
BASICS = (
    *("HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LC_*", "TMPDIR"),
    *("XDG_*_HOME", "XDG_RUNTIME_DIR", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "JARVIS_HOME", RUN_VARIABLE),
    *PROXIES,
)


def matching(patterns: Iterable[str], variables: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the variables whose names fit a pattern. By default they are this process's own."""
    source = os.environ if variables is None else variables
    return {name: value for pattern in patterns for name, value in source.items() if fnmatchcase(name, pattern)}
