"""Cloning, setting up and testing a listed project as its owner would, with no part played by Jarvis."""

import contextlib
import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

_NOTE = "This file is also covered by the tests."
_BROKEN = "Broken on purpose"
_LONGEST_SECONDS = 900
# The parts of the owner's home that are too large to copy for each run.
_CACHES = (".bun", ".cache", ".cargo/registry", ".local/share", ".m2/repository", ".npm", ".yarn", "go")


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One repository in the list. The commands run in its checkout, and `file` is the source file to change."""

    name: str
    source: str
    setup: str
    test: str
    file: str
    activate: str = ""
    """What the owner types in a new shell, once the project is set up: `. .venv/bin/activate`, for example."""


class Prepared(msgspec.Struct, frozen=True):
    """The record of a finished set-up."""

    entry: Entry
    commit: str
    branch: str
    setup_seconds: float
    test_seconds: float


class UnfitError(Exception):
    """The project cannot be measured, for a reason that has nothing to do with Jarvis."""


def harmless(path: Path) -> str:
    """Return the file's text with a comment added."""
    text = path.read_bytes().decode()
    if path.suffix == ".py":
        return f"{text}\n\n# {_NOTE}\n"
    return f"{text}\n// {_NOTE}\n"


def broken(path: Path) -> str:
    """Return the file's text with a fault that compiles, so that only running the code finds it."""
    text = path.read_bytes().decode()
    if path.suffix == ".py":
        return f'{text}\n\nraise RuntimeError("{_BROKEN}")\n'
    if path.suffix == ".go":
        return f'{text}\nfunc init() {{ panic("{_BROKEN}") }}\n'
    if path.suffix == ".rs":
        return re.sub(r"(?m)^ *(pub )?fn .*\{$", rf'\g<0> assert!(line!() == 0, "{_BROKEN}");', text)
    if path.suffix == ".java":
        body, _, rest = text.rpartition("}")
        return f'{body}    static {{ if (true) {{ throw new IllegalStateException("{_BROKEN}"); }} }}\n}}{rest}'
    # In the file's own style, or a formatter would catch it before any test ran.
    quote = max(("'", '"'), key=text.count)
    statement = f"throw new Error({quote}{_BROKEN}{quote})"
    if ";\n" in text:
        statement += ";"
    return f"{text}\n{statement}\n"


class Owner:
    """The owner of one project. Their toolchains are whatever `.profile` in their home puts on PATH."""

    def __init__(self, entry: Entry, folder: Path, home: Path):
        self.entry = entry
        self.home = home
        self.checkout = folder / entry.name
        self.file = self.checkout / entry.file
        self._record = folder / f"{entry.name}.json"
        self._log = folder / f"{entry.name}.log"

    @contextlib.contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep any other run of the benchmark out of the checkout."""
        self.checkout.parent.mkdir(parents=True, exist_ok=True)
        with (self.checkout.parent / f"{self.entry.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def prepare(self) -> Prepared:
        """Set the project up, unless that was done for this same entry, and put it back at its first commit."""
        if self._record.exists():
            prepared = msgspec.json.decode(self._record.read_bytes(), type=Prepared)
            if prepared.entry == self.entry:
                self.reset(prepared)
                return prepared
            self._record.unlink()
        prepared = self._set_up()
        self._record.write_bytes(msgspec.json.encode(prepared))
        return prepared

    def reset(self, prepared: Prepared) -> None:
        """Undo a run: its commits, branches and worktrees. What the set-up installed stays."""
        self.git("checkout", "--quiet", "--force", "-B", prepared.branch, prepared.commit)
        self.git("clean", "--quiet", "--force", "-dx", "--", ".jarvis")
        shutil.rmtree(self.checkout / ".git" / "worktrees", ignore_errors=True)
        for ref in self.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/jarvis").split():
            if ref != f"refs/heads/{prepared.branch}":
                self.git("update-ref", "-d", ref)

    def git(self, *arguments: str) -> str:
        command = ("git", "-c", "core.hooksPath=/dev/null", *arguments)
        output = subprocess.check_output(command, cwd=self.checkout, env=self.environment(), text=True)
        return output.strip()

    def patch_for(self, text: str) -> bytes:
        """Return the patch that gives the source file this text."""
        with self._file_holding(text):
            command = ("git", "diff", "--no-ext-diff", "--no-color", "--", self.entry.file)
            return subprocess.check_output(command, cwd=self.checkout, env=self.environment())

    def furnish(self, home: Path) -> None:
        """Give a scratch home the owner's toolchains and settings as real files, and links to their caches."""

        def link_caches(folder, names):
            relative = Path(folder).relative_to(self.home)
            caches = [name for name in names if str(relative / name) in _CACHES]
            (home / relative).mkdir(parents=True, exist_ok=True)
            for name in caches:
                (home / relative / name).symlink_to(Path(folder, name))
            return caches

        shutil.copytree(self.home, home, symlinks=True, ignore=link_caches, copy_function=_copy, dirs_exist_ok=True)

    def shell_environment(self, base: dict[str, str]) -> dict[str, str]:
        """Return the variables of a shell that starts with `base`, and in which the owner works on the project."""
        script = f"{{ . ~/.profile\n{self.entry.activate}\n}} >&2; env -0"
        output = subprocess.check_output(("bash", "-c", script), cwd=self.checkout, env=base, text=True)
        variables = dict(each.split("=", 1) for each in output.split("\0") if each)
        for name in ("_", "PWD", "OLDPWD", "SHLVL"):
            variables.pop(name, None)
        return variables

    def _set_up(self) -> Prepared:
        shutil.rmtree(self.checkout, ignore_errors=True)
        self.checkout.mkdir(parents=True)
        self._log.write_text("")
        if not self._passes(f"git clone --quiet -- {shlex.quote(self.entry.source)} ."):
            raise UnfitError(f"It cannot be cloned. See {self._log}.")
        if not self.file.is_file():
            raise UnfitError(f"It has no file {self.entry.file}.")
        began = time.monotonic()
        if not self._passes(self.entry.setup):
            raise UnfitError(f"The owner's set-up fails. See {self._log}.")
        setup_seconds = time.monotonic() - began
        # The breaking change goes first, so that what the tests build is sound afterwards.
        if self._tests_pass_with(broken(self.file)):
            raise UnfitError(f"The owner's tests pass with {self.entry.file} broken.")
        began = time.monotonic()
        if not self._tests_pass_with(harmless(self.file)):
            raise UnfitError(f"The owner's tests fail. See {self._log}.")
        test_seconds = time.monotonic() - began
        commit = self.git("rev-parse", "HEAD")
        branch = self.git("branch", "--show-current")
        prepared = Prepared(self.entry, commit, branch, round(setup_seconds, 1), round(test_seconds, 1))
        self.reset(prepared)
        return prepared

    def _tests_pass_with(self, text: str) -> bool:
        with self._file_holding(text):
            return self._passes(f"{self.entry.activate}\n{self.entry.test}")

    @contextlib.contextmanager
    def _file_holding(self, text: str) -> Iterator[None]:
        original = self.file.read_bytes()
        self.file.write_bytes(text.encode())
        try:
            yield
        finally:
            self.file.write_bytes(original)

    def _passes(self, script: str) -> bool:
        with self._log.open("a") as log:
            print(f"\n$ {script.strip()}", file=log, flush=True)
            child = subprocess.Popen(
                ("bash", "-c", f". ~/.profile\n{script}"),
                cwd=self.checkout,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            return child.wait(_LONGEST_SECONDS) == 0
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            raise UnfitError(f"`{script.strip()}` did not finish within {_LONGEST_SECONDS} s.") from None

    def environment(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "SHELL": "/bin/bash"}


def _copy(source: str, destination: str) -> None:
    """Copy a file. A large one is a program that nothing will write to, so a hard link does as well."""
    if os.path.getsize(source) > 100_000 and os.stat(source).st_dev == os.stat(os.path.dirname(destination)).st_dev:
        os.link(source, destination)
    else:
        shutil.copy(source, destination)
