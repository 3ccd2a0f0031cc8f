"""What the hook needs in Jarvis's home."""

from pathlib import Path

from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home


def hook_script() -> str:
    return Path(__file__).with_name("jarvis-hook.sh").read_text(encoding="utf-8")


def install_runtime(home: Home) -> None:
    """Claim the home and bring the hook script up to date. It writes nothing when all is in place."""
    home.claim()
    for folder in (home.hook.parent, home.spool, home.spool.with_suffix(".answers")):
        folder.mkdir(mode=0o700, exist_ok=True)
    script = hook_script()
    if read_text(home.hook) != script:
        write_text(home.hook, script, 0o700)
    if not home.hook.stat().st_mode & 0o100:
        home.hook.chmod(0o700)
