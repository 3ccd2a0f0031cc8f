"""Working out how a project installs and is tested from its own files, without running any of its code."""

from jarvis.workspace.detection.assembly import recipe_of
from jarvis.workspace.detection.worktree_config import CONFIG_FILES, script_variables

__all__ = ["CONFIG_FILES", "recipe_of", "script_variables"]
