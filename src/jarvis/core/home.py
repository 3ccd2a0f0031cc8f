"""Where Jarvis keeps its state."""

import os
from pathlib import Path

from jarvis.core.errors import JarvisError

_MARKER = ".jarvis-mission-control"
_CLUTTER = {".DS_Store", "lost+found"}


class Home:
    """`~/.jarvis`, or the folder that `JARVIS_HOME` names."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = (root or Path(os.environ.get("JARVIS_HOME") or "~/.jarvis")).expanduser().absolute()
        self.socket = self.root / "run.sock"
        self.pid_file = self.root / "daemon.pid"
        self.database = self.root / "jarvis.db"
        self.settings = self.root / "settings.json"
        self.setup_record = self.root / "setup.json"
        self.plugins = self.root / "plugins.txt"
        self.log = self.root / "daemon.log"
        self.hook = self.root / "bin" / "jarvis-hook"
        self.spool = self.root / "spool"
        self.desktop_lock = self.root / "desktop.lock"
        self.field_lock = self.root / "field.lock"  # the tray holds it while the quick panel's field is open
        self.readings = self.root / "readings"
        self.receipts = self.root / "receipts"
        self.runs = self.root / "r"  # short, as sockets live there
        self.tmux_socket = self.root / "tmux.sock"

    def check_ours(self) -> None:
        """Raise an error if the folder is another program's. Others are called Jarvis too, and use the same name."""
        if (self.root / _MARKER).exists() or not self.root.exists():
            return
        found = [self.root.name]
        if self.root.is_dir():
            found = sorted(set(os.listdir(self.root)) - _CLUTTER)
        if found and _MARKER not in found:
            raise JarvisError(
                f"{self.root} belongs to another program (it holds {', '.join(found[:3])}), so it was left untouched. "
                "Set JARVIS_HOME to another folder."
            )

    def claim(self) -> None:
        """Create the folder, private to the user, unless it is someone else's."""
        self.check_ours()
        if not (self.root / _MARKER).exists():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / _MARKER).touch()
        if self.root.stat().st_mode & 0o077:
            self.root.chmod(0o700)
