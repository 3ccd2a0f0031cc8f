"""What pi asks before a session begins."""

import os
from pathlib import Path

from jarvis.core.files import read_text
from jarvis.core.reading import exists
from jarvis.harness.patches import open_json
from jarvis.harness.pi import config_dir

_RESOURCES = ("settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md", "APPEND_SYSTEM.md")


def asks_for_trust(folder: str) -> bool:
    """Return whether pi asks to trust this folder. It does if the folder has resources that no decision covers."""
    project = Path(os.path.realpath(folder))
    lineage = [project, *project.parents]
    resources = [project / ".pi" / name for name in _RESOURCES]
    resources += [each / ".agents" / "skills" for each in lineage if each != Path.home().resolve()]
    if not any(map(exists, resources)):
        return False
    if open_json(read_text(config_dir() / "settings.json")).get("defaultProjectTrust") in ("always", "never"):
        return False
    decisions = open_json(read_text(config_dir() / "trust.json"))
    return not any(isinstance(decisions.get(str(each)), bool) for each in lineage)
