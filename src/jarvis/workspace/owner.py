"""The environment in which a project's owner works. The shell that started the daemon plays no part in it."""

import contextlib
import functools
import json
import os
import pwd
import re
import time
from collections.abc import Mapping
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.sessions.state import digest
from jarvis.workspace.variables import PROXIES, matching

_TOOLS = (
    "UV|PIP|PIPX|POETRY|CONDA|PYENV|NPM_CONFIG|YARN|PNPM|BUN|COREPACK|NODE|NVM|FNM|VOLTA|MISE|ASDF|RUSTUP|CARGO|CGO"
    "|JAVA|MAVEN|GRADLE|SDKMAN|HOMEBREW|XDG|SSL|LC"
)
_KEPT = re.compile(
    rf"({_TOOLS})_\w+|GO[A-Z0-9]+|\w+_(HOME|ROOT|PROXY|CA_BUNDLE|CAINFO)"
    r"|CC|CXX|(C|CPP|CXX|LD|RUST)FLAGS|PKG_CONFIG_PATH|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET"
    r"|HOME|PATH|VIRTUAL_ENV|USER|LOGNAME|SHELL|LANG|TZ|SSH_AUTH_SOCK|GNUPGHOME|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)",
    re.IGNORECASE,
)
_SECRET = re.compile(r"TOKEN|PASSWORD|SECRET|_KEY$|_AUTH$|_IDENT$", re.IGNORECASE)
_OF_THE_NETWORK = (*PROXIES, "SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "*_CA_BUNDLE")
_LOGIN_SHELL_SECONDS = 600


def remember_environment(home: Home, repository: str, environment: Mapping[str, str]) -> None:
    """Save what a terminal in this project knows of its tools, for work that starts with no terminal."""
    home.claim()
    path = _record_of(home, repository)
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    write_text(path, json.dumps(_relevant(environment), indent=2) + "\n")


def owner_environment(home: Home, repository: str) -> dict[str, str]:
    """Return the environment that was last saved for the project, or else a new login shell's. It blocks."""
    saved = read_json(_record_of(home, repository), dict[str, str], exact=True)
    if saved is None:
        saved = _login_environment(str(Path.home()), int(time.time() // _LOGIN_SHELL_SECONDS))
    return matching(_OF_THE_NETWORK) | saved


def _record_of(home: Home, repository: str) -> Path:
    return home.root / "private" / "environments" / f"{digest(repository)}.json"


def _relevant(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if _KEPT.fullmatch(name) and not _SECRET.search(name)}


@functools.lru_cache(maxsize=1)
def _login_environment(home: str, period: int) -> dict[str, str]:
    """Ask the user's shell. It is interactive, because installers such as nvm's write to its interactive files."""
    environment = {"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"}
    environment |= matching(("USER", "LOGNAME", "LANG"))
    with contextlib.suppress(JarvisError, KeyError):
        shell = pwd.getpwuid(os.getuid()).pw_shell
        printed = run(shell, "-l", "-i", "-c", r"printf '\0'; /usr/bin/env -0", cwd=home, env=environment)
        environment |= dict(entry.split("=", 1) for entry in printed.split("\0")[1:] if "=" in entry)
    return _relevant(environment)
