"""What a JavaScript project must build before its tests can import it."""

import os
import re
import shlex
from itertools import islice

from jarvis.workspace.detection.node_packages import RUNS_OTHER_PACKAGES, TEST_FILE, Package
from jarvis.workspace.detection.parts import Repository, in_folder
from jarvis.workspace.detection.tree import Tree, is_member_aside, join, relative
from jarvis.workspace.documents import parse_json, table_at, texts_at

_BUILDERS = re.compile(r"\b(tsc|tsup|tsdown|tshy|rollup|webpack|esbuild|babel|unbuild|microbundle|node-gyp|build)\b")
_POINTS_AT_SOURCES = re.compile(r"alias|moduleNameMapper|(?i:tsconfig-?paths)|conditions")
_MOST_TESTS_READ = 500
_MOST_TESTS_OF_ONE = 100


def builds_on_install(package: Package) -> bool:
    hooks = ("preinstall", "install", "postinstall", "prepare", "prepublish")
    return any(_BUILDERS.search(" ".join(words)) for hook in hooks for words in package.commands_of(hook))


def build_commands(repository: Repository, program: str, root: Package, members: list[Package]) -> list[str]:
    """Return the commands that build what the tests import."""
    tree = repository.tree
    if _test_builds(root) or _turbo_builds(tree, root):
        return []
    tests = _some_tests(tree, root, members)
    builders = list(tests)
    unbuilt = [package for package in (root, *members) if _must_be_built(repository, root, package)]
    needed = _in_build_order([package for package in unbuilt if package is not root], [root, *members])
    for package in builders:
        if is_member_aside(relative(package.folder, root.folder), is_published=not package.manifest.get("private")):
            continue
        if package not in needed and _imports_its_build(tree, package, tests[package], is_unbuilt=package in unbuilt):
            needed.append(package)
    if not needed:
        return []
    script = root.build_script()
    if script and root.can_run(script, repository):
        # The root's script is the project's own order, unless it would also build every app and example.
        builds_everything = RUNS_OTHER_PACKAGES.search(root.scripts[script])
        if root in needed or not builds_everything or not all(package in builders for package in needed):
            return [f"{program} run {script}"]
    scripts = {}
    for package in needed:
        if package in builders and package is not root:
            scripts[relative(package.folder, root.folder)] = package.build_script()
    if program.endswith("pnpm") and set(scripts.values()) == {"build"}:
        filters = " ".join(f"--filter {shlex.quote(f'./{folder}')}" for folder in scripts)
        return [f"{program} {filters} run build"]
    return [in_folder(folder, f"{program} run {script}") for folder, script in scripts.items()]


def _test_builds(package: Package) -> bool:
    return package.build_script() in package.scripts_under(package.test_script)


def _turbo_builds(tree: Tree, root: Package) -> bool:
    settings = tree.table(join(root.folder, "turbo.json"), parse_json)
    tasks = table_at(settings, "tasks") or table_at(settings, "pipeline")
    before = texts_at(tasks, "test", "dependsOn")
    return "turbo" in root.scripts.get(root.test_script, "") and any("build" in task for task in before)


def _some_tests(tree: Tree, root: Package, members: list[Package]) -> dict[Package, list[str]]:
    """Read some tests of each package that has a build, and return their paths."""
    packages = [package for package in (root, *members) if package.build_script()]
    if not packages:
        return {}
    each = min(_MOST_TESTS_OF_ONE, _MOST_TESTS_READ // len(packages) + 1)
    is_test = re.compile(TEST_FILE).search
    tests = {}
    for package in packages:
        names = tree.files_in(package.folder)
        if package is root:
            inside = {relative(member.folder, root.folder).partition("/")[0] for member in members}
            names = [name for name in names if name.partition("/")[0] not in inside]
        tests[package] = [join(package.folder, name) for name in islice(filter(is_test, names), each)]
    tree.load(path for paths in tests.values() for path in paths)
    return tests


def _missing_entry_points(tree: Tree, package: Package) -> list[str]:
    endings = ("", ".js", ".ts", "/index.js", "/index.ts")
    paths = [path for path in package.entry_points() if path != package.folder]
    return [path for path in paths if not any(tree.has(path + ending) for ending in endings)]


def _must_be_built(repository: Repository, root: Package, package: Package) -> bool:
    """Tell whether a package can be imported by its name only once it is built."""
    missing = _missing_entry_points(repository.tree, package)
    if any(os.path.exists(repository.checkout / path) for path in missing):
        return True
    return bool(missing) and not _POINTS_AT_SOURCES.search(root.runner_settings())


def _in_build_order(unbuilt: list[Package], everything: list[Package]) -> list[Package]:
    """Return the unbuilt packages that another one depends on, each after its own dependencies."""
    by_name = {package.name: package for package in unbuilt}
    ordered: list[Package] = []
    seen: set[str] = set()

    def visit(package: Package) -> None:
        for name in (*package.dependencies, *table_at(package.manifest, "peerDependencies")):
            if name in by_name and name not in seen:
                seen.add(name)
                visit(by_name[name])
                ordered.append(by_name[name])

    for package in everything:
        visit(package)
    return ordered


def _imports_its_build(tree: Tree, package: Package, tests: list[str], *, is_unbuilt: bool) -> bool:
    """Tell whether a package's tests use what it builds, by its folder or by the package's name."""
    if _test_builds(package):
        return False
    outputs = {relative(path, package.folder).partition("/")[0] for path in _missing_entry_points(tree, package)}
    folders = "|".join(re.escape(output) for output in sorted(outputs | {"dist", "build"}) if output)
    commands = " ".join(word for words in package.commands_of(package.test_script) for word in words)
    if re.search(rf"(^| )(\./)?({folders})/", commands):
        return True
    pattern = rf"""['"`](\.\.?/)+({folders})[/'"`]"""
    if is_unbuilt:
        pattern += rf"""|(from |require\(|import\()['"](\.\.(/\.\.)*/?|{re.escape(package.name)}(/[^'"]*)?)['"]"""
    return any(re.search(pattern, tree.text(path)) for path in tests)
