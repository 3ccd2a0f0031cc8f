"""Whether a path stays inside the project and clear of secrets."""

import fnmatch
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from jarvis import harness
from jarvis.rules.model import NotUnderstoodError

_SECRET = re.compile(
    r"""(^|[/:])(
        \.env(?!\.(example|sample|template|dist)$)([._-][^/:]*|rc)? | [^/:]+\.env | \.dev\.vars
        | \.(ssh|aws|azure|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|mcp\.json)
        | \.git/config | settings\.local\.json | id_(rsa|dsa|ecdsa|ed25519)[^/:]* | kubeconfig | \.\w+_history
        | [^/:]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)(\.(bak|backup|old|json))?
        | ([^/:]*[._-])?(secrets?|credentials?|passwords?|api[_-]?keys?|service[_-]?account[^/:]*)
          (\.\w+)?\.(json|ya?ml|toml|txt|ini|xml|csv|enc|properties)
        | \.?(secrets?|credentials) | \.token | (auth|token)\.(json|txt)
    )(/|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# Whoever writes one of these decides what runs later, or what the agent may do.
_AGENTS_CONFIG = [path for name in harness.BUILT_IN for path in harness.find(name).project_config]
_CONTROLLING_PATHS = (".git", ".jarvis", ".husky", ".vscode", *_AGENTS_CONFIG)
_CONTROLLING = re.compile(rf"(^|/)({'|'.join(map(re.escape, _CONTROLLING_PATHS))})(/|$)", re.IGNORECASE)
_STREAMS = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
_GENERATED = {".git", "node_modules", ".venv", "venv", "__pycache__", "target", ".mypy_cache", ".tox", ".next"}
_SEARCHED_ENTRIES = 20_000


class Place(NamedTuple):
    """Where a command runs. `root` is the real path of the project's checkout."""

    root: str
    folder: str

    def resolve(self, path: str) -> str:
        return os.path.realpath(os.path.join(self.folder, path))

    def holds(self, real: str) -> bool:
        """Return whether a real path is in the project. The home folder, and any above it, is no project."""
        home = os.path.realpath(os.path.expanduser("~"))
        if f"{home}/".startswith(f"{self.root.rstrip('/')}/"):
            return False
        return real == self.root or real.startswith(f"{self.root}/")

    def objection(self, path: str, *, writes: bool = False) -> str | None:
        """Return why a path must not be touched without asking, or None."""
        if path in _STREAMS:
            return None
        real = self.resolve(path)
        if not self.holds(real):
            return f"{path} is outside the project"
        inside = real[len(self.root) :]
        if is_secret(inside) or is_secret(path.removeprefix(self.root)):
            return f"{path} may hold a secret"
        if writes and _CONTROLLING.search(inside):
            return f"{path} controls what runs in the project"
        return None

    def exposed(self, path: str, *, hidden: bool = True, follows: bool = False, names: Sequence[str] = ()) -> list[str]:
        """Return the first secret that a recursive search of a folder would read, or a link that it may follow to one.

        `names` are the patterns of file names to which the search is limited.
        """
        if self.objection(path):
            return []
        folders = [self.resolve(path)]
        count = 0
        while folders:
            for entry in _entries(folders.pop()):
                count += 1
                if count > _SEARCHED_ENTRIES:
                    raise NotUnderstoodError(f"{path} has too many files to check for secrets")
                if entry.name in _GENERATED or (not hidden and entry.name.startswith(".")):
                    continue
                if follows and entry.is_symlink() and entry.is_dir():
                    raise NotUnderstoodError(f"it follows the link {entry.path}")
                if follows and entry.is_symlink() and self.objection(entry.path):
                    return [entry.path]
                is_folder = entry.is_dir(follow_symlinks=False)
                is_searched = is_folder or not names or any(fnmatch.fnmatch(entry.name, name) for name in names)
                if is_searched and (is_secret(entry.name) or entry.path.endswith("/.git/config")):
                    return [entry.path]
                if is_folder:
                    folders.append(entry.path)
        return []


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
