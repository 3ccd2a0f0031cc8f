"""The files that a project starts with."""

import re
from pathlib import Path
from typing import Literal

from jarvis.core.errors import InvalidError
from jarvis.runs.builds.primitives import SHIPPED
from jarvis.runs.documents import fill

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
    """`folder` is a project's `.jarvis`, or Jarvis's home. Nothing is overwritten."""
    if not re.fullmatch(r"[^\W_][\w .-]{0,59}", name := name.strip().removesuffix(".md")):
        raise InvalidError("A name has up to 60 letters, digits, spaces, dots and dashes.")
    template = {"agent": _AGENT, "todo": _TODO}.get(kind) or (SHIPPED / "_template.md").read_text("utf-8")
    path = folder / f"{kind}s" / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        raise InvalidError(f"{path} exists already.")
    path.write_text(fill(template, {"name": name}), "utf-8")
    return path


def initialise(project: Path) -> list[Path]:
    """Return the files that were made: an example in each folder that is missing."""
    examples: dict[FileKind, str] = {"agent": "reviewer", "todo": "tasks"}
    folder = project / ".jarvis"
    return [create_file(folder, kind, name) for kind, name in examples.items() if not (folder / f"{kind}s").exists()]
