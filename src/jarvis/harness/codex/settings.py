"""Reading Codex's config.toml."""

import contextlib
import tomllib
from pathlib import Path

from jarvis.core.reading import read_bytes
from jarvis.harness.codex import config_dir
from jarvis.harness.codex.appserver import Json


def user_config() -> Json:
    return read_config(config_dir())


def read_config(folder: Path) -> Json:
    with contextlib.suppress(OSError, ValueError):  # Codex reports a broken one itself
        return tomllib.loads(read_bytes(folder / "config.toml").decode("utf-8-sig"))
    return {}


def table(config: Json, name: str) -> dict[str, Json]:
    """Return the tables inside the one of that name."""
    found = config.get(name)
    if not isinstance(found, dict):
        return {}
    return {key: value for key, value in found.items() if isinstance(value, dict)}
