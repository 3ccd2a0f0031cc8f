"""The sandbox of a plugin's process. Unlike a check, it sees nothing of the user's home that it has not declared."""

import os
import shlex
import sys
from pathlib import Path
from typing import BinaryIO, NamedTuple

import jarvis
from jarvis.core import confinement
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.home import Home
from jarvis.core.manifests import Manifest, folder_of, packages_of
from jarvis.core.plugins import Admitted
from jarvis.core.sandbox import Sandbox
from jarvis.harness import config_folders
from jarvis.runs import bounds
from jarvis.workspace.variables import BASICS, matching

_LOG_BYTES = 1 << 20


class Start(NamedTuple):
    """How to start a plugin's process."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    log: Path
    """It is outside the plugin's own folder, where the plugin could replace the file with a link."""

    def open_log(self) -> BinaryIO:
        """Open the log for appending, so that a crash's output outlasts the next start. A large log starts afresh."""
        if self.log.exists() and self.log.stat().st_size > _LOG_BYTES:
            return self.log.open("wb")
        return self.log.open("ab")


def check_paths(manifest: Manifest, home: Home) -> None:
    """Refuse a manifest that would read a secret, or write something that later runs outside the sandbox.

    This holds whatever the user has agreed to.
    """
    secret = [_real(path) for path in _secrets(home)]
    guarded = [*secret, *map(_real, (*bounds.run_at_login(), sys.prefix, sys.base_prefix)), *_code()]
    for path in (*manifest.read, *manifest.write):
        for barred in secret:
            if _real(path).is_relative_to(barred):
                raise InvalidError(f"It asks for {path}, but no plugin may see {barred}.")
    for path in manifest.write:
        for barred in guarded:
            if barred.is_relative_to(_real(path)) or _real(path).is_relative_to(barred):
                raise InvalidError(f"It asks to write {path}, but no plugin may write {barred}.")
        for other in (*manifest.read, *manifest.write):  # it could make that one a link to anywhere
            if _real(path) in map(_real, Path(other).parents):
                raise InvalidError(f"It asks for {other}, which is inside {path}. The outer one is enough.")


def start_of(plugin: Admitted, home: Home, verb: str) -> Start:
    """Make the plugin's folders, and return the sandboxed command that runs it. This blocks."""
    manifest = plugin.manifest
    assert manifest
    if not confinement.is_available():
        raise JarvisError(confinement.MISSING)
    check_paths(manifest, home)
    own = folder_of(home) / plugin.name
    for folder in (own.parent.parent, own.parent, own):
        folder.mkdir(mode=0o700, exist_ok=True)
    for path in map(_real, manifest.write):
        if not path.exists():
            path.mkdir(parents=True)
    # Links and import hooks in the hidden home would lead nowhere, so everything goes by its real path.
    code = dict.fromkeys((*_code(), *(_real(folder).parent for folder in packages_of(plugin.distribution))))
    python = _real(sys.executable)
    sees_home = any(Path.home().resolve().is_relative_to(_real(path)) for path in manifest.read)
    unseen = () if sees_home else (str(Path.home()),)
    bounded = Sandbox(
        hidden=(*_secrets(home), *unseen),
        sealed=unseen,
        readable=(*map(str, (*code, python, sys.prefix, sys.base_prefix)), *manifest.read),
        writable=manifest.write,
        network=manifest.network,
    )
    command = shlex.join(["exec", str(python), "-P", "-S", "-m", "jarvis.plugins", plugin.name, verb])
    variables = matching((*BASICS, *manifest.env)) | {
        "JARVIS_HOME": str(own),
        "PYTHONPATH": os.pathsep.join(map(str, code)),
    }
    argv = confinement.confined(command, str(own), str(own), bounded)
    return Start(argv, own.resolve(), variables, own.with_name(f"{plugin.name}.log"))


def _secrets(home: Home) -> tuple[str, ...]:
    return (*bounds.hidden_paths(home), str(home.root), *config_folders())


def _code() -> list[Path]:
    """Return the folders that Python imports from, except a working folder that happens to be on its path."""
    folders = (_real(path) for path in sys.path if path)
    wanted = (each for each in folders if each != Path.cwd() and not Path.home().resolve().is_relative_to(each))
    return [*wanted, _real(jarvis.__file__).parents[1]]


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
