"""What is known of one Python project, whichever manager installs it."""

import posixpath
import re

from jarvis.workspace.detection.parts import Repository
from jarvis.workspace.detection.python_needs import Need, chosen_needs, needs_of, project_name
from jarvis.workspace.detection.tree import join
from jarvis.workspace.documents import parse_toml, table_at, texts_at, value_at
from jarvis.workspace.toolchains.addresses import hosts_in
from jarvis.workspace.toolchains.owner import find_program, real
from jarvis.workspace.toolchains.pythons import interpreter_for, version_of
from jarvis.workspace.toolchains.versions import numbers_of
from jarvis.workspace.toolchains.virtualenvs import virtualenv_of

_IN_EVERY_ENVIRONMENT = ("pip", "setuptools", "wheel")


class PythonProject:
    def __init__(self, repository: Repository, folder: str) -> None:
        self.repository = repository
        self.tree = repository.tree
        self.folder = folder
        self.name = project_name(self.tree, folder)
        self.manifest = self.tree.table(join(folder, "pyproject.toml"), parse_toml)
        self.dependencies = texts_at(self.manifest, "project", "dependencies")
        self.virtualenv = virtualenv_of(repository.checkout / folder, repository.owner)
        self.installed: dict[str, str] = {}
        """The versions of the packages in the owner's environment."""
        if self.virtualenv:
            packages = self.virtualenv.packages()
            self.installed = {name: packages[name] for name in packages if name not in _IN_EVERY_ENVIRONMENT}
        self.needs = needs_of(self.tree, folder)
        self.interpreter = interpreter_for(repository.checkout / folder, repository.owner, repository.path)
        self.interpreter = self.interpreter or find_program("python3", repository.path)

    def has(self, name: str) -> bool:
        return self.tree.has(join(self.folder, name))

    def text(self, name: str) -> str:
        return self.tree.text(join(self.folder, name))

    def chosen(self) -> list[Need]:
        """Return the sets of dependencies to install."""
        return chosen_needs(self.tree, self.folder, self.needs, self.installed, is_package=self.is_package())

    def python(self) -> str:
        """Return the plainest name by which PATH finds the project's interpreter, or else its path."""
        if not self.interpreter:
            return "python3"
        for name in ("python3", f"python{version_of(self.interpreter)}"):
            found = find_program(name, self.repository.path)
            if found and real(found) == real(self.interpreter):
                return name
        return str(self.interpreter)

    def python_is_older_than(self, *version: int) -> bool:
        if not self.interpreter:
            return False
        return () < numbers_of(version_of(self.interpreter)) < version

    def is_package(self) -> bool:
        """Tell whether the project can be installed. An application's pyproject.toml may only list dependencies."""
        if self.has("setup.py"):
            return bool(re.search(r"setuptools|distutils|skbuild", self.text("setup.py")))
        if value_at(self.manifest, "tool", "poetry", "package-mode") is False:
            return False
        if value_at(self.manifest, "tool", "uv", "package") is False:
            return False
        if "build-system" in self.manifest or table_at(self.manifest, "tool", "setuptools"):
            return True
        return bool(self.name) and (self.name in self.installed or self.tree.has_folder(join(self.folder, "src")))

    def local_packages(self) -> list[str]:
        """List the folders of the repository that the owner has installed, relative to the project."""
        if not self.virtualenv:
            return []
        checkout = self.repository.checkout
        folders = []
        for source in self.virtualenv.local_sources():
            if source.is_relative_to(checkout):
                folder = join("", str(source.relative_to(checkout)))
                if self.tree.has(join(folder, "pyproject.toml")) or self.tree.has(join(folder, "setup.py")):
                    folders.append(posixpath.relpath(f"/{folder}", f"/{self.folder}"))
        return folders

    def named_hosts(self) -> list[str]:
        """List the indexes and the git hosts that the project's files name."""
        uv = table_at(self.manifest, "tool", "uv") | self.tree.table(join(self.folder, "uv.toml"), parse_toml)
        addresses = [str(uv.get(key)) for key in ("index", "index-url", "extra-index-url", "find-links", "sources")]
        addresses.append(str(value_at(self.manifest, "tool", "poetry", "source")))
        addresses += self.dependencies
        addresses += [line for need in self.chosen() for line in need.lines]
        addresses += re.findall(r"""\bgit\s*=\s*["']([^"']*)""", self.text("pyproject.toml"))
        addresses += sorted(set(re.findall(r'(?:url|git) = "(https?://[^/"]+)', self.text("uv.lock"))))
        return hosts_in(" ".join(addresses))
