"""The repositories that simulated sessions edit, so that their changes are real ones."""

import contextlib
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.demo import texts

_EDITS = {"billing-api": (texts.WEBHOOK_DIFF, texts.LOGGING_DIFF), "edge-proxy": (texts.RETRY_DIFF,)}


def folder_of(project: str) -> Path:
    return Path.home() / "code" / project


def create(project: str, branch: str) -> None:
    """Create a project's repository, with the lines that its sessions are going to change."""
    folder = folder_of(project)
    if folder.exists():
        return
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    for diff in _EDITS.get(project, ()):
        path = _file(folder, diff)
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(_side(diff, "-") + "\n")
    with contextlib.suppress(JarvisError):  # without git, only the view of changes is lost
        run("git", "init", cwd=folder)
        if project in _EDITS:
            run("git", "add", ".", cwd=folder)
            run("git", "-c", "user.name=Demo", "-c", "user.email=demo@localhost", "commit", "-m", "Start", cwd=folder)


def apply(folder: Path, diff: str) -> None:
    path = _file(folder, diff)
    path.write_text(path.read_text().replace(_side(diff, "-"), _side(diff, "+")))


def _file(folder: Path, diff: str) -> Path:
    return folder / diff.partition("\n")[0].removeprefix("--- a/")


def _side(diff: str, sign: str) -> str:
    """Return the text before or after a diff of one hunk."""
    _, _, header, *lines = diff.splitlines()
    return "\n".join([header.rpartition("@@ ")[2], *(line[1:] for line in lines if line[0] in (" ", sign))]) + "\n"
