"""Choosing the scripts of a package.json that test it."""

import posixpath
import re
import shlex

from jarvis.workspace.detection.node_builds import build_commands
from jarvis.workspace.detection.node_packages import RUNS_OTHER_PACKAGES, TEST_FILE, Package
from jarvis.workspace.detection.parts import Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, has_pipe, hides_failure, without_variables
from jarvis.workspace.detection.tree import is_aside, relative

_TEST_SCRIPTS = (
    *("test", "test:ci", "test-ci", "test:run", "test:unit", "test-unit", "unit", "unit-test", "test:node"),
    *("test-node", "tests-only", "test-only", "test:only", "tests", "jest", "mocha", "vitest", "spec"),
)
_TESTS_NOTHING = (
    *("echo", "exit", "true", "false", ":", "printf", "cd", "rm", "rimraf", "mkdir"),
    *("eslint", "prettier", "xo", "standard", "semistandard", "biome", "oxlint", "jshint", "tslint", "stylelint"),
    *("publint", "knip"),
)
_FINDS_ALL_TESTS = re.compile(r"\b(vitest|jest|bun test)\b|packages")
# Bash takes its options from this variable, so a pipeline fails when any of its commands does.
_STRICT_PIPES = "env SHELLOPTS=pipefail npm_config_script_shell=bash"


def check_of(repository: Repository, program: str, root: Package, members: list[Package]) -> str | None:
    """Return the command that builds and tests a package and the members of its workspace."""
    repository.tree.load(path for package in (root, *members) for path in package.runner_files())
    own = _test_command(repository, program, root)
    spelled_out = " ".join(
        word for script in _chosen_scripts(repository, root) for words in root.commands_of(script) for word in words
    )
    if not own:
        commands = _members_commands(repository, program, root, members)
    elif RUNS_OTHER_PACKAGES.search(spelled_out) and members:
        commands = [own]
        if not all(member.can_run("test", repository) for member in members):
            commands = _members_commands(repository, program, root, members)
    elif _FINDS_ALL_TESTS.search(spelled_out):
        commands = [own]
    else:
        commands = [own, *_members_commands(repository, program, root, members, root_tests=True)]
    if not commands and "test" not in root.scripts and program == "bun":
        paths = repository.tree.files_in(root.folder, r"[._](test|spec)\.[jt]sx?$")
        if paths and not any(member.scripts.get("test") for member in members):
            commands = ["bun test"]
    if not commands:
        return None
    return " && ".join(build_commands(repository, program, root, members) + commands)


def _members_commands(
    repository: Repository, program: str, root: Package, members: list[Package], *, root_tests: bool = False
) -> list[str]:
    """Return commands that test each member. One will do where every `test` script can be run as it is.

    There are none if a published member has tests that nothing can run, as a pass would not cover it.
    """
    commands = {}
    for member in members:
        folder = relative(member.folder, root.folder)
        command = _test_command(repository, program, member)
        if is_aside(folder):
            continue
        if command:
            commands[folder] = command
        elif not root_tests and _has_published_tests(repository, member):
            return []
    with_script = {relative(member.folder, root.folder) for member in members if "test" in member.scripts}
    if set(commands) == with_script and set(commands.values()) == {f"{program} run test"}:
        if program.endswith("pnpm"):
            return [f"{program} --recursive run test"]
        if program == "npm":
            return ["npm run test --workspaces --if-present"]
    return [in_folder(folder, command) for folder, command in commands.items()]


def _has_published_tests(repository: Repository, member: Package) -> bool:
    if member.manifest.get("private"):
        return False
    return any(not is_aside(posixpath.dirname(name)) for name in repository.tree.files_in(member.folder, TEST_FILE))


def _test_command(repository: Repository, program: str, package: Package) -> str | None:
    commands = []
    for script in _chosen_scripts(repository, package):
        command = f"{program} run {shlex.quote(script)}"
        if any(has_pipe(package.scripts[name]) for name in package.scripts_under(script)):
            command = f"{_STRICT_PIPES} {command}"
        commands.append(command)
    return " && ".join(commands) or None


def _chosen_scripts(repository: Repository, package: Package) -> list[str]:
    """Return `test` if it is usable, or else its usable steps, or else the first usable script of a usual name."""
    if _is_usable(repository, package, "test"):
        return ["test"]
    steps = []
    for words in commands_in(package.scripts.get("test", "")):
        steps += package.scripts_run_by(without_variables(words))
    steps = [script for script in steps if _is_usable(repository, package, script)]
    if any(re.search(r"test|unit|spec", script) for script in steps):
        return steps
    return [script for script in _TEST_SCRIPTS if _is_usable(repository, package, script)][:1]


def _is_usable(repository: Repository, package: Package, script: str) -> bool:
    """Tell whether a script can run here, and can fail because the code is wrong."""
    if script not in package.scripts or hides_failure(package.scripts[script]):
        return False
    if not package.can_run(script, repository):
        return False
    testing = [words for words in package.commands_of(script) if words[0] not in _TESTS_NOTHING]
    if any("--passWithNoTests" in words for words in testing):
        return bool(repository.tree.files_in(package.folder, TEST_FILE))
    return bool(testing)
