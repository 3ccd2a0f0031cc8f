"""Python projects. Each gets a `.venv` of its own, filled by uv, Poetry or pip."""

import posixpath
import re
import shlex

from jarvis.workspace.detection import cargo
from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.python_needs import Kind, Need, chosen_needs, names_in, needs_of, project_name
from jarvis.workspace.detection.python_tests import pytest_settings, test_command
from jarvis.workspace.detection.tree import is_within, join, matches, relative
from jarvis.workspace.documents import list_at, parse_toml, table_at, text_at, texts_at, value_at
from jarvis.workspace.toolchains.addresses import hosts_in
from jarvis.workspace.toolchains.owner import find_program, real
from jarvis.workspace.toolchains.pythons import has_ensurepip, interpreter_for, version_of
from jarvis.workspace.toolchains.versions import numbers_of
from jarvis.workspace.toolchains.virtualenvs import virtualenv_of

MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements-test.txt"),
    *("requirements_dev.txt", "dev-requirements.txt", "test-requirements.txt", "tox.ini", "pytest.ini", "manage.py"),
    "Pipfile",
)
_HOSTS = ("pypi.org", "files.pythonhosted.org")
_INPUTS = (
    *("**/pyproject.toml", "**/setup.py", "**/setup.cfg", "**/*requirements*.txt", "**/*constraints*.txt"),
    *("requirements/**", "reqs/**", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml", ".python-version"),
)
_COMPILES = re.compile(r"ext_modules|ext-modules|Extension\(|cythonize|cffi_modules|maturin|scikit.build|meson|mypyc")
_PLUGINS = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--timeout": "pytest-timeout",
    "asyncio_mode": "pytest-asyncio",
}
_PRINT_DEPENDENCIES = (
    "import {toml} as toml; "
    "print(*toml.load(open('pyproject.toml', 'rb'))['project'].get('dependencies', []), sep=chr(10))"
)


def detect(repository: Repository, folder: str) -> Part | None:
    if not repository.tree.files_in(folder, r"\.py$"):
        return None
    return _Project(repository, folder).part()


class _Project:
    def __init__(self, repository: Repository, folder: str) -> None:
        self.repository = repository
        self.tree = repository.tree
        self.folder = folder
        self.manifest = self.tree.table(join(folder, "pyproject.toml"), parse_toml)
        self.virtualenv = virtualenv_of(repository.checkout / folder, repository.owner)
        self.installed: set[str] = set()
        if self.virtualenv:
            self.installed = set(self.virtualenv.packages()) - {"pip", "setuptools", "wheel"}
        self.needs = needs_of(self.tree, folder)
        self.chosen = chosen_needs(self.tree, folder, self.needs, self.installed)
        default = find_program("python3", repository.path)
        self.interpreter = interpreter_for(repository.checkout / folder, repository.owner, repository.path) or default
        self.version = ""
        self.python = "python3"
        if self.interpreter:
            self.version = version_of(self.interpreter)
            if not default or real(default) != real(self.interpreter):
                self.python = self._name_of_interpreter()

    def part(self) -> Part:
        has_uv = self.repository.has_program("uv")
        is_poetry = self._has("poetry.lock") or bool(table_at(self.manifest, "tool", "poetry"))
        is_workspace = bool(table_at(self.manifest, "tool", "uv", "workspace"))
        if has_uv and (self._has("uv.lock") or is_workspace):
            part = self._with_uv()
        elif is_poetry and self.repository.has_program("poetry") and not self._owner_used_pip():
            part = self._with_poetry()
        else:
            part = self._with_pip()
        part.bins = [".venv/bin"]
        part.programs |= {"python", "python3"}
        part.hosts = [*_HOSTS, *self._named_hosts()]
        part.inputs = list(_INPUTS)
        if _COMPILES.search(self._text("setup.py") + self._text("pyproject.toml")):
            # An editable install follows changes to Python's sources, but not to what it compiled.
            part.inputs += [f"**/*.{ending}" for ending in ("c", "cc", "cpp", "h", "hpp", "pyx", "pxd", "pxi", "rs")]
            part.inputs += ["**/Cargo.*", "**/CMakeLists.txt", "**/meson.build"]
        if self._has("Cargo.toml"):
            part.hosts += cargo.HOSTS
        if not part.members:
            part.runner = r"\b(pytest|unittest|manage\.py test)\b(?!.* -[km] )(?!.*(\.py|/unit)\b)"
        return part

    def _with_uv(self) -> Part:
        part = Part(self.folder, "uv", "uv.lock" if self._has("uv.lock") else "pyproject.toml")
        patterns = texts_at(self.manifest, "tool", "uv", "workspace", "members")
        patterns += [f"!{other}" for other in texts_at(self.manifest, "tool", "uv", "workspace", "exclude")]
        below = [other for other in self.tree.folders_with("pyproject.toml") if is_within(other, self.folder)]
        part.members = [other for other in below if matches(relative(other, self.folder), patterns)]
        self.tree.load(join(member, "pyproject.toml") for member in part.members)
        self.chosen = self._without_conflicts([need for need in self.chosen if need.kind in ("extra", "group")])
        words = ["uv", "sync"]
        if part.members:
            words.append("--all-packages")
        if self.python != "python3" or self._pins_another_python():
            words += ["--python", self.python]
        for kind in ("extra", "group"):
            for name in self._names(kind):
                words += [f"--{kind}", name]
        part.install = [self._keeping_no_lock("uv.lock", shlex.join(words))]
        defaults = texts_at(self.manifest, "tool", "uv", "default-groups") or ["dev"]
        self.chosen += [need for need in self.needs if need.kind == "group" and {need.name, "all"} & set(defaults)]
        part.programs = self._declared() | names_in(texts_at(self.manifest, "tool", "uv", "dev-dependencies"))
        self._add_check(part, "uv pip install --python .venv")
        return part

    def _with_poetry(self) -> Part:
        part = Part(self.folder, "Poetry", "poetry.lock" if self._has("poetry.lock") else "pyproject.toml")
        poetry = table_at(self.manifest, "tool", "poetry")
        self.chosen = [need for need in self.chosen if need.kind not in ("file", "tox")]
        words = ["poetry", "install"]
        for name in self._names("extra"):
            words += ["--extras", name]
        for need in self.needs:
            if need.kind not in ("group", "poetry group"):
                continue
            if not value_at(poetry, "group", need.name, "optional"):
                self.chosen.append(need)
            elif need in self.chosen:
                words += ["--with", need.name]
        install = shlex.join(words)
        if self._has("poetry.lock"):
            # Poetry refuses a stale lock. Before 2.0 it needs --no-update to keep the other versions.
            install = f"{install} || {{ (poetry lock --no-update || poetry lock) && {install}; }}"
        part.install = [self._make_venv(), self._keeping_no_lock("poetry.lock", install)]
        part.programs = self._declared()
        part.programs |= names_in([*table_at(poetry, "dependencies"), *table_at(poetry, "dev-dependencies")])
        self._add_check(part, ".venv/bin/python -m pip install")
        return part

    def _with_pip(self) -> Part:
        evidence = next((name for name in MANIFESTS if self._has(name)), "tests")
        part = Part(self.folder, "pip", evidence)
        made_by_uv = bool(self.virtualenv and "uv" in self.virtualenv.settings)
        groups = self._names("group")
        if made_by_uv and self.repository.has_program("uv"):
            part.manager = "uv pip"
            pip = "uv pip install --python .venv"
            part.install = [f"uv venv --allow-existing --python {shlex.quote(self.python)} .venv"]
        else:
            pip = ".venv/bin/python -m pip install"
            part.install = [self._make_venv()]
            if self._is_older_than(3, 10):
                part.install.append(f"{pip} 'pip>=21.3'")
            if self._is_older_than(3, 9):
                groups = []
            if groups:
                part.install.append(f"{pip} 'pip>=25.1'")
        self._add_owners_versions(part, pip)

        # A file with hashes cannot share a command with anything else.
        part.install += [f"{pip} -r {shlex.quote(name)}" for name in self._names("file")]
        words = [word for name in groups for word in ("--group", name)]
        for need in self.chosen:
            if need.kind in ("tox", "poetry group") or (need.kind == "group" and not groups):
                words += [line for line in need.lines if line != "python"]
        if self._is_package():
            extras = ",".join(self._names("extra"))
            words += ["-e", f".[{extras}]" if extras else "."]
        elif "project" in self.manifest:
            toml = "pip._vendor.tomli" if self._is_older_than(3, 11) else "tomllib"
            program = _PRINT_DEPENDENCIES.format(toml=toml)
            part.install.append(f'.venv/bin/python -c "{program}" > .venv/dependencies.txt')
            words += ["-r", ".venv/dependencies.txt"]
            words += [line for need in self.chosen if need.kind == "extra" for line in need.lines]
        for source in self._other_local_packages():
            words += ["-e", f"./{source}"]
        if words:
            part.install.append(f"{pip} {shlex.join(words)}")
        part.programs = self._declared() | names_in(part.requirements)
        self._add_check(part, pip)
        return part

    def _add_owners_versions(self, part: Part, pip: str) -> None:
        """Install what the owner has first. The project's own files come after, so their pins win."""
        if not self.virtualenv:
            return
        own = project_name(self.tree, self.folder)
        part.requirements = [line for line in self.virtualenv.pinned() if not line.startswith(f"{own}==")]
        if not part.requirements:
            return
        file = '"$JARVIS_REQUIREMENTS"'
        if self.folder:
            # Projects share one file, in which a subfolder's lines are comments to pip.
            mark = shlex.quote(f"# {self.folder}: ")
            part.install.append(f"grep -F {mark} {file} | sed 's/.* //' > .venv/requirements.txt")
            file = ".venv/requirements.txt"
        one_by_one = f"grep -v '^#' {file} | xargs -n 1 {pip} --no-deps"
        part.install.append(f"{pip} --no-deps -r {file} || {one_by_one} || true")

    def _add_check(self, part: Part, pip: str) -> None:
        """Set the check, and install pytest and the plugins that its settings need if nothing else does."""
        available = part.programs | self.installed
        part.check = test_command(self.repository, self.folder, available)
        if part.check and part.members and not pytest_settings(self.tree, self.folder):
            part.check = self._check_of_members(part.members, available) or part.check
        if not part.check or "-m pytest" not in part.check:
            return
        settings = pytest_settings(self.tree, self.folder)
        wanted = ["pytest"]
        wanted += [plugin for word, plugin in _PLUGINS.items() if re.search(rf"(?<![\w-]){word}\b", settings)]
        wanted += sorted(name for name in self.installed if name.startswith("pytest-") and name not in wanted)
        missing = [
            name for name in wanted if name not in part.programs and name != project_name(self.tree, self.folder)
        ]
        if missing:
            part.install.append(f"{pip} {shlex.join(missing)}")
            part.programs.update(missing)

    def _check_of_members(self, members: list[str], available: set[str]) -> str:
        """Test each member by itself, since their `tests` packages would clash in one run of pytest."""
        commands = []
        if self.tree.has_folder(join(self.folder, "tests")):
            commands.append("python -m pytest tests")
        for member in members:
            command = test_command(self.repository, member, available)
            if command and member != self.folder:
                commands.append(f"(cd {shlex.quote(relative(member, self.folder))} && {command})")
        return " && ".join(commands)

    def _make_venv(self) -> str:
        python = shlex.quote(self.python)
        if not self.interpreter or has_ensurepip(self.interpreter):
            return f"{python} -m venv .venv"
        if self.repository.has_program("uv"):
            return f"uv venv --seed --allow-existing --python {python} .venv"
        if self.repository.has_program("virtualenv"):
            return f"virtualenv --python {python} .venv"
        return f"{python} -m venv --without-pip .venv && {python} -m pip --python .venv/bin/python install pip"

    def _keeping_no_lock(self, lock: str, command: str) -> str:
        if self._has(lock):
            return command
        return f"if [ -e {lock} ]; then {command}; else {command} && rm -f {lock}; fi"

    def _without_conflicts(self, needs: list[Need]) -> list[Need]:
        """Keep at most one of each set of extras and groups that uv is told cannot be installed together."""
        defaults = texts_at(self.manifest, "tool", "uv", "default-groups") or ["dev"]
        for conflict in list_at(self.manifest, "tool", "uv", "conflicts"):
            if not isinstance(conflict, list):
                continue
            named = [(kind, text_at(entry, kind)) for entry in conflict for kind in ("extra", "group")]
            rivals = [need for need in needs if need[:2] in named]
            if not any(("group", name) in named for name in defaults):
                rivals = rivals[1:]
            needs = [need for need in needs if need not in rivals]
        return needs

    def _is_package(self) -> bool:
        if self._has("setup.py"):
            return "setup" in self._text("setup.py")
        if value_at(self.manifest, "tool", "poetry", "package-mode") is False:
            return False
        if value_at(self.manifest, "tool", "uv", "package") is False:
            return False
        if "build-system" in self.manifest or table_at(self.manifest, "tool", "setuptools"):
            return True
        name = project_name(self.tree, self.folder)
        return bool(name) and (name in self.installed or self.tree.has_folder(join(self.folder, "src")))

    def _other_local_packages(self) -> list[str]:
        """List the other folders of the repository that the owner has installed, relative to the project."""
        if not self.virtualenv:
            return []
        checkout = self.repository.checkout
        folders = []
        for source in self.virtualenv.local_sources():
            if source.is_relative_to(checkout) and source != checkout / self.folder:
                folder = join("", str(source.relative_to(checkout)))
                if self.tree.has(join(folder, "pyproject.toml")) or self.tree.has(join(folder, "setup.py")):
                    folders.append(posixpath.relpath(f"/{folder}", f"/{self.folder}"))
        return folders

    def _owner_used_pip(self) -> bool:
        return not self._has("poetry.lock") and "pytest" in self.installed

    def _pins_another_python(self) -> bool:
        pinned = numbers_of(self._text(".python-version"))
        return bool(pinned) and not f"{self.interpreter}".count(".".join(map(str, pinned)))

    def _name_of_interpreter(self) -> str:
        """Return the interpreter's name with its version if PATH finds it by that, and else its path."""
        assert self.interpreter
        found = find_program(f"python{self.version}", self.repository.path)
        if found and real(found) == real(self.interpreter):
            return found.name
        return str(self.interpreter)

    def _is_older_than(self, *version: int) -> bool:
        return bool(self.version) and numbers_of(self.version) < version

    def _declared(self) -> set[str]:
        names = names_in(texts_at(self.manifest, "project", "dependencies"))
        return names.union(*(need.packages() for need in self.chosen))

    def _names(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(need.name for need in self.chosen if need.kind == kind))

    def _named_hosts(self) -> list[str]:
        uv = table_at(self.manifest, "tool", "uv") | self.tree.table(join(self.folder, "uv.toml"), parse_toml)
        addresses = [str(uv.get(key)) for key in ("index", "index-url", "extra-index-url", "find-links", "sources")]
        addresses.append(str(value_at(self.manifest, "tool", "poetry", "source")))
        addresses += texts_at(self.manifest, "project", "dependencies")
        addresses += [line for need in self.chosen for line in need.lines]
        addresses += re.findall(r"""\bgit\s*=\s*["']([^"']*)""", self._text("pyproject.toml"))
        addresses += sorted(set(re.findall(r'(?:url|git) = "(https?://[^/"]+)', self._text("uv.lock"))))
        return hosts_in(" ".join(addresses))

    def _has(self, name: str) -> bool:
        return self.tree.has(join(self.folder, name))

    def _text(self, name: str) -> str:
        return self.tree.text(join(self.folder, name))
