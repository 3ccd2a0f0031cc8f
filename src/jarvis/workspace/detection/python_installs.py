"""The commands with which uv, Poetry and pip fill a project's `.venv`."""

import shlex

from jarvis.workspace.detection.parts import Part
from jarvis.workspace.detection.python_needs import Kind, Need, names_in
from jarvis.workspace.detection.python_project import PythonProject
from jarvis.workspace.detection.tree import join, members_of
from jarvis.workspace.documents import list_at, table_at, text_at, texts_at, value_at
from jarvis.workspace.toolchains.pythons import has_ensurepip

PIP = ".venv/bin/python -m pip install"
UV_PIP = "uv pip install --python .venv"


def with_uv(project: PythonProject, evidence: str) -> Part:
    settings = table_at(project.manifest, "tool", "uv")
    patterns = texts_at(settings, "workspace", "members")
    patterns += [f"!{other}" for other in texts_at(settings, "workspace", "exclude")]
    part = Part(project.folder, "uv", evidence)
    part.members = members_of(project.tree, project.folder, "pyproject.toml", patterns)

    names = {"dev"}
    if "default-groups" in settings:
        names = set(texts_at(settings, "default-groups"))
    defaults = [need for need in project.needs if need.kind == "group" and {need.name, "all"} & names]
    chosen = [need for need in project.chosen() if need.kind in ("extra", "group") and need not in defaults]
    chosen = _without_conflicts(defaults + chosen, list_at(settings, "conflicts"))
    words = ["uv", "sync"]
    if part.members:
        words.append("--all-packages")
    if project.python() != "python3" or project.has(".python-version"):
        words += ["--python", project.python()]
    for need in chosen:
        if need not in defaults:
            words += [f"--{need.kind}", need.name]
    part.install = [_leaving_no_lock(project, "uv.lock", shlex.join(words))]
    part.programs = _packages(project, chosen) | names_in(texts_at(settings, "dev-dependencies"))
    return part


def with_poetry(project: PythonProject, evidence: str) -> Part:
    settings = table_at(project.manifest, "tool", "poetry")
    wanted = project.chosen()
    chosen = []
    words = ["poetry", "install"]
    for need in project.needs:
        is_group = need.kind in ("group", "poetry group")
        if is_group and not value_at(settings, "group", need.name, "optional"):
            chosen.append(need)
        elif is_group and need in wanted:
            chosen.append(need)
            words += ["--with", need.name]
        elif need.kind == "extra" and need in wanted:
            chosen.append(need)
            words += ["--extras", need.name]
    install = shlex.join(words)
    if project.has("poetry.lock"):
        # Poetry refuses a stale lock. Before 2.0 it needs --no-update to keep the other versions.
        install = f"{install} || {{ (poetry lock --no-update || poetry lock) && {install}; }}"
    part = Part(project.folder, "Poetry", evidence)
    part.install = [_venv_command(project), _leaving_no_lock(project, "poetry.lock", install)]
    part.programs = _packages(project, chosen)
    part.programs |= names_in([*table_at(settings, "dependencies"), *table_at(settings, "dev-dependencies")])
    return part


def with_pip(project: PythonProject, evidence: str) -> Part:
    """Install the owner's versions first and the project's own lists after, so that a pin in those wins."""
    chosen = project.chosen()
    groups = _names(chosen, "group")
    made_by_uv = project.virtualenv and "uv" in project.virtualenv.settings
    if made_by_uv and project.repository.has_program("uv"):
        pip = UV_PIP
        part = Part(project.folder, "uv pip", evidence)
        part.install = [f"uv venv --allow-existing --python {shlex.quote(project.python())} .venv"]
    else:
        pip = PIP
        part = Part(project.folder, "pip", evidence, install=[_venv_command(project)])
        if project.python_is_older_than(3, 9):
            groups = []  # No pip for it knows them, so their lines are spelled out.
        if groups:
            part.install.append(f"{pip} 'pip>=25.1'")
        elif project.python_is_older_than(3, 10):
            part.install.append(f"{pip} 'pip>=21.3'")  # the first to install any pyproject.toml as editable
    if project.virtualenv:
        part.requirements = [line for line in project.virtualenv.pinned() if not line.startswith(f"{project.name}==")]
    if part.requirements:
        part.install += _owners_versions(project.folder, pip)

    # A file with hashes cannot share a command with anything else.
    part.install += [f"{pip} -r {shlex.quote(name)}" for name in _names(chosen, "file")]
    words = [word for name in groups for word in ("--group", name)]
    for need in chosen:
        if need.kind in ("list", "poetry group") or (need.kind == "group" and not groups):
            words += need.lines
    local = project.local_packages()
    for folder in local:
        if folder != ".":
            words += ["-e", f"./{folder}"]
    editable = "."
    if _names(chosen, "extra"):
        editable = f".[{','.join(_names(chosen, 'extra'))}]"
    if not project.is_package():
        words += project.dependencies
        words += [line for need in chosen if need.kind == "extra" for line in need.lines]
    elif _is_tested_in_place(project, local):
        part.install.append(f"{pip} -e {shlex.quote(editable)} || true")
    else:
        words += ["-e", editable]
    if words:
        part.install.append(f"{pip} {shlex.join(words)}")
    part.programs = _packages(project, chosen) | names_in(part.requirements)
    return part


def _is_tested_in_place(project: PythonProject, local: list[str]) -> bool:
    """Tell whether the owner works without installing the project, whose old setup.py may no longer run."""
    if not project.installed or "." in local or project.name:
        return False
    return not project.tree.has_folder(join(project.folder, "src"))


def _owners_versions(folder: str, pip: str) -> list[str]:
    """Return commands that install what they can of the owner's packages. Some may be in no registry."""
    commands = []
    file = '"$JARVIS_REQUIREMENTS"'
    if folder:
        # Projects share one file, in which a subfolder's lines are comments to pip.
        commands.append(f"grep -F {shlex.quote(f'# {folder}: ')} {file} | sed 's/.* //' > .venv/requirements.txt")
        file = ".venv/requirements.txt"
    one_by_one = f"grep -v '^#' {file} | xargs -n 1 {pip} --no-deps"
    commands.append(f"{pip} --no-deps -r {file} || {one_by_one} || true")
    return commands


def _venv_command(project: PythonProject) -> str:
    python = shlex.quote(project.python())
    if not project.interpreter or has_ensurepip(project.interpreter):
        return f"{python} -m venv .venv"
    if project.repository.has_program("uv"):
        return f"uv venv --seed --allow-existing --python {python} .venv"
    if project.repository.has_program("virtualenv"):
        return f"virtualenv --python {python} .venv"
    return f"{python} -m venv --without-pip .venv && {python} -m pip --python .venv/bin/python install pip"


def _leaving_no_lock(project: PythonProject, lock: str, command: str) -> str:
    if project.has(lock):
        return command
    return f"if [ -e {lock} ]; then {command}; else {command} && rm -f {lock}; fi"


def _without_conflicts(needs: list[Need], conflicts: list[object]) -> list[Need]:
    """Keep only the first of each set of extras and groups that uv is told cannot be installed together."""
    for conflict in conflicts:
        if isinstance(conflict, list):
            named = [(kind, text_at(entry, kind)) for entry in conflict for kind in ("extra", "group")]
            rivals = [need for need in needs if (need.kind, need.name) in named]
            needs = [need for need in needs if need not in rivals[1:]]
    return needs


def _packages(project: PythonProject, chosen: list[Need]) -> set[str]:
    return names_in(project.dependencies).union(*(need.packages() for need in chosen))


def _names(needs: list[Need], kind: Kind) -> list[str]:
    return list(dict.fromkeys(need.name for need in needs if need.kind == kind))
