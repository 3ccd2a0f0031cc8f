"""The instruction files that a session of Claude Code would read, as text for a run's system prompt."""

from pathlib import Path

from jarvis.harness import guidance, shell
from jarvis.harness.claude import config_dir
from jarvis.harness.guidance import CLAUDE_FILES, RULES
from jarvis.harness.runner import Job


def instructions(job: Job) -> str:
    """Return what to add to the system prompt. Leaving out the user's settings leaves out their CLAUDE.md files too."""
    if job.trusted_project:
        parts = [guidance.quoted(_of_trusted_project(job)), guidance.nested_note(job, "CLAUDE.md")]
    else:
        parts = [guidance.quoted([config_dir() / "CLAUDE.md", *guidance.project_files(job, *CLAUDE_FILES)])]
    if job.sandbox and job.declares("Bash"):
        parts.append(shell.briefing(job.sandbox))
    return "\n\n".join(filter(None, parts))


def _of_trusted_project(job: Job) -> list[Path]:
    """Return the user's own files, the tree's, and those that only the checkout has, each with its imports."""
    users = [config_dir() / "CLAUDE.md", *guidance.markdown_in(config_dir() / "rules")]
    files = guidance.with_imports(users, lambda file: not guidance.is_hidden(file, job))

    tree = guidance.project_folders(job)
    files += _with_imports(_files_in(tree), tree[0], job)

    checkout = guidance.checkout_folders(job)
    lacking = [file for file in _files_in(checkout) if not (tree[0] / file.relative_to(checkout[0])).exists()]
    files += _with_imports(lacking, checkout[0], job)
    return list(dict.fromkeys(files))


def _files_in(folders: list[Path]) -> list[Path]:
    rules = [file for folder in folders for file in guidance.markdown_in(folder / RULES, folders[0])]
    return [*guidance.files_in(folders, *CLAUDE_FILES), *rules]


def _with_imports(files: list[Path], root: Path, job: Job) -> list[Path]:
    def is_allowed(file: Path) -> bool:
        return guidance.may_import(file, root) and not guidance.is_hidden(file, job)

    return guidance.with_imports(filter(is_allowed, files), is_allowed)
