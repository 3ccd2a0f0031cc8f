"""The paths that no run may read or write, whatever its tools."""

import contextlib
import os
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.git import root_of
from jarvis.core.home import Home
from jarvis.core.sandbox import Sandbox
from jarvis.core.settings.runs import RunSettings
from jarvis.harness import ACP, config_folders, offering
from jarvis.harness.runner import Job, folders_between, runner_of
from jarvis.runs.folders import definitions_of, moved_around
from jarvis.runs.project import trusted_projects
from jarvis.workspace import access
from jarvis.workspace.caches import cache_of
from jarvis.workspace.folders import store_of
from jarvis.workspace.git import common_folder
from jarvis.workspace.variables import OF_THE_USER, matching

_SECRETS = (
    *(".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", ".config/gh", ".config/gcloud", ".kube"),
    *(".docker/config.json", ".pypirc"),
)
_RUN_AT_LOGIN = (
    *(".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"),
    *(".config", ".gitconfig", ".local/bin", "Library/LaunchAgents"),
)


def hidden_paths(home: Home) -> tuple[str, ...]:
    """Return the secrets that no run may read."""
    databases = (path for pattern in ("*.db", "*.db-wal") for path in home.root.glob(pattern))
    secrets = (home.root / name for name in ("signin.key", "private", "backups", "dictations"))
    ours = (home.settings, *databases, *secrets, home.runs)
    logins = (path for name in (*offering("runner"), ACP) for path in runner_of(name).logins())
    return tuple(str(path) for path in (*(Path.home() / name for name in _SECRETS), *ours, *logins))


def run_at_login() -> tuple[str, ...]:
    return (*(str(Path.home() / name) for name in _RUN_AT_LOGIN), "/etc")


def read_only_paths(cwd: str) -> tuple[str, ...]:
    """Return what no run may write: what would run later outside the sandbox, or change what later runs may do."""
    git = [".git/hooks", ".git/config"]
    if os.path.isfile(f"{cwd}/.git"):
        git = [".git"]
    agents = (path for name in (*offering("runner"), ACP) for path in runner_of(name).project_settings())
    return (
        *(f"{cwd}/{name}" for name in (".jarvis", *git, *agents)),
        *map(str, moved_around(cwd)),
        *(path for path in run_at_login() if not f"{cwd}/".startswith(f"{path}/")),
    )


def projects_inside(cwd: str, home: Home) -> tuple[str, ...]:
    """Return the folders of definitions of the trusted projects below a run's folder, as in a monorepo."""
    root = Path(cwd).resolve()
    inner = (project for project in map(Path, trusted_projects(home)) if root in project.parents)
    paths = (project / name for project in inner for name in definitions_of(project))
    return tuple(f"{cwd}/{path.relative_to(root)}" for path in paths if os.path.isdir(path))


def sandbox_for(cwd: str, home: Home, settings: RunSettings, *readable: str, network: bool = False) -> Sandbox:
    """Return the sandbox for a check that runs in `cwd`."""
    guarded = [path for path in (*read_only_paths(cwd), *projects_inside(cwd, home)) if path.startswith(f"{cwd}/")]
    return Sandbox(
        hidden=(*hidden_paths(home), str(home.root), *config_folders()),
        readable=(*guarded, *readable),
        writable=settings.checks_may_write,
        network=network or settings.checks_use_network,
        pinned=folders_between(cwd, (*guarded, *readable)),
    )


def unattended_sandbox(job: Job, home: Home, settings: RunSettings, *, runs_commands: bool) -> Sandbox:
    """Return what an unattended run outside a workspace may reach: its project, and for commands its toolchain."""
    project = root_of(os.path.realpath(job.cwd)) or job.cwd
    readable = [*job.readable, *map(os.path.expanduser, settings.may_read)]
    if os.path.realpath(project) != os.path.realpath(job.cwd):
        readable.append(project)
    if os.path.isfile(f"{project}/.git"):  # a worktree or a submodule, whose history is elsewhere
        with contextlib.suppress(JarvisError):
            readable.append(common_folder(project))
    sandbox = Sandbox(readable=tuple(readable), variables=matching(OF_THE_USER))
    if runs_commands:
        from jarvis.workspace.toolchain import toolchain_of

        toolchain = toolchain_of(Path(project), os.environ, in_checkout=True)
        sandbox = access.with_toolchain(sandbox, toolchain, cache_of(store_of(home, project), "workers"))
    return access.confine(sandbox, job.cwd, str(home.root))


def check_sandbox_within(unattended: Sandbox, usual: Sandbox) -> Sandbox:
    """Return the sandbox for the check of an unattended run, whose output a later run may be shown."""
    return replace(
        unattended,
        hidden=(*unattended.hidden, *usual.hidden),
        readable=(*unattended.readable, *usual.readable),
        writable=(*unattended.writable, *usual.writable),
        network=usual.network,
        pinned=usual.pinned,
    )
