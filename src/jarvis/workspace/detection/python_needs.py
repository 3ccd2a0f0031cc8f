"""Choosing the extras, dependency groups and requirements files that a Python project's tests need."""

import ast
import contextlib
import posixpath
import re
import warnings
from typing import Literal, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from jarvis.workspace.detection.tree import Tree, join
from jarvis.workspace.documents import Table, list_at, parse_ini, parse_toml, table_at, text_at, texts_at, value_at

Kind = Literal["extra", "group", "poetry group", "file", "list"]

_FOR_TESTS = re.compile(r"(unit[-_]?)?test(s|ing)?|pytest")
_FOR_DEVELOPMENT = re.compile(r"dev(el|elop|elopment)?|local|ci")
_FOR_RUNNING = re.compile(r"|base|common|main|default")
_REQUIREMENTS_FILE = r"^((tests?|\.ci|ci)/)?[^/]*requirements[^/]*\.(txt|pip)$|^(requirements|reqs)/[^/]*\.txt$"
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*([<>=!~;@(#\\]|--|$)")


class Need(NamedTuple):
    """A set of dependencies that can be installed by its name."""

    kind: Kind
    name: str
    lines: list[str]

    def packages(self, *, certain: bool = False) -> set[str]:
        """Return its packages' names. The `certain` ones do not depend on the platform."""
        return names_in([line for line in self.lines if not (certain and ";" in line)])

    def purpose(self) -> str:
        """Return the word in its name that says what it is for, such as `dev` for `requirements-dev.txt`."""
        if self.kind == "file":
            return re.sub(r"requirements|reqs/|\.txt$|\.pip$", "", self.name).strip("-_./")
        return self.name.lower()


def names_in(lines: list[str]) -> set[str]:
    found = [_NAME.match(line) for line in lines]
    return {canonicalize_name(name[1]) for name in found if name}


def needs_of(tree: Tree, folder: str) -> list[Need]:
    """List every set of dependencies that a project declares."""
    manifest = tree.table(join(folder, "pyproject.toml"), parse_toml)
    needs = [Need("extra", name, lines) for name, lines in _extras(tree, folder).items()]
    groups = table_at(manifest, "dependency-groups")
    needs += [Need("group", name, _group_lines(groups, name, set())) for name in groups]
    for name, group in table_at(manifest, "tool", "poetry", "group").items():
        if name not in groups:
            needs.append(Need("poetry group", name, list(table_at(group, "dependencies"))))
    names = tree.files_in(folder, _REQUIREMENTS_FILE)
    tree.load(join(folder, name) for name in names)
    needs += [Need("file", name, _file_lines(tree, join(folder, name), set())) for name in names]
    lists = {"tox": tox_setting(tree, folder, "deps")}
    for name, environment in table_at(manifest, "tool", "hatch", "envs").items():
        if name in ("default", "test", "hatch-test"):
            lines = texts_at(environment, "dependencies") + texts_at(environment, "extra-dependencies")
            lists[f"hatch {name}"] = lines
    lists["pdm"] = texts_at(manifest, "tool", "pdm", "dev-dependencies", "test")
    pipfile = tree.table(join(folder, "Pipfile"), parse_toml)
    lists["main"] = _pipfile_lines(table_at(pipfile, "packages"))
    lists["dev"] = _pipfile_lines(table_at(pipfile, "dev-packages"))
    for name, lines in lists.items():
        lines = [line.partition(" #")[0].strip() for line in lines if _NAME.match(line) and "{" not in line]
        if lines:
            needs.append(Need("list", name, lines))
    return needs


def chosen_needs(
    tree: Tree, folder: str, needs: list[Need], installed: dict[str, str], *, is_package: bool
) -> list[Need]:
    """Choose among `needs`, by their names, by what tox installs, and by the packages that the owner has."""
    named_by_tox = {("extra", name) for name in _tox_names(tree, folder, "extras")}
    named_by_tox |= {("group", name) for name in _tox_names(tree, folder, "dependency_groups")}
    for line in tox_setting(tree, folder, "deps"):
        if line.startswith("-r"):
            named_by_tox.add(("file", join("", line[2:].strip().replace("{toxinidir}/", ""))))
    running = [need for need in needs if need.kind in ("file", "list") and _FOR_RUNNING.fullmatch(need.purpose())]
    testing = [need for need in needs if _FOR_TESTS.fullmatch(need.purpose()) or (need.kind, need.name) in named_by_tox]
    developing = [need for need in needs if _FOR_DEVELOPMENT.fullmatch(need.purpose())]
    of_runners = [need for need in needs if need.kind == "list" and need not in running + developing]

    chosen = running
    if installed:
        own = {project_name(tree, folder)}
        chosen = []
        for need in needs:
            wanted = need.packages(certain=True) - own
            present = wanted & set(installed)
            # The owner's environment may be a little behind the project, or the ticket.
            is_used = bool(present) and len(wanted - present) <= max(2, len(wanted) / 2)
            if need in running:
                is_chosen = is_used or not is_package or not wanted
            elif need in testing:
                is_chosen = bool(present) or not wanted
            elif need in developing:
                is_chosen = is_used
            else:
                is_chosen = need.kind not in ("file", "list") and bool(wanted) and _is_met(need, wanted, installed)
            if is_chosen:
                chosen.append(need)
        if "pytest" in installed or any(need in chosen for need in testing):
            return chosen
    added = testing or of_runners or developing
    for candidates in (testing, of_runners, developing):
        if any("pytest" in need.packages() for need in candidates):
            added = testing + candidates
            break
    return [need for need in needs if need in chosen + added]


def _is_met(need: Need, wanted: set[str], installed: dict[str, str]) -> bool:
    """Tell whether the owner has all of a set, in versions that it allows."""
    for line in need.lines:
        with contextlib.suppress(InvalidRequirement, InvalidVersion):
            requirement = Requirement(line)
            version = installed.get(canonicalize_name(requirement.name))
            if version and not requirement.marker and not requirement.specifier.contains(version, prereleases=True):
                return False
    return wanted <= set(installed)


def _pipfile_lines(packages: Table) -> list[str]:
    lines = []
    for name in packages:
        version = text_at(packages, name) or text_at(packages, name, "version")
        if version:
            lines.append(name + version.removeprefix("*"))
    return lines


def project_name(tree: Tree, folder: str) -> str:
    manifest = tree.table(join(folder, "pyproject.toml"), parse_toml)
    return canonicalize_name(text_at(manifest, "project", "name") or text_at(manifest, "tool", "poetry", "name"))


def tox_setting(tree: Tree, folder: str, name: str) -> list[str]:
    """Return the lines of a setting that all of tox's test environments share."""
    text = text_at(tree.table(join(folder, "tox.ini"), parse_ini), "testenv", name)
    lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()]
    base = table_at(tree.table(join(folder, "tox.toml"), parse_toml), "env_run_base")
    base = base or table_at(tree.table(join(folder, "pyproject.toml"), parse_toml), "tool", "tox", "env_run_base")
    for entry in list_at(base, name):
        if isinstance(entry, str):
            lines.append(entry)
        elif isinstance(entry, list):
            lines.append(" ".join(word for word in entry if isinstance(word, str)))
    return [line for line in lines if line and not re.match(r"[\w!{},.-]+\s*:\s", line)]


def _tox_names(tree: Tree, folder: str, setting: str) -> list[str]:
    return " ".join(tox_setting(tree, folder, setting)).replace(",", " ").split()


def _extras(tree: Tree, folder: str) -> dict[str, list[str]]:
    manifest = tree.table(join(folder, "pyproject.toml"), parse_toml)
    extras = _extras_of_setup_py(tree.text(join(folder, "setup.py")))
    declared = table_at(tree.table(join(folder, "setup.cfg"), parse_ini), "options.extras_require")
    for name in declared:
        extras[name] = text_at(declared, name).strip().splitlines()
    for table in (
        table_at(manifest, "tool", "poetry", "extras"),
        table_at(manifest, "project", "optional-dependencies"),
    ):
        for name in table:
            extras[name] = texts_at(table, name)
    return {name: lines for name, lines in extras.items() if re.fullmatch(r"\w[\w.-]*", name)}


def _extras_of_setup_py(text: str) -> dict[str, list[str]]:
    """Read the literal parts of `extras_require`, following names that are assigned in the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    assigned: dict[str, ast.expr] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned[node.targets[0].id] = node.value
        elif isinstance(node, ast.keyword) and node.arg == "extras_require":
            assigned["extras_require="] = node.value
    table = assigned.get("extras_require=")
    if isinstance(table, ast.Name):
        table = assigned.get(table.id)
    if not isinstance(table, ast.Dict):
        return {}
    extras = {}
    for key, value in zip(table.keys, table.values, strict=True):
        if isinstance(key, ast.Constant):
            sources = [value, *(assigned.get(node.id, node) for node in ast.walk(value) if isinstance(node, ast.Name))]
            nodes = [node for source in sources for node in ast.walk(source)]
            extras[str(key.value)] = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    return extras


def _group_lines(groups: Table, name: str, seen: set[str]) -> list[str]:
    if name in seen:
        return []
    seen.add(name)
    lines = texts_at(groups, name)
    for entry in list_at(groups, name):
        if value_at(entry, "include-group"):
            lines += _group_lines(groups, text_at(entry, "include-group"), seen)
    return lines


def _file_lines(tree: Tree, path: str, seen: set[str]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    lines = []
    for line in tree.text(path).splitlines():
        included = re.match(r"(?:-r|--requirement)[\s=]*(\S+)", line)
        if included:
            lines += _file_lines(tree, join(posixpath.dirname(path), included[1]), seen)
        elif line.strip() and not line.lstrip().startswith("#"):
            lines.append(line.partition(" #")[0])
    return lines
