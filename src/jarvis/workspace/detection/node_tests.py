"""Choosing the scripts of a package.json that test it."""

import posixpath
import re
import shlex

from jarvis.workspace.detection.node_builds import build_commands
from jarvis.workspace.detection.node_packages import RUNS_OTHER_PACKAGES, TEST_FILE, Package
from jarvis.workspace.detection.parts import Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, has_pipe, hides_failure, variables_of, without_variables
from jarvis.workspace.detection.tree import is_aside, is_member_aside, relative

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
_RUNS_TESTS = re.compile(r"test|unit|spec|\b(jest|mocha|ava|tape?|uvu|jasmine|borp)\b")
_WATCHES = re.compile(r" --watch(All)?(?= |$)")
_REDUCED = " reduced test"
"""The name under which a package keeps what is left of its `test` script. No real script starts with a space."""


def check_of(repository: Repository, program: str, root: Package, members: list[Package]) -> str | None:
    """Return the command that builds and tests a package and the members of its workspace."""
    repository.tree.load(path for package in (root, *members) for path in package.runner_files())
    for package in (root, *members):
        package.test_script = _test_script(repository, program, package, is_root=package is root)
    own = _test_command(program, root)
    spelled_out = " ".join(word for words in root.commands_of(root.test_script) for word in words)
    if not own:
        commands = _members_commands(repository, program, root, members)
    elif RUNS_OTHER_PACKAGES.search(spelled_out) and members:
        commands = [own]
        if not all(member.can_run("test", repository) for member in members):
            root.test_script = ""
            commands = _members_commands(repository, program, root, members)
    elif _FINDS_ALL_TESTS.search(spelled_out):
        commands = [own]
    else:
        commands = [own, *_members_commands(repository, program, root, members)]
    if not commands and program == "bun":
        has_scripts = any("test" in package.scripts for package in (root, *members))
        if not has_scripts and repository.tree.files_in(root.folder, r"[._](test|spec)\.[jt]sx?$"):
            commands = ["bun test"]
    if not commands:
        return None
    return " && ".join(build_commands(repository, program, root, members) + commands)


def _members_commands(repository: Repository, program: str, root: Package, members: list[Package]) -> list[str]:
    """Return commands that test each member. One will do where every `test` script can be run as it is.

    There are none if a published member has tests that nothing can run, as a pass would not cover it.
    """
    commands = {}
    for member in members:
        folder = relative(member.folder, root.folder)
        command = _test_command(program, member)
        if is_member_aside(folder, is_published=not member.manifest.get("private")):
            continue
        if command:
            commands[folder] = command
        elif not root.test_script and _has_published_tests(repository, member):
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


def _test_command(program: str, package: Package) -> str | None:
    script = package.test_script
    if not script:
        return None
    command = f"{program} run {shlex.quote(script)}"
    if script == _REDUCED:
        command = package.scripts[script]
    if not any(has_pipe(package.scripts[name]) for name in package.scripts_under(script)):
        return command
    if script == _REDUCED:
        return f"{_STRICT_PIPES} bash -c {shlex.quote(command)}"
    return f"{_STRICT_PIPES} {command}"


def _test_script(repository: Repository, program: str, package: Package, *, is_root: bool) -> str:
    """Choose `test`, or else its usable steps, or else a script of a usual name, or else `test` without watching."""
    if _is_usable(repository, package, "test"):
        return "test"
    text = package.scripts.get("test", "")
    if _reduce(repository, program, package, text, is_root=is_root):
        return _REDUCED
    for script in _TEST_SCRIPTS:
        if _is_usable(repository, package, script):
            return script
    if _reduce(repository, program, package, _WATCHES.sub("", text), is_root=is_root):
        return _REDUCED
    return ""


def _reduce(repository: Repository, program: str, package: Package, text: str, *, is_root: bool) -> bool:
    """Keep the usable steps of a test script under `_REDUCED`, and tell whether one of them runs tests."""
    steps = []
    for step in (package.scripts.get("pretest", "") + " && " + text).split(" && "):
        commands = commands_in(step)
        # The steps depend on each other, or the split fell inside quotes or brackets.
        is_cut = step.count('"') % 2 or step.count("'") % 2 or step.count("(") != step.count(")")
        if is_cut or re.match(r"\s*(cd|export) ", step):
            return False
        scripts = [name for words in commands for name in package.scripts_run_by(without_variables(words))]
        if scripts and len(commands) == 1:
            prefix = variables_of(commands[0])
            if prefix:
                prefix.insert(0, "env")
            steps += [shlex.join([*prefix, *program.split(), "run", name]) for name in scripts]
        elif is_root and ";" not in step and "||" not in step:
            # Only the root's programs are on PATH.
            steps.append(step.strip())
    kept = []
    for step in steps:
        package.scripts[_REDUCED] = step
        if _is_usable(repository, package, _REDUCED):
            kept.append(step)
    package.scripts[_REDUCED] = " && ".join(kept)
    return bool(_RUNS_TESTS.search(package.scripts[_REDUCED]))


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
