"""Package caches that a sandbox may write.

The user's own caches are never shown, since their other projects run what is in them. Workers and checks have one
cache each for a project, so that a worker who edits a dependency cannot make a check pass.
"""

import os
import tempfile
from pathlib import Path
from typing import Literal

from jarvis.core.errors import JarvisError
from jarvis.workspace.folders import copy_tree, remove_tree

Role = Literal["workers", "checks"]

_FOLDERS = {
    "XDG_CACHE_HOME": "xdg",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "POETRY_CACHE_DIR": "poetry",
    "PRE_COMMIT_HOME": "pre-commit",
    "npm_config_cache": "npm",
    "pnpm_config_store_dir": "pnpm",
    "PNPM_HOME": "pnpm-home",  # where pnpm keeps the version that a project pins
    "YARN_GLOBAL_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "COREPACK_HOME": "corepack",
    "CARGO_HOME": "cargo",
    "GOPATH": "go",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
    "MAVEN_USER_HOME": "maven",
}
_SETTINGS = {
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "POETRY_KEYRING_ENABLED": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    # A hard link would let an edit in the workspace change the cache.
    "UV_LINK_MODE": "copy",
    "pnpm_config_package_import_method": "clone-or-copy",
}


def cache_of(store: Path, role: Role) -> Path:
    return store / f"cache-{role}"


def cache_variables(cache: Path) -> dict[str, str]:
    """Return the variables that send each tool to this cache. Most tools ignore XDG_CACHE_HOME on macOS."""
    variables = {name: str(cache / folder) for name, folder in _FOLDERS.items()}
    variables["JAVA_TOOL_OPTIONS"] = f'-Dmaven.repo.local="{cache}/maven/repository"'
    return variables | _SETTINGS


def cache_files(cache: Path) -> dict[str, str]:
    """Return the settings that go in HOME. Before 11, pnpm takes only npm's variables, and npm warns of them."""
    settings = f"store-dir={cache}/pnpm\npackage-import-method=clone-or-copy\n"
    return dict.fromkeys((".config/pnpm/rc", "Library/Preferences/pnpm/rc"), settings)


def seed_for_workers(store: Path) -> None:
    """Start the workers' cache as a copy of the checks', so that nothing is downloaded twice. It blocks."""
    source = cache_of(store, "checks")
    destination = cache_of(store, "workers")
    if destination.exists() or not source.exists():
        return
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=store))
    try:
        copy_tree(source, draft / "cache")
        os.rename(draft / "cache", destination)
    except (JarvisError, OSError):  # another worker was first, or a check changed the cache during the copy
        destination.mkdir(exist_ok=True)
    finally:
        remove_tree(draft)
