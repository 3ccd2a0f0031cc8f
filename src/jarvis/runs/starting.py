"""The files that a project starts with."""

import os
import re
from pathlib import Path
from typing import Literal

from jarvis.core.errors import FieldError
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
    return _create(folder_for(project, kind), kind, name)


def folder_for(project: Path, kind: FileKind) -> Path:
    check_no_stand_in(project)
    folders = folders_of(project)
    return project / {"agent": folders.agents, "todo": folders.todos, "primitive": ".jarvis/primitives"}[kind]


def new_path(folder: Path, name: str, field: str) -> Path:
    """Return the path for a new Markdown file with this name, which was typed into `field`."""
    name = name.strip().removesuffix(".md")
    if not re.fullmatch(r"[^\W_][\w .-]{0,59}", name):
        raise FieldError("A name has up to 60 letters, digits, spaces, dots and dashes.", field, "file_name")
    path = folder / f"{name}.md"
    if os.path.lexists(path):
        raise FieldError(f"{path} exists already.", field, "taken")
    return path


def _create(folder: Path, kind: FileKind, name: str) -> Path:
    """Write a new file from its template. Nothing is overwritten."""
    path = new_path(folder, name, "name")
    template = {"agent": _AGENT, "todo": _TODO}.get(kind) or (SHIPPED / "_template.md").read_text("utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(fill(template, {"name": path.stem}), "utf-8")
    return path


def initialise(project: Path) -> list[Path]:
    """Put an example in each of a project's folders that is missing, and return the files that were made."""
    examples: dict[FileKind, str] = {"agent": "reviewer", "todo": "tasks"}
    missing = [kind for kind in examples if not folder_for(project, kind).exists()]
    return [create_in_project(project, kind, examples[kind]) for kind in missing]
