"""How a project installs and is tested. A ticket stores its recipe, so a new field needs a default."""

from msgspec import Struct


class Recipe(Struct, frozen=True, kw_only=True):
    """Commands are for `sh`, and run at the project's root. Paths are relative to that root."""

    found: tuple[str, ...] = ()
    """What it was worked out from, for the user to read, such as `uv (uv.lock)`."""
    install: tuple[str, ...] = ()
    """The package managers' commands. What they make may be copied to the next workspace with the same `inputs`."""
    inputs: tuple[str, ...] = ()
    """Git's glob pathspecs for the tracked files on which the result of `install` depends."""
    requirements: tuple[str, ...] = ()
    """Lines for pip, from the owner's environment. A command finds them in the file `$JARVIS_REQUIREMENTS`."""
    setup: tuple[str, ...] = ()
    """The project's own commands for a new worktree. They run after `install`, every time."""
    check: str | None = None
    bins: tuple[str, ...] = ()
    """Folders that come first in PATH, such as `.venv/bin`."""
    build_caches: tuple[str, ...] = ()
    """Folders that may stay from one check to the next, because their tool knows when they are stale."""
    copied: tuple[str, ...] = ()
    """The ignored files of the user's checkout that the project lists for its worktrees."""
    named_by_setup: tuple[str, ...] = ()
    """Those of them that `setup` copies or links by itself."""
    hosts: tuple[str, ...] = ()
    """The registries of its package managers, and those that its own files name."""
