"""Working out how a project installs and is tested from its own files, without running any of its code."""

from jarvis.workspace.detection import cargo, go, maven, node, python
from jarvis.workspace.detection.assembly import recipe_of
from jarvis.workspace.detection.worktree_config import CONFIG_FILES, script_variables

PUBLIC_HOSTS = (*cargo.HOSTS, *go.HOSTS, *maven.HOSTS, *node.HOSTS, *node.YARN_HOSTS, *python.HOSTS)

__all__ = ["CONFIG_FILES", "PUBLIC_HOSTS", "recipe_of", "script_variables"]
