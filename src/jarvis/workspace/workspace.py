"""A folder with a project's files, and the sandbox and toolchain in which its commands run."""

import asyncio
import contextlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.sandbox import Sandbox
from jarvis.sessions.state import digest
from jarvis.workspace import access, changes, snapshots
from jarvis.workspace.benches import Bench
from jarvis.workspace.caches import Role, cache_of, seed_for_workers
from jarvis.workspace.checking import run_check
from jarvis.workspace.detection import PUBLIC_HOSTS, recipe_of, script_variables
from jarvis.workspace.folders import is_inside, store_of
from jarvis.workspace.git import common_folder, git, git_with, user_setting
from jarvis.workspace.owner import owner_environment
from jarvis.workspace.project import PORTS_EACH, Project
from jarvis.workspace.recipe import Recipe
from jarvis.workspace.toolchain import toolchain_of
from jarvis.workspace.variables import OF_THE_USER, matching

_OUTPUT_CHARACTERS = 4000
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # NO_COLOR would fail the tests of programs that print colour
_LOGIN_IN_GIT_SETTINGS = re.compile(r"https?://[^/\s@]*:[^/\s@]+@|https?://[\w-]{30,}@|extraheader", re.IGNORECASE)


stop_request: ContextVar[asyncio.Event] = ContextVar("stop_request")
"""Once this event is set, the task's commands end with `StoppedError`. Cancelling it could cut git off in a thread."""


class StoppedError(JarvisError):
    """A command was ended because its result is no longer wanted."""


class Failure(NamedTuple):
    command: str
    output: str
    status: int | None
    """None if it ran out of time."""


class Workspace:
    """Making one blocks. `bounds` holds what the user's settings open or guard for every run."""

    def __init__(
        self,
        home: Home,
        project: Project,
        folder: str,
        revision: str,
        *,
        role: Role,
        bounds: Sandbox,
        port: int | None,
        timeout_seconds: float,
    ) -> None:
        self.folder = folder
        self._home = home
        self._project = project
        self._port = port
        self._timeout_seconds = timeout_seconds
        self._store = store_of(home, project.repository)
        self._role = role
        self.cache = str(cache_of(self._store, role))
        if role == "workers":
            seed_for_workers(self._store)

        environment = owner_environment(home, project.repository)
        has_checkout = os.path.exists(f"{project.repository}/.git")
        self.recipe = _recipe_at(project, revision, environment, has_checkout)
        self._toolchain = toolchain_of(Path(project.repository if has_checkout else folder), environment)
        self.install_key = self._install_key(revision)
        self.sandbox = self._confined(bounds, environment)

    async def run(self, command: str, sandbox: Sandbox | None = None) -> Failure | None:
        """Run a shell command there, and return how it failed."""
        running = asyncio.ensure_future(run_check(command, self.folder, sandbox or self.sandbox))
        stopping = asyncio.ensure_future(stop_request.get(asyncio.Event()).wait())
        try:
            done, _ = await asyncio.wait(
                (running, stopping), timeout=self._timeout_seconds, return_when="FIRST_COMPLETED"
            )
        finally:
            running.cancel()
            stopping.cancel()
            await asyncio.wait((running, stopping))
        if stopping in done:
            raise StoppedError(f"`{command}` was stopped.")
        if not done:
            return Failure(command, f"It did not finish within {self._timeout_seconds:g} s.", None)
        status, output = running.result()
        if not status:
            return None
        output = _COLOURS.sub("", output)
        return Failure(command, f"{output[-_OUTPUT_CHARACTERS:]}\nIt exited with {status}.".strip(), status)

    def set_up_sandbox(self, *, signs_in: bool = False) -> Sandbox:
        """Return the sandbox for installing. To sign in, it gets the user's logins for their registries."""
        variables = self.sandbox.variables | script_variables(str(self._store / "listed"), self.folder, self._port)
        variables["JARVIS_REQUIREMENTS"] = str(self._requirements_file())
        files = dict(self.sandbox.files)
        if signs_in and self._project.trusted:
            files |= {name: read_text(Path(path)) or "" for name, path in self._toolchain.credentials.items()}
        network = self.sandbox.network or self._project.trusted
        return replace(self.sandbox, variables=variables, files=files, network=network)

    async def set_up_for_work(self, *, has_work: bool = False) -> Failure | None:
        """Make a worktree ready, from a snapshot where there is one. All work in it must have been committed."""
        await asyncio.to_thread(changes.begin_set_up, self.folder)
        ignored_before = await asyncio.to_thread(changes.ignored_entries, self.folder)
        try:
            installed = await asyncio.to_thread(self._reuse_install)
            await asyncio.to_thread(self._copy_listed_files)
            failure = None if installed else await self._run_all(self.recipe.install, self.set_up_sandbox())
            if failure:
                return failure
            await asyncio.to_thread(changes.note_installed, self.folder, self.install_key)
            return await self._run_all(self.recipe.setup, self.set_up_sandbox())
        finally:
            await asyncio.to_thread(changes.end_set_up, self.folder, ignored_before, has_work=has_work)

    async def set_up_for_check(self, bench: Bench, *, is_target: bool, signs_in: bool) -> Failure | None:
        """Install from nothing, since an install may build the source. The target's install becomes the snapshot."""
        await asyncio.to_thread(self._copy_listed_files)
        sandbox = self.set_up_sandbox(signs_in=signs_in)
        if signs_in and not is_target:  # an agent's code runs here, so a login can go only to the registries
            sandbox = replace(sandbox, network=self.sandbox.network)
        failure = await self._run_all(self.recipe.install, sandbox)
        if failure:
            return failure
        if is_target and self.lacks_snapshot():
            await asyncio.to_thread(self._save_snapshot, bench)
        return await self._run_all(self.recipe.setup, sandbox)

    def has_logins(self) -> bool:
        return self._project.trusted and bool(self._toolchain.credentials)

    def lacks_snapshot(self) -> bool:
        return bool(self.recipe.install) and not snapshots.has_snapshot(self._store, self.install_key)

    def fingerprint(self) -> str:
        """Return a digest of all but the tracked files that can change what a command does there."""
        listed = [read_text(Path(self._project.repository, name)) for name in self._listed_files()]
        opened = (self.sandbox.network, self.sandbox.hosts, self.sandbox.services, self._toolchain.variables)
        return digest(self.install_key, json.dumps((self.recipe.setup, listed, opened)), length=32)

    async def _run_all(self, commands: tuple[str, ...], sandbox: Sandbox) -> Failure | None:
        for command in commands:
            failure = await self.run(command, sandbox)
            if failure:
                return failure
        return None

    def _confined(self, bounds: Sandbox, environment: Mapping[str, str]) -> Sandbox:
        repository = self._project.repository
        common = common_folder(repository)
        variables = {"LANG": "C.UTF-8", "SHELL": "/bin/sh", "CI": "true"}
        variables |= matching(OF_THE_USER, environment)
        if self._port:
            variables["PORT"] = str(self._port)
            variables["JARVIS_PORTS"] = f"{self._port}-{self._port + PORTS_EACH - 1}"

        readable = [str(self._store / "listed"), str(self._store / "requirements")]
        hidden = list(bounds.hidden)
        if self._role == "checks":
            readable.append(f"{common}/objects")
            # Go would repeat an earlier pass, though a service or a file that a test's subprocess reads has changed.
            variables["GOFLAGS"] = f"{self._toolchain.variables.get('GOFLAGS', '')} -count=1".strip()
        else:
            readable.append(common)
            if _LOGIN_IN_GIT_SETTINGS.search(read_text(Path(common, "config")) or ""):
                hidden.append(f"{common}/config")
        readable += _borrowed_objects(common)
        for name in ("listed", "requirements"):
            (self._store / name).mkdir(exist_ok=True)

        sandbox = replace(
            bounds,
            hidden=tuple(hidden),
            readable=(*map(os.path.expanduser, bounds.readable), *readable),
            services=self._project.services,
            variables=variables,
            files={".gitconfig": _git_identity(repository)},
        )
        bins = [f"{self.folder}/{name}" for name in self.recipe.bins]
        sandbox = access.with_toolchain(sandbox, self._toolchain, Path(self.cache), bins)
        sandbox = access.with_hosts(sandbox, (*self.recipe.hosts, *self._project.registries))
        with locked(self._home, "worktrees.lock"):
            listed = git(repository, "worktree", "list", "--porcelain").split("\n")
        checkouts = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        return access.confine(
            sandbox, self.folder, repository, *(each for each in checkouts if not self._is_ours(each))
        )

    def _is_ours(self, checkout: str) -> bool:
        """Return whether a worktree is in Jarvis's home, which is hidden whole."""
        return Path(checkout).is_relative_to(self._home.root.resolve())

    def _install_key(self, revision: str) -> str:
        if not self.recipe.install:
            return ""
        repository = self._project.repository
        empty = git(repository, "hash-object", "-t", "tree", "--stdin")
        pathspecs = {"GIT_GLOB_PATHSPECS": "1"}
        inputs = git_with(pathspecs, repository, "diff-tree", "-r", empty, revision, "--", *self.recipe.inputs)
        return digest(inputs, *self.recipe.install, *self.recipe.requirements, *self._toolchain.path, length=16)

    def _places(self) -> dict[str, str]:
        return {"folder": self.folder, "cache": self.cache}

    def _reuse_install(self) -> bool:
        if changes.record_of(self.folder).installed == self.install_key:
            return True
        return snapshots.restore_snapshot(self._store, self.install_key, self._places())

    def _save_snapshot(self, bench: Bench) -> None:
        left_out = (*self.recipe.build_caches, *self.recipe.copied)
        entries = (entry.rstrip("/") for entry in bench.paths("ls-files", "--others", "--directory"))
        kept = [entry for entry in entries if entry not in left_out]
        snapshots.save_snapshot(self._store, self.install_key, kept, self._places())

    def _requirements_file(self) -> Path:
        path = self._store / "requirements" / f"{digest(*self.recipe.requirements)}.txt"
        if not path.exists():
            write_text(path, "".join(f"{line}\n" for line in self.recipe.requirements))
        return path

    def _listed_files(self) -> list[str]:
        return [name for name in self.recipe.copied if Path(self._project.repository, name).is_file()]

    def _copy_listed_files(self) -> None:
        """Copy them to the workspace, and to the folder that stands in for the checkout in other tools' scripts."""
        for name in self._listed_files():
            for root in (self._store / "listed", Path(self.folder)):
                if not is_inside(root, name):
                    raise JarvisError(f"{name} cannot be copied, because a link leads out of {root}.")
                (root / name).unlink(missing_ok=True)
                if root == Path(self.folder) and name in self.recipe.named_by_setup:
                    continue
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(Path(self._project.repository, name), root / name)


def _recipe_at(project: Project, revision: str, environment: Mapping[str, str], has_checkout: bool) -> Recipe:
    """Return the recipe for one commit, which may have added a package. What the user agreed to stays as it was."""
    agreed = project.recipe
    recipe = agreed
    if has_checkout:
        with contextlib.suppress(InvalidError):  # a worker may have broken a file, and must be able to mend it
            recipe = recipe_of(Path(project.repository), revision, environment, project.subfolder)
    hosts = dict.fromkeys((*agreed.hosts, *(host for host in recipe.hosts if host in PUBLIC_HOSTS)))
    recipe = replace(
        recipe, setup=agreed.setup, copied=agreed.copied, named_by_setup=agreed.named_by_setup, hosts=tuple(hosts)
    )
    if project.setup:
        return replace(recipe, install=(), setup=(project.setup,), named_by_setup=())
    return recipe


def _borrowed_objects(common: str) -> list[str]:
    """Return the object stores of the repository that this one was cloned from with `--shared` or `--reference`."""
    lines = (read_text(Path(common, "objects/info/alternates")) or "").splitlines()
    return [os.path.join(common, "objects", line) for line in lines if line]


def _git_identity(repository: str) -> str:
    """Return git settings for a scratch HOME. Many projects' tests make commits."""
    name = user_setting(repository, "user.name") or "Jarvis"
    email = user_setting(repository, "user.email") or "jarvis@localhost"
    quoted_name, quoted_email = (json.dumps(text, ensure_ascii=False) for text in (name, email))
    return f"[user]\n\tname = {quoted_name}\n\temail = {quoted_email}\n"
