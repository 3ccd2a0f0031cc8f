"""Choosing the command that runs a Python project's tests."""

import posixpath
import re
import shlex

from jarvis.workspace.detection.make import makefile_in
from jarvis.workspace.detection.parts import Repository
from jarvis.workspace.detection.python_needs import tox_setting
from jarvis.workspace.detection.shell import commands_in, variables_of, without_variables
from jarvis.workspace.detection.tree import Tree, is_aside, is_within, join

_TEST_FILE = r"(^|/)(test[^/]*|[^/]*_tests?)\.py$|(^|/)tests?/.*\.py$"
_PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_RUNNER = re.compile(r"(.*/)?(pytest|py\.test|unittest|manage\.py|run_?tests\.py|django|django-admin)")
_LAUNCHER = re.compile(r"(.*/)?(python[\d.]*|\{envpython\}|coverage|uv|poetry|pdm|pipenv|hatch)")
_KEPT_WITH_VALUE = ("-m", "--ignore", "--ignore-glob", "--deselect", "--ds", "--import-mode", "--doctest-glob")
_DROPPED_WITH_VALUE = ("--cov", "--cov-config", "--cov-report", "-c", "-k", "-n", "-W", "-p", "-o", "--rootdir")
_KEPT_VARIABLES = ("DJANGO_SETTINGS_MODULE=", "PYTHONPATH=")


def test_command(repository: Repository, folder: str, available: set[str]) -> str | None:
    """Return the command for a project's tests, given the packages that will be installed. It may need pytest."""
    tree = repository.tree
    tests = [name for name in tree.files_in(folder, _TEST_FILE) if not _is_example(name)]
    declared = _declared_commands(repository, folder)
    configured = pytest_settings(tree, folder)
    if not tests and "doctest" not in configured:
        return None
    for runner, variables, arguments in declared:
        if runner.endswith(("pytest", "py.test")):
            return _command(variables, ["-m", "pytest", *_pytest_arguments(tree, folder, arguments, tests)])
        if any(re.search(r"[${]", word) for word in arguments):
            continue
        if runner.endswith(".py") and tree.has(join(folder, runner)):
            return _command(variables, [runner, *_without_reporters(arguments)])
        if runner.startswith("django"):
            return _command(variables, ["-m", "django", *arguments])
        if runner == "unittest" and not configured:
            return _command(variables, ["-m", "unittest", *arguments])
    if tree.has(join(folder, "manage.py")) and "pytest-django" not in available:
        return "python manage.py test"
    return _command([], ["-m", "pytest", *_pytest_arguments(tree, folder, [], tests)])


def pytest_settings(tree: Tree, folder: str) -> str:
    """Return the text of the section that configures pytest."""
    for name in _PYTEST_SETTINGS:
        found = re.search(r"(?ms)^\[(tool[.:])?pytest(\.ini_options)?\].*?(?=^\[|\Z)", tree.text(join(folder, name)))
        if found:
            return re.sub(r"(?m)^\s*[#;].*", "", found[0])
    return ""


def _without_reporters(arguments: list[str]) -> list[str]:
    """Drop the runner that CI gives Django for its reports, which is seldom installed elsewhere."""
    return shlex.split(re.sub(r"--testrunner[ =]\S+", "", shlex.join(arguments)))


def _is_example(path: str) -> bool:
    """Tell whether a test belongs to an example or to docs. Inside a folder of tests, any name will do."""
    return is_aside(re.split(r"(?:^|/)_?tests?(?:/|$)", posixpath.dirname(path))[0])


def _command(variables: list[str], arguments: list[str]) -> str:
    kept = [word for word in variables if word.startswith(_KEPT_VARIABLES) and re.fullmatch(r"[\w=.:/-]+", word)]
    return shlex.join([*kept, "python", *arguments])


def _declared_commands(repository: Repository, folder: str) -> list[tuple[str, list[str], list[str]]]:
    """List the test commands of tox, the Makefile and CI, each as its runner, its variables and its arguments."""
    tree = repository.tree
    settings = tox_setting(tree, folder, "setenv") + tox_setting(tree, folder, "set_env")
    variables = [line.replace(" ", "").replace("{toxinidir}", ".") for line in settings]
    commands = []
    for line in tox_setting(tree, folder, "commands"):
        line = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", line.replace("{toxinidir}", "."))
        commands += [[*filter(re.compile(r"\w+=").match, variables), *words] for words in commands_in(line)]
    for line in makefile_in(tree, folder).lines_of("test"):
        commands += commands_in(line)
    commands += [step.words for step in repository.steps if step.folder == folder]
    found = []
    for command in commands:
        words = without_variables(command)
        if not words or "install" in words or "add" in words:
            continue
        for index, word in enumerate(words):
            if not _RUNNER.fullmatch(word) or words[index - 1] in ("--with", "--group", "--extra"):
                continue
            arguments = words[index + 1 :]
            is_django = word.endswith(("manage.py", "django", "django-admin"))
            if (index == 0 or _LAUNCHER.fullmatch(words[0])) and (not is_django or "test" in arguments):
                found.append((word.removeprefix("./"), variables_of(command), arguments))
            break
    return found


def _pytest_arguments(tree: Tree, folder: str, declared: list[str], tests: list[str]) -> list[str]:
    """Keep the declared arguments that say which tests to run, and drop those for reports and plugins."""
    options = []
    paths = []
    words = iter(declared)
    for word in words:
        name, equals, value = word.partition("=")
        if name in _KEPT_WITH_VALUE:
            if not equals:
                value = next(words, "")
            # A marker that picks tests would leave most of them out.
            if value and not re.search(r"[${]", value) and (name != "-m" or value.startswith("not ")):
                options += [name, value]
        elif word in _DROPPED_WITH_VALUE:
            next(words, "")
        elif word == "--doctest-modules":
            options.append(word)
        elif not word.startswith("-") and (tree.has(join(folder, word)) or tree.has_folder(join(folder, word))):
            paths.append(join("", word))
    return _with_paths(tree, folder, options, paths, tests)


def _with_paths(tree: Tree, folder: str, options: list[str], declared: list[str], tests: list[str]) -> list[str]:
    """Add the paths to collect from, where pytest alone would find too few tests or too many."""
    settings = pytest_settings(tree, folder)
    # Without the paths that it was declared with, this would import every file, setup.py among them.
    safe_anywhere = [option for option in options if option != "--doctest-modules"]
    if "testpaths" in settings:
        return safe_anywhere
    collected = [name for name in tests if _PYTEST_FILE.search(name)]
    if not collected and "python_files" not in settings:
        named = [name for name in tests if posixpath.basename(name).startswith("test")]
        return safe_anywhere + (named or declared)
    # One job of CI may run only one file, or one kind of test.
    paths = list(dict.fromkeys(_widened(path) for path in declared))
    if "" not in paths and any(is_within(name, path) for name in tests for path in paths):
        return options + paths
    everything = [name for name in tree.files_in(folder, _PYTEST_FILE.pattern) if not name.startswith(".")]
    if len(everything) > len(collected):
        return safe_anywhere + sorted({name.partition("/")[0] for name in collected})
    return safe_anywhere


def _widened(path: str) -> str:
    if _PYTEST_FILE.search(path):
        return posixpath.dirname(path)
    return path
