"""The paths that no run may read or write, whatever its tools."""

import os
from pathlib import Path

from jarvis.core.home import Home
from jarvis.core.sandbox import Sandbox
from jarvis.core.settings.runs import RunSettings
from jarvis.harness import ACP, config_folders, offering
from jarvis.harness.runner import folders_between, runner_of
from jarvis.runs.folders import definitions_of, moved_around
from jarvis.runs.project import trusted_projects

_SECRETS = (
    *(".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", ".config/gh", ".config/gcloud", ".kube"),
    *(".docker/config.json", ".pypirc"),
)
_RUN_AT_LOGIN = (
    *(".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"),
    *(".config", ".gitconfig", ".local/bin", "Library/LaunchAgents"),
)


def hidden_paths(home: Home) -> tuple[str, ...]:
    databases = (path for pattern in ("*.db", "*.db-wal") for path in home.root.glob(pattern))
    secrets = (home.root / name for name in ("signin.key", "private", "backups", "dictations"))
    ours = (home.settings, *databases, *secrets, home.runs)
    logins = (path for name in (*offering("runner"), ACP) for path in runner_of(name).logins())
    return tuple(str(path) for path in (*(Path.home() / name for name in _SECRETS), *ours, *logins))


def run_at_login() -> tuple[str, ...]:
    return (*(str(Path.home() / name) for name in _RUN_AT_LOGIN), "/etc")


def read_only_paths(cwd: str) -> tuple[str, ...]:
    """What would run later outside the sandbox, or change what later runs may do."""
    git = (".git",) if os.path.isfile(f"{cwd}/.git") else (".git/hooks", ".git/config")
    agents = (path for name in (*offering("runner"), ACP) for path in runner_of(name).project_settings())
    return (
        *(f"{cwd}/{name}" for name in (".jarvis", *git, *agents)),
        *map(str, moved_around(cwd)),
        *(path for path in run_at_login() if not f"{cwd}/".startswith(f"{path}/")),
    )


def projects_inside(cwd: str, home: Home) -> tuple[str, ...]:
    """The definitions of the trusted projects below a run's folder, as in a monorepo."""
    root = Path(cwd).resolve()
    inner = (project for project in map(Path, trusted_projects(home)) if root in project.parents)
    paths = (project / name for project in inner for name in definitions_of(project))
    return tuple(f"{cwd}/{path.relative_to(root)}" for path in paths if os.path.isdir(path))


def sandbox_for(cwd: str, home: Home, settings: RunSettings, *readable: str, network: bool = False) -> Sandbox:
    guarded = [path for path in (*read_only_paths(cwd), *projects_inside(cwd, home)) if path.startswith(f"{cwd}/")]
    return Sandbox(
        hidden=(*hidden_paths(home), str(home.root), *config_folders()),
        readable=(*guarded, *readable),
        writable=settings.checks_may_write,
        network=network or settings.checks_use_network,
        pinned=folders_between(cwd, (*guarded, *readable)),
    )
