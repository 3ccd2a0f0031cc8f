"""What the programs on PATH need to read. Only what is recognised as an installation is ever listed."""

import os
import re
from pathlib import Path

from jarvis.workspace.documents import parse_assignments, read_table, text_at
from jarvis.workspace.toolchains.owner import Owner, children, is_program, real
from jarvis.workspace.toolchains.search_path import tool_folders
from jarvis.workspace.toolchains.versions import Installed

_SYSTEM = re.compile(r"/(usr|s?bin|lib\w*|etc|opt|nix|snap|System|Library|Applications|home/linuxbrew)(/|$)")
_TOOL = re.compile(
    r"python[\d.]*|pip3?|uvx?|poetry|pipx|pdm|hatch|tox|nox|pre-commit|ruff|node|npm|npx|corepack|pnpm|pnpx|yarn|bunx?"
    r"|deno|go|gofmt|cargo(-[\w-]+)?|rust(c|doc|fmt|up)|clippy-driver|javac?|mvn|gradle"
    r"|make|cmake|ninja|just|mise|git|git-lfs|git-crypt|protoc"
)
_PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "share", "ssl")
_LONGEST_LINK_CHAIN = 10


def is_system(path: Path) -> bool:
    return bool(_SYSTEM.match(str(path)))


def readable_for(folder: Path, owner: Owner) -> list[Path]:
    """List what the programs in one folder of PATH need. It is empty for a folder that holds no toolchain."""
    if is_system(folder):
        needed = []
        programs = _tools_in(folder)
    elif folder in [real(known) for known in tool_folders(owner)]:
        needed = [folder]
        programs = children(folder)
    else:
        needed = _managed_version(folder, owner)
        programs = _tools_in(folder)
        # A folder of nothing but links has nothing to give away, and a link works only where it is.
        if programs and all(child.is_symlink() for child in children(folder)):
            needed.append(folder)
    for program in programs:
        if is_program(program):
            needed += needs_of_program(program, owner)
    return needed


def needs_of_program(program: Path, owner: Owner) -> list[Path]:
    """List a program, the links that lead to it, its installation and the interpreter of its script."""
    needed = []
    for step in _links_from(program):
        if _TOOL.fullmatch(program.name) or _TOOL.fullmatch(real(program).name):
            needed.append(step)
        needed += _installation_of(step, owner)
    if not is_system(real(program)):
        needed += _needs_of_script(real(program), owner)
    return needed


def outermost(paths: list[Path], owner: Owner) -> list[Path]:
    """Reduce paths to those that exist outside the system's folders and that no other one contains."""
    private = [owner.home, owner.config, owner.data, owner.cache, owner.folder("CARGO_HOME", ".cargo")]
    kept: list[Path] = []
    for path in sorted({*paths, *map(real, set(paths))}):
        if is_system(path) or not os.path.exists(path):
            continue
        if kept and path.is_relative_to(kept[-1]):
            continue
        if not any(real(folder).is_relative_to(real(path)) for folder in private):
            kept.append(path)
    return kept


def _tools_in(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if _TOOL.fullmatch(name)]
    except OSError:
        return []


def _managed_version(folder: Path, owner: Owner) -> list[Path]:
    installed = Installed(owner)
    for manager in (installed.mise / "installs", installed.asdf / "installs", installed.sdkman / "candidates"):
        store = real(manager)
        if folder.is_relative_to(store) and len(folder.parts) >= len(store.parts) + 2:
            return [Path(*folder.parts[: len(store.parts) + 2])]
    return []


def _links_from(program: Path) -> list[Path]:
    steps = [program]
    while steps[-1].is_symlink() and len(steps) < _LONGEST_LINK_CHAIN:
        target = real(steps[-1].parent) / os.readlink(steps[-1])
        steps.append(Path(os.path.normpath(target)))
    return steps


def _installation_of(program: Path, owner: Owner) -> list[Path]:
    prefix = program.parent.parent
    if os.path.isfile(prefix / "pyvenv.cfg"):
        return _needs_of_virtualenv(prefix)
    if is_system(program):
        return []
    if "node_modules" in program.parts:
        return [Path(*program.parts[: program.parts.index("node_modules") + 1])]
    if program.parent.name != "bin":
        return []
    if prefix in (owner.home, owner.home / ".local"):
        # These hold much else, so only the libraries of Python and Node are taken.
        return [child for child in children(prefix / "lib") if child.name.startswith(("python", "node_modules"))]
    if program.name in ("yarn", "yarn.js") and os.path.isfile(prefix / "lib/cli.js"):
        return [prefix]
    # A JDK, Go or Maven.
    if any(os.path.exists(prefix / mark) for mark in ("lib/jvm.cfg", "jre/lib/rt.jar", "pkg/tool", "bin/m2.conf")):
        return [prefix]
    marks = ("lib/node_modules", "include/node", "lib/rustlib")
    if any(os.path.exists(prefix / mark) for mark in marks) or _is_python(prefix):
        return [prefix / name for name in _PARTS_OF_A_PREFIX]
    return []


def _is_python(prefix: Path) -> bool:
    libraries = [child for child in children(prefix / "lib") if child.name.startswith(("python", "pypy"))]
    return any(os.path.isfile(library / "os.py") for library in libraries)


def _needs_of_virtualenv(folder: Path) -> list[Path]:
    needed = [folder / name for name in ("pyvenv.cfg", *_PARTS_OF_A_PREFIX)]
    interpreters = [*_links_from(folder / "bin/python"), real(folder / "bin/python")]
    home = text_at(read_table(folder / "pyvenv.cfg", parse_assignments), "home")
    if os.path.isabs(home):
        interpreters.append(Path(home) / "python3")
    for interpreter in interpreters:
        needed.append(interpreter)
        prefix = interpreter.parent.parent
        if _is_python(prefix) and prefix.name != ".local":
            needed += [prefix / name for name in _PARTS_OF_A_PREFIX]
    return needed


def _needs_of_script(program: Path, owner: Owner) -> list[Path]:
    """Follow a script to its interpreter, and one of pnpm's wrappers to the package that it starts."""
    try:
        with open(program, "rb") as file:
            start = file.read(4096).decode(errors="replace")
    except OSError:
        return []
    if not start.startswith("#!"):
        return []
    needed = []
    interpreter = re.match(r"#!\s*(/\S*python\S*)", start)
    if interpreter:
        needed += _installation_of(Path(interpreter[1]), owner)
        needed += _installation_of(program, owner)
    for target in re.findall(r'"\$basedir/([^"$\0]+)"', start):
        started = Path(os.path.normpath(program.parent / target))
        needed += _installation_of(started, owner)
        if is_program(started):
            needed.append(started)
    return needed
