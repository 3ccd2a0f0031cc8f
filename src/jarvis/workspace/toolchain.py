"""The compilers, interpreters and package managers that a project's owner uses. Finding them blocks."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from jarvis.workspace.documents import parse_toml, read_table, text_at
from jarvis.workspace.toolchains.owner import Owner, children, find_program, real
from jarvis.workspace.toolchains.pins import pins_in
from jarvis.workspace.toolchains.readable import is_system, outermost, readable_for
from jarvis.workspace.toolchains.search_path import search_path
from jarvis.workspace.toolchains.settings import settings_of
from jarvis.workspace.toolchains.versions import Installed

_UNATTENDED = {
    # The repository's hooks are the owner's, and a workspace may not change them.
    "HUSKY": "0",
    "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1",
    # Browsers and toolchains do not come from a registry, so their download would fail the install.
    "CYPRESS_INSTALL_BINARY": "0",
    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    "PUPPETEER_SKIP_DOWNLOAD": "1",
    "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD": "1",
    "RUSTUP_AUTO_INSTALL": "0",
    "UV_PYTHON_DOWNLOADS": "never",
    # Nobody can answer a question, or unlock a keyring.
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "POETRY_NO_INTERACTION": "1",
    "POETRY_KEYRING_ENABLED": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "DO_NOT_TRACK": "1",
    # Every check installs afresh, and its tests import little of what pip would compile.
    "PIP_COMPILE": "0",
    # The first Python on PATH is the project's.
    "UV_PYTHON_PREFERENCE": "system",
}


class Toolchain(Struct, frozen=True, kw_only=True):
    path: tuple[str, ...] = ()
    """The folders of PATH."""
    readable: tuple[str, ...] = ()
    """All that its programs need to read outside the system's folders."""
    variables: dict[str, str] = {}
    """What its programs need when HOME is an empty folder, such as RUSTUP_HOME and the registries' addresses."""
    hosts: tuple[str, ...] = ()
    """The registries that the user's own settings name."""
    files: dict[str, str] = {}
    """Settings that no variable can hold, without their secrets, by their path under HOME."""
    credentials: dict[str, str] = {}
    """The user's files that sign in to registries, by their path under HOME. No agent's code may see them."""


def toolchain_of(project: Path, environment: Mapping[str, str], *, in_checkout: bool = False) -> Toolchain:
    """Find the project's toolchain, given its owner's environment.

    A virtual environment, and anything else in the user's checkout, is left out unless the work is `in_checkout`.
    """
    project = real(project)
    owner = Owner(environment)
    settings = settings_of(owner)
    variables = _UNATTENDED | settings.variables
    readable = list(settings.readable)
    path = []
    for folder in search_path(project, owner, in_checkout=in_checkout):
        needed = readable_for(folder, owner)
        if needed or is_system(folder) or folder.is_relative_to(project):
            path.append(folder)
            readable += needed

    rustup = owner.folder("RUSTUP_HOME", ".rustup")
    if os.path.isdir(rustup / "toolchains"):
        variables["RUSTUP_HOME"] = str(real(rustup))
        readable += [rustup, *children(rustup / "toolchains")]
        # Rustup reads rust-toolchain.toml itself. An override is tied to the checkout's path, and mise sets a variable.
        override = text_at(read_table(rustup / "settings.toml", parse_toml), "overrides", str(project))
        pinned = [version.replace("latest", "stable") for version in pins_in(project).get("rust", [])]
        if override or pinned:
            variables["RUSTUP_TOOLCHAIN"] = override or pinned[0]
    uv_pythons = Installed(owner).uv_pythons
    if os.path.isdir(uv_pythons):
        variables["UV_PYTHON_INSTALL_DIR"] = str(real(uv_pythons))
        readable.append(uv_pythons)
    compiler = find_program("javac", path)
    if compiler and os.path.isfile(real(compiler).parent.parent / "release"):
        variables["JAVA_HOME"] = str(real(compiler).parent.parent)

    if not in_checkout:
        readable = [other for other in readable if not real(other).is_relative_to(project)]
    readable = [other for other in readable if not project.is_relative_to(real(other))]
    return Toolchain(
        path=tuple(map(str, path)),
        readable=tuple(map(str, outermost(readable, owner))),
        variables=variables,
        hosts=tuple(dict.fromkeys(settings.hosts)),
        files=settings.files,
        credentials=settings.credentials,
    )
