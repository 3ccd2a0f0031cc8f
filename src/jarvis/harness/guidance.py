"""A run loads none of a project's settings, so Jarvis hands over its instruction files, such as AGENTS.md."""

from collections.abc import Iterable
from pathlib import Path

from jarvis.core.git import root_of
from jarvis.harness.runner import Job


def project_folders(job: Job) -> list[Path]:
    """From the repository's root down to the run's folder."""
    cwd = Path(job.cwd).resolve()
    root = root_of(str(cwd)) or cwd
    return [folder for folder in (*reversed(cwd.parents), cwd) if folder.is_relative_to(root)]


def project_files(job: Job, *names: str) -> list[Path]:
    """They are read outside the sandbox, so a link may not lead out of the project."""
    folders = project_folders(job)
    found = (file.resolve() for folder in folders for name in names if (file := folder / name).is_file())
    own = (file for file in found if file.is_relative_to(folders[0]))
    return [file for file in dict.fromkeys(own) if not any(map(file.is_relative_to, job.hidden))]


def quoted(files: Iterable[Path]) -> str:
    return "\n\n".join(f"From {file}:\n\n{file.read_text('utf-8-sig', 'replace')}" for file in files if file.is_file())
