"""Finds and reads a project's instruction files, such as AGENTS.md, for runs, which load none of its settings.

They are read outside the sandbox, and a worker may have written them. So no link or import leads out of the project.
"""

import contextlib
import io
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.git import root_of
from jarvis.core.reading import read_bytes
from jarvis.harness.runner import Job

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
RULES = ".claude/rules"

_FILE_CHARACTERS = 200_000
_CONVENTIONS_CHARACTERS = 40_000
_IMPORT_DEPTH = 5
_MOST_FILES = 200
_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]+`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")


def conventions(project: Path) -> str:
    """Return the instruction files of a user's checkout, with what they import, cut to a size that fits a brief."""
    root = project.resolve()
    files = files_in([root], *CLAUDE_FILES, "AGENTS.override.md", "AGENTS.md")
    files += markdown_in(root / RULES, root)
    text = quoted(with_imports(files, lambda file: may_import(file, root)), relative_to=root)
    if len(text) > _CONVENTIONS_CHARACTERS:
        return f"{text[:_CONVENTIONS_CHARACTERS]}\n\n[The rest is left out.]"
    return text


def project_folders(job: Job) -> list[Path]:
    """Return the folders from the repository's root down to the run's."""
    cwd = Path(job.cwd).resolve()
    root = root_of(str(cwd)) or cwd
    return [folder for folder in (*reversed(cwd.parents), cwd) if folder.is_relative_to(root)]


def checkout_folders(job: Job) -> list[Path]:
    """Return the same folders in the user's own checkout, or none if they do not trust it."""
    if not job.trusted_project:
        return []
    folders = project_folders(job)
    checkout = Path(job.trusted_project).resolve()
    if checkout in folders:  # the run works in the checkout itself
        return folders[folders.index(checkout) :]
    return [checkout / folder.relative_to(folders[0]) for folder in folders]


def project_files(job: Job, *names: str) -> list[Path]:
    """Return the files with these names in the run's folder, and in those above it."""
    return [file for file in files_in(project_folders(job), *names) if not is_hidden(file, job)]


def files_in(folders: list[Path], *names: str) -> list[Path]:
    """Return the real files with these names in the folders, except any that lie outside the first."""
    candidates = (folder / name for folder in folders for name in names)
    found = (file.resolve() for file in candidates if os.path.isfile(file))
    return [file for file in dict.fromkeys(found) if file.is_relative_to(folders[0])]


def markdown_in(folder: Path, root: Path = Path("/")) -> list[Path]:
    """Return the real Markdown files at any depth in the folder, except any that lie outside `root`."""
    found = (file.resolve() for file in sorted(folder.rglob("*.md")) if os.path.isfile(file))
    return [file for file in found if file.is_relative_to(root)][:_MOST_FILES]


def is_hidden(file: Path, job: Job) -> bool:
    return any(file.is_relative_to(os.path.realpath(path)) for path in job.hidden)


def may_import(file: Path, root: Path) -> bool:
    """Return whether a file is the project's to show. One that git ignores, such as .env, must be Markdown."""
    if not file.is_relative_to(root) or ".git" in file.relative_to(root).parts:
        return False
    return file.suffix == ".md" or bool(_git_files(root, "--cached", "--others", "--", f":(literal){file}"))


def with_imports(files: Iterable[Path], is_allowed: Callable[[Path], bool]) -> list[Path]:
    """Return the files, followed by those that they name with `@path` outside code, as Claude Code reads them."""
    found = list(dict.fromkeys(files))
    newest = list(found)
    for _ in range(_IMPORT_DEPTH):
        named = dict.fromkeys(path for file in newest for path in _imports_of(file))
        newest = [path for path in named if path not in found and is_allowed(path)][:_MOST_FILES]
        found += newest
    return found


def nested_note(job: Job, name: str) -> str:
    """Return a note of the instruction files further down, which a session reads when it comes to their folder."""
    files = _git_files(Path(job.cwd), "--", f":(glob)*/**/{name}")
    others = [file for file in files if file != f".claude/{name}"][:_MOST_FILES]
    if not others:
        return ""
    return f"Before you work in the folder of one of these files, read it: {', '.join(others)}"


def quoted(files: Iterable[Path], relative_to: Path | None = None) -> str:
    """Return the text of each file, under a line that names it."""
    parts = []
    for file in filter(os.path.isfile, files):
        name = file.relative_to(relative_to) if relative_to else file
        parts.append(f"From {name}:\n\n{text_of(file)}")
    return "\n\n".join(parts)


def text_of(file: Path) -> str:
    """Return the start of a file, or nothing if it cannot be read."""
    try:
        data = read_bytes(file, limit=4 * _FILE_CHARACTERS)  # a character takes up to four bytes
    except OSError:
        return ""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace")
    return text.read(_FILE_CHARACTERS).replace("\0", "")


def _imports_of(file: Path) -> list[Path]:
    paths = []
    for written in _IMPORT.findall(_CODE.sub("", text_of(file))):
        name = os.path.expanduser(written.replace("\\ ", " "))
        spellings = (file.parent / name, file.parent / name.rstrip(".,;:)"))
        paths += [path.resolve() for path in spellings if os.path.isfile(path)][:1]
    return paths


def _git_files(folder: Path, *arguments: str) -> list[str]:
    with contextlib.suppress(JarvisError):
        listed = run(
            "git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--exclude-standard", *arguments, cwd=folder
        )
        return list(filter(None, listed.split("\0")))
    return []
