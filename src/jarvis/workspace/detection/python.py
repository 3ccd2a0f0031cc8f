"""Python projects. Each gets a `.venv` of its own, filled by uv, Poetry or pip."""

import re
import shlex

from jarvis.workspace.detection import cargo
from jarvis.workspace.detection.parts import Part, Repository, in_folder
from jarvis.workspace.detection.python_installs import PIP, UV_PIP, with_pip, with_poetry, with_uv
from jarvis.workspace.detection.python_project import PythonProject
from jarvis.workspace.detection.python_tests import pytest_settings, test_command
from jarvis.workspace.detection.tree import is_member_aside, join, relative
from jarvis.workspace.documents import table_at

MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements-test.txt"),
    *("requirements_dev.txt", "dev-requirements.txt", "test-requirements.txt", "tox.ini", "pytest.ini", "manage.py"),
    "Pipfile",
)
HOSTS = ("pypi.org", "files.pythonhosted.org")
_INPUTS = (
    *("**/pyproject.toml", "**/setup.py", "**/setup.cfg", "**/*requirements*.txt", "**/*constraints*.txt"),
    *("requirements/**", "reqs/**", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml", ".python-version"),
)
_COMPILES = re.compile(r"ext_modules|ext-modules|Extension\(|cythonize|cffi_modules|maturin|scikit.build|meson|mypyc")
_COMPILED_INPUTS = (
    *(f"**/*.{ending}" for ending in ("c", "cc", "cpp", "h", "hpp", "pyx", "pxd", "pxi", "rs")),
    *("**/Cargo.*", "**/CMakeLists.txt", "**/meson.build"),
)
_PLUGINS = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--timeout": "pytest-timeout",
    "asyncio_mode": "pytest-asyncio",
    "DJANGO_SETTINGS_MODULE": "pytest-django",
}
_RUNS_ALL_TESTS = r"\b(pytest|unittest|manage\.py test)\b(?!.* -[km] )(?!.*(\.py|/unit)\b)"


def detect(repository: Repository, folder: str) -> Part | None:
    if not repository.tree.files_in(folder, r"\.py$"):
        return None
    project = PythonProject(repository, folder)
    part = _installed(project)
    part.bins = [".venv/bin"]
    part.programs |= {"python", "python3"}
    part.hosts = [*HOSTS, *project.named_hosts()]
    if project.has("Cargo.toml"):
        part.hosts += cargo.HOSTS
    part.inputs = list(_INPUTS)
    # An editable install follows changes to Python's sources, but not to what it compiled.
    if _COMPILES.search(project.text("setup.py") + project.text("pyproject.toml")):
        part.inputs += _COMPILED_INPUTS
    part.check = _check_of(project, part)
    if part.check and "-m pytest" in part.check:
        _add_pytest(project, part)
    if not part.members:
        part.runner = _RUNS_ALL_TESTS
    return part


def _installed(project: PythonProject) -> Part:
    """Choose the manager. With no lock file, only pip can follow the versions in the owner's environment."""
    has_uv = project.repository.has_program("uv")
    has_poetry = project.repository.has_program("poetry")
    uv = table_at(project.manifest, "tool", "uv")
    follows_owner = bool(project.installed) and project.is_package()
    if has_uv and project.has("uv.lock"):
        return with_uv(project, "uv.lock")
    if has_poetry and project.has("poetry.lock"):
        return with_poetry(project, "poetry.lock")
    if has_uv and ("workspace" in uv or (uv and "project" in project.manifest and not project.installed)):
        return with_uv(project, "pyproject.toml")
    if has_poetry and table_at(project.manifest, "tool", "poetry") and not follows_owner:
        return with_poetry(project, "pyproject.toml")
    return with_pip(project, next((name for name in MANIFESTS if project.has(name)), "its tests"))


def _check_of(project: PythonProject, part: Part) -> str | None:
    available = part.programs | set(project.installed)
    whole = test_command(project.repository, project.folder, available)
    if not part.members or pytest_settings(project.tree, project.folder):
        return whole
    # Each member is tested by itself, since their `tests` packages would clash in one run of pytest.
    commands = []
    if project.tree.has_folder(join(project.folder, "tests")):
        commands.append("python -m pytest tests")
    for member in part.members:
        command = test_command(project.repository, member, available)
        if command and not is_member_aside(relative(member, project.folder), is_published=True):
            commands.append(in_folder(relative(member, project.folder), command))
    return " && ".join(commands) or whole


def _add_pytest(project: PythonProject, part: Part) -> None:
    """Install pytest, and the plugins that its settings or the owner use, where nothing else does."""
    settings = pytest_settings(project.tree, project.folder)
    wanted = {"pytest"}
    wanted.update(plugin for word, plugin in _PLUGINS.items() if re.search(rf"(?<![\w-]){word}\b", settings))
    wanted.update(name for name in project.installed if name.startswith("pytest-"))
    missing = sorted(wanted - part.programs - {project.name})
    if not missing:
        return
    pip = PIP
    if part.manager.startswith("uv"):
        pip = UV_PIP
    part.install.append(f"{pip} {shlex.join(missing)}")
    part.programs.update(missing)
