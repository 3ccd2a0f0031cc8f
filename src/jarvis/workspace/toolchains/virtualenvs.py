"""Finding the Python environment in which the owner works on a project, and reading what it holds."""

import base64
import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from jarvis.workspace.documents import Table, parse_assignments, parse_json, read_table, read_text, text_at, value_at
from jarvis.workspace.toolchains.owner import Owner, children, is_program, real
from jarvis.workspace.toolchains.versions import Installed

_USUAL_NAMES = (".venv", "venv", "env", ".env", ".virtualenv")


class Virtualenv:
    """A virtual environment or a conda environment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = read_table(folder / "pyvenv.cfg", parse_assignments)

    def interpreter(self) -> Path | None:
        """Return the interpreter that it was made from. A conda environment's own is not apart from its packages."""
        if not self.settings:
            return None
        linked = real(self.folder / "bin/python")
        if is_program(linked) and not linked.is_relative_to(real(self.folder)):
            return linked
        home = Path(text_at(self.settings, "home"))
        for name in (f"python{self.version()}", "python3"):
            if home.is_absolute() and is_program(home / name):
                return real(home / name)
        return None

    def version(self) -> str:
        """Return its Python's version, such as `3.12`."""
        return self._site_packages().parent.name.removeprefix("python").removeprefix("pypy").removesuffix("t")

    def packages(self) -> dict[str, str]:
        """Return the version of each installed package, by its normal name."""
        versions: dict[str, str] = {}
        for record in self._records():
            name, _, version = record.stem.partition("-")
            versions[canonicalize_name(name)] = version.partition("-py")[0]
        return versions

    def pinned(self) -> list[str]:
        """Return a line for pip for each package that came from a registry."""
        lines = []
        for record in self._records():
            name, _, version = record.stem.partition("-")
            version = version.partition("-py")[0]
            origin = _origin(record)
            made_by_conda = read_text(record / "INSTALLER").strip() == "conda"
            if value_at(origin, "dir_info") is not None or (origin and not made_by_conda):
                continue
            if re.fullmatch(r"[\w.]+", name) and re.fullmatch(r"\d[\w.!]*", version) and name != "pip":
                lines.append(f"{canonicalize_name(name)}=={version}")
        return lines

    def local_sources(self) -> list[Path]:
        """Return the folders from which packages were installed."""
        sources = []
        for record in self._records():
            origin = _origin(record)
            if value_at(origin, "dir_info") is not None:
                sources.append(real(Path(unquote(urlsplit(text_at(origin, "url")).path))))
        for link in children(self._site_packages()):
            if link.suffix == ".egg-link":
                sources.append(real(Path(read_text(link).partition("\n")[0])))
        return sources

    def _records(self) -> list[Path]:
        return [child for child in children(self._site_packages()) if child.suffix in (".dist-info", ".egg-info")]

    def _site_packages(self) -> Path:
        for folder in children(self.folder / "lib"):
            if not folder.is_symlink() and os.path.isdir(folder / "site-packages"):
                return folder / "site-packages"
        return self.folder / "lib/python/site-packages"


def active_environments(owner: Owner) -> list[Path]:
    """Return the environments that the owner's shell had activated. Conda's base is an installation, not one."""
    named = [owner.named("VIRTUAL_ENV"), owner.named("CONDA_PREFIX")]
    return [real(folder) for folder in named if folder and not os.path.isdir(folder / "condabin")]


def virtualenv_of(folder: Path, owner: Owner) -> Virtualenv | None:
    """Find the owner's environment for the Python project in `folder`."""
    folder = real(folder)
    active = active_environments(owner)
    candidates = [path for path in active if path.parent == folder]
    candidates += [folder / name for name in _USUAL_NAMES]
    candidates += _made_by_poetry(folder, owner)
    candidates += [path for path in active if _belongs_to(path, folder)]
    for name in read_text(folder / ".python-version").split():
        candidates.append(Installed(owner).pyenv / "versions" / name)
    candidates += [child for child in children(folder) if "env" in child.name]
    for candidate in candidates:
        if os.path.isfile(candidate / "pyvenv.cfg"):
            return Virtualenv(candidate)
        if os.path.isdir(candidate / "conda-meta") and not os.path.isdir(candidate / "condabin"):
            return Virtualenv(candidate)
    return None


def _belongs_to(environment: Path, folder: Path) -> bool:
    if canonicalize_name(environment.name) == canonicalize_name(folder.name):
        return True
    if read_text(environment / ".project").strip() == str(folder):
        return True
    return any(source in (folder, folder / "src") for source in Virtualenv(environment).local_sources())


def _made_by_poetry(folder: Path, owner: Owner) -> list[Path]:
    """Poetry names an environment after a hash of the project's folder. The newest Python comes first."""
    digest = hashlib.sha256(os.fsencode(folder)).digest()
    mark = f"-{base64.urlsafe_b64encode(digest).decode()[:8]}-py"
    cache = owner.folder("POETRY_CACHE_DIR", owner.cache / "pypoetry", "Library/Caches/pypoetry")
    store = owner.folder("POETRY_VIRTUALENVS_PATH", cache / "virtualenvs")
    found = [child for child in children(store) if mark in child.name]
    return sorted(found, key=lambda child: (len(child.name), child.name), reverse=True)


def _origin(record: Path) -> Table:
    return read_table(record / "direct_url.json", parse_json)
