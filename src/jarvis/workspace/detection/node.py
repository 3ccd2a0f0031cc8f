"""Projects with a package.json: which manager they use, and how it installs them."""

import os
import re

from jarvis.workspace.detection.node_builds import builds_on_install
from jarvis.workspace.detection.node_packages import Package
from jarvis.workspace.detection.node_tests import check_of
from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.tree import join, members_of, relative
from jarvis.workspace.documents import list_at, parse_json, parse_yaml, table_at, text_at, texts_at
from jarvis.workspace.toolchains.addresses import hosts_in
from jarvis.workspace.toolchains.owner import find_program, real
from jarvis.workspace.toolchains.versions import numbers_of

HOSTS = ("registry.npmjs.org",)
YARN_HOSTS = ("registry.yarnpkg.com", "repo.yarnpkg.com")

MANIFESTS = ("package.json",)
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_LEFT_BY_INSTALL = {
    "node_modules/.modules.yaml": "pnpm",
    "node_modules/.yarn-integrity": "yarn",
    "node_modules/.yarn-state.yml": "yarn",
    ".pnp.cjs": "yarn",
    "node_modules/.package-lock.json": "npm",
    "node_modules/.bun": "bun",
}
_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn", "bunfig.toml": "bun"}
_NAMES = {"npm": "npm", "pnpm": "pnpm", "yarn": "Yarn", "bun": "Bun"}
_INPUTS = ("**/package.json", "**/.npmrc", ".yarnrc", ".yarn/**", ".pnpmfile.*", "**/*.patch", ".nvmrc")


def detect(repository: Repository, folder: str) -> Part | None:
    tree = repository.tree
    manifest = tree.table(join(folder, "package.json"), parse_json)
    manager, evidence = _manager_of(repository, folder)
    patterns = texts_at(manifest, "workspaces") + texts_at(manifest, "workspaces", "packages")
    patterns += texts_at(tree.table(join(folder, "pnpm-workspace.yaml"), parse_yaml), "packages")
    members = members_of(tree, folder, "package.json", patterns)
    root = Package(tree, folder)
    packages = [Package(tree, member) for member in members]

    is_berry = manager == "yarn" and _is_berry(repository, folder)
    program = _program_for(repository, folder, manager, is_berry)
    locked = any(tree.has(join(folder, name)) for name, owner in _LOCKS.items() if owner == manager)
    part = Part(folder, _NAMES[manager], evidence, members=members, bins=["node_modules/.bin"])
    part.install = [_install_command(program, manager, is_berry=is_berry, locked=locked)]
    part.check = check_of(repository, program, root, packages)
    part.programs = set(root.dependencies)
    part.inputs = [*_INPUTS, *_LOCKS, *_SETTINGS]
    for package in (root, *packages):
        # What an install builds from the sources must not be copied to a workspace with other sources.
        if builds_on_install(package):
            part.inputs.append(join(relative(package.folder, folder), "**"))
    part.hosts = list(HOSTS)
    if manager == "yarn":
        part.hosts += YARN_HOSTS
    part.hosts += _named_hosts(repository, folder, [root, *packages])
    return part


def _manager_of(repository: Repository, folder: str) -> tuple[str, str]:
    """Return the project's manager, and the file that shows it."""
    tree = repository.tree
    manifest = tree.table(join(folder, "package.json"), parse_json)
    declared = [text_at(manifest, "packageManager").partition("@")[0].lstrip("^")]
    declared += [text_at(entry, "name") for entry in list_at(manifest, "devEngines", "packageManager")]
    for manager in declared:
        if manager in _NAMES:
            return manager, "package.json"
    locks = [(manager, name) for name, manager in _LOCKS.items() if tree.has(join(folder, name))]
    local = _LEFT_BY_INSTALL | _LOCKS
    used = [(local[name], name) for name in local if os.path.exists(repository.checkout / folder / name)]
    for manager, _ in used:
        for lock in locks:
            if lock[0] == manager:
                return lock
    settings = [(manager, name) for name, manager in _SETTINGS.items() if tree.has(join(folder, name))]
    signs = [*locks, *used, *settings]
    if signs:
        manager, name = signs[0]
        return manager, name.partition("/")[0]
    if re.match(r"bun\b", text_at(manifest, "scripts", "test")):
        return "bun", "package.json"
    return "npm", "package.json"


def _is_berry(repository: Repository, folder: str) -> bool:
    tree = repository.tree
    declared = text_at(tree.table(join(folder, "package.json"), parse_json), "packageManager")
    if declared:
        return numbers_of(declared) >= (2,)
    return tree.has(join(folder, ".yarnrc.yml")) or "__metadata:" in tree.text(join(folder, "yarn.lock"))[:500]


def _program_for(repository: Repository, folder: str, manager: str, is_berry: bool) -> str:
    """Return the words that start the manager. Corepack provides one that is missing, or a Yarn that is too old."""
    if manager in ("npm", "bun") or not repository.has_program("corepack"):
        return manager
    program = find_program(manager, repository.path)
    if not program:
        return f"corepack {manager}"
    brings_its_own = text_at(repository.tree.table(join(folder, ".yarnrc.yml"), parse_yaml), "yarnPath")
    if is_berry and not brings_its_own and real(program).parts[-3:] == ("yarn", "bin", "yarn.js"):
        return "corepack yarn"
    return manager


def _install_command(program: str, manager: str, *, is_berry: bool, locked: bool) -> str:
    """Return a command that follows the lock file where it is current, and the manifest where it is not."""
    if manager == "npm":
        command = "npm install --no-save --no-audit --no-fund"
        return f"{command} || {command} --legacy-peer-deps"
    if manager == "bun":
        return "bun install --no-save"
    if manager == "pnpm" and locked:
        return f"{program} install --no-frozen-lockfile"
    if manager == "pnpm":
        return f"{program} install --no-frozen-lockfile --no-lockfile"
    if is_berry:
        return f"{program} install --no-immutable"
    return f"{program} install --pure-lockfile --non-interactive"


def _named_hosts(repository: Repository, folder: str, packages: list[Package]) -> list[str]:
    tree = repository.tree
    addresses = []
    for name in (".npmrc", ".yarnrc", *_SETTINGS):
        lines = tree.text(join(folder, name)).splitlines()
        addresses += [line for line in lines if re.match(r"(?i)[^#;]*registry", line)]
    for name in ("package-lock.json", "yarn.lock", "pnpm-lock.yaml"):
        addresses += set(re.findall(r'(?:resolved"?:? "|tarball: )(https?://[^/\s"]+)', tree.text(join(folder, name))))
    for package in packages:
        for name in package.dependencies:
            source = text_at(package.dependencies, name)
            addresses.append(source)
            if re.match(r"github:|[\w-]+/[\w.-]+(#|$)|git.*github\.com", source):
                addresses += ["https://github.com", "https://codeload.github.com"]
            if source.startswith("jsr:"):
                addresses.append("https://npm.jsr.io")
        if table_at(package.manifest, "binary") or tree.has(join(package.folder, "binding.gyp")):
            addresses.append("https://nodejs.org")
    return sorted(hosts_in(" ".join(addresses)))
