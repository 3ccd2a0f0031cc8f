"""The files that a project starts with."""

import re
from pathlib import Path
from typing import Literal

from jarvis.core.errors import InvalidError
from jarvis.runs.builds.primitives import SHIPPED
from jarvis.runs.documents import fill
from jarvis.runs.folders import check_no_stand_in, folders_of

FileKind = Literal["agent", "todo", "primitive"]

_AGENT = """\
---
name: {{name}}
description: Reviews the project's code, and reports what should be mended first
# Allowed without asking, inside the project and the sandbox. Anything else is asked for in the inbox.
tools: Read, Glob, Grep
# schedule: 0 7 * * 1-5
# on_change: daily
---

Review this project's code. Report the three problems that matter most, each with its file, its line and a fix.
"""
_TODO = """\
# {{name}}

<!-- Run one with `jarvis todo run ID`. Its box is ticked when the run succeeds and its check passes. -->

- [ ] [LOW] Describe this project in a paragraph, in ABOUT.md
  ```agent-parameters
  check: test -s ABOUT.md
  ```
"""


def create_file(folder: Path, kind: FileKind, name: str) -> Path:
    """Make a file from its template in `folder`, which is Jarvis's home."""
    return _create(folder / f"{kind}s", kind, name)


def create_in_project(project: Path, kind: FileKind, name: str) -> Path:
    return _create(_folder_for(project, kind), kind, name)


def _folder_for(project: Path, kind: FileKind) -> Path:
    check_no_stand_in(project)
    folders = folders_of(project)
    return project / {"agent": folders.agents, "todo": folders.todos, "primitive": ".jarvis/primitives"}[kind]


def _create(folder: Path, kind: FileKind, name: str) -> Path:
    """Write a new file from its template. Nothing is overwritten."""
    name = name.strip().removesuffix(".md")
    if not re.fullmatch(r"[^\W_][\w .-]{0,59}", name):
        raise InvalidError("A name has up to 60 letters, digits, spaces, dots and dashes.")
    template = {"agent": _AGENT, "todo": _TODO}.get(kind) or (SHIPPED / "_template.md").read_text("utf-8")
    path = folder / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        raise InvalidError(f"{path} exists already.")
    path.write_text(fill(template, {"name": name}), "utf-8")
    return path


def initialise(project: Path) -> list[Path]:
    """Put an example in each of a project's folders that is missing, and return the files that were made."""
    examples: dict[FileKind, str] = {"agent": "reviewer", "todo": "tasks"}
    missing = [kind for kind in examples if not _folder_for(project, kind).exists()]
    return [create_in_project(project, kind, examples[kind]) for kind in missing]
