"""The optional tmux shim: a script in place of each agent's program, and the lines that put it on PATH."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.harness.installer import Installer
from jarvis.harness.patches import OwnFile, Patch
from jarvis.install.record import shims_folder

OPTION = "tmux-shim"

_BEGIN = "# >>> jarvis tmux shim >>>"
_END = "# <<< jarvis tmux shim <<<"
_BLOCK = re.compile(f"^{_BEGIN}\r?\n(?:.*\n){{1,2}}{_END}\r?$\n?", re.MULTILINE)


def script(home: Home, name: str, installer: Installer) -> Patch:
    values = {
        "NAME": name,
        "SOCKET": shlex.quote(str(home.tmux_socket)),
        "INTERACTIVE": " | ".join(("''", *installer.interactive_commands)),
        "HEADLESS": " | ".join(installer.headless_words),
    }
    template = Path(__file__).with_name("tmux-shim.sh").read_text(encoding="utf-8")
    content = re.sub("@([A-Z]+)@", lambda found: values[found[1]], template)
    return OwnFile(shims_folder(home) / name, "the tmux shim", content, option=OPTION, mode=0o700)


def shell_file() -> Path:
    """Return the file that the user's shell reads when a terminal opens."""
    shell = Path(os.environ.get("SHELL", "")).name
    home = Path.home()
    if shell == "zsh":
        return Path(os.environ.get("ZDOTDIR") or home) / ".zshrc"
    if shell == "fish":
        return Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "fish" / "config.fish"
    if shell == "bash" and sys.platform == "darwin":  # its terminals start login shells, which read the first of these
        profiles = [home / name for name in (".bash_profile", ".bash_login", ".profile")]
        return next(filter(Path.exists, profiles), profiles[0])
    if shell == "bash":
        return home / ".bashrc"
    raise JarvisError(f"The tmux shim supports bash, zsh and fish, but SHELL is {shell or 'not set'}.")


def path_patches(home: Home, files: Iterable[str]) -> list[Patch]:
    summary = "lines that put the tmux shim on PATH"
    return [_PathBlock(Path(file), summary, shims_folder(home), option=OPTION, mode=0o644) for file in files]


@dataclass
class _PathBlock(Patch):
    folder: Path

    def apply(self, text: str | None) -> str:
        text = text or ""
        block = "\n".join((_BEGIN, *self._lines(), _END, ""))
        if self.undo(text, None) != text:
            return self._replace(text, block)
        if text and not text.endswith("\n"):
            text += "\n"
        return text + block

    def undo(self, text: str, original: str | None) -> str:
        return self._replace(text, "")

    def _replace(self, text: str, block: str) -> str:
        """Return the text with this home's block replaced. The block of another Jarvis home stays."""

        def replacement(found: re.Match[str]) -> str:
            if shlex.quote(str(self.folder)) in found[0]:
                return block
            return found[0]

        return _BLOCK.sub(replacement, text)

    def _lines(self) -> list[str]:
        folder = shlex.quote(str(self.folder))
        if self.path.suffix == ".fish":
            return [f"set -gx PATH {folder} $PATH"]
        # Without checkhash, an open bash would keep calling the shim after it is deleted.
        return [f'export PATH={folder}:"$PATH"', 'if [ -n "${BASH_VERSION-}" ]; then shopt -s checkhash; fi']
