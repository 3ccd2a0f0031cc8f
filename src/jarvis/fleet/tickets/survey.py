"""What Jarvis finds in a project, for its tickets and for the user to agree to."""

import glob
import os
import shlex
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import FieldError, InvalidError
from jarvis.core.git import branch_of, root_of
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.fleet.tickets.model import Rules
from jarvis.runs.folders import folders_of
from jarvis.runs.project import is_trusted
from jarvis.workspace.git import is_branch
from jarvis.workspace.owner import owner_environment
from jarvis.workspace.recipe import Recipe

RULES_FILE = ".jarvis/fleet.json"


class Survey(Struct, frozen=True, kw_only=True):
    """What Jarvis found in a project.

    `rules` are those of the project's .jarvis/fleet.json, and win over the `recipe` that was worked out.
    """

    repository: str
    target: str
    trusted: bool
    has_rules: bool
    rules: Rules
    recipe: Recipe
    subfolder: str = ""


def survey(home: Home, folder: str | None, target: str | None = None, *, has_typed_check: bool = False) -> Survey:
    """Read the project around a folder, and run nothing of it. It blocks."""
    from jarvis.workspace.detection import recipe_of

    root = None
    if folder and os.path.isdir(folder):
        root = root_of(os.path.realpath(folder))
    if not folder or not root:
        raise FieldError(f"{folder} is not in a git repository.", "repository", "repository", str(folder))
    written = read_json(Path(root, RULES_FILE), Rules)
    rules = written or Rules()
    rules = replace(rules, protect=(*rules.protect, *map(glob.escape, folders_of(Path(root)).moved())))
    if "\0" in f"{rules.check}{rules.setup}":
        raise InvalidError("A command cannot hold a NUL character.")
    target = target or rules.target or branch_of(root) or "HEAD"
    if not is_branch(root, target):
        raise InvalidError(f"{root} has no commit on a branch {target}. Commit first, or name the target.")

    subfolder = ""
    if has_typed_check:
        subfolder = os.path.realpath(folder).removeprefix(root).strip("/")
    return Survey(
        repository=root,
        target=target,
        trusted=is_trusted(home, Path(root)),
        has_rules=written is not None,
        rules=rules,
        recipe=recipe_of(Path(root), f"refs/heads/{target}", owner_environment(home, root), subfolder),
        subfolder=subfolder,
    )


def in_subfolder(check: str | None, subfolder: str) -> str | None:
    """Return a check that runs where it was typed. The shell leaves if the folder is gone, whatever follows."""
    if check and "\0" in check:
        raise InvalidError("A command cannot hold a NUL character.")
    if not check or not check.strip() or not subfolder:
        return check
    if subfolder.startswith("-"):
        subfolder = f"./{subfolder}"
    return f"cd {shlex.quote(subfolder)} || exit; {check}"


def findings(found: Survey) -> dict[str, list[str]]:
    """Return what the user agrees to by trusting the project, under a label each."""
    rules = found.rules
    recipe = found.recipe
    check = rules.check or recipe.check
    setup = [*recipe.install, *recipe.setup]
    if rules.setup:
        setup = [rules.setup]
    rows = {
        "Found": [", ".join(recipe.found)],
        "Set-up": setup,
        "Check": [check or "None was found. Give each ticket a check of its own."],
        "Copies": [", ".join(recipe.copied)],
        "Reaches": [", ".join((*recipe.hosts, *rules.registries, *(f"localhost:{port}" for port in rules.services)))],
    }
    return {label: lines for label, lines in rows.items() if any(lines)}
