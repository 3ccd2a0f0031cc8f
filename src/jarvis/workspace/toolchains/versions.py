"""The versions that version managers have installed. Their shims need the real home, so none is ever run."""

import os
import re
from pathlib import Path

from jarvis.workspace.documents import parse_json, read_table, read_text, text_at
from jarvis.workspace.toolchains.owner import Owner, children, is_program, real
from jarvis.workspace.toolchains.pins import Pins

_ASDF_NAMES = {"node": "nodejs", "go": "golang"}
_NEWEST = ("latest", "node", "stable")
_LONGEST_ALIAS_CHAIN = 5


def numbers_of(version: str) -> tuple[int, ...]:
    """Return the first version number in a name, such as (3, 12, 1) for `cpython-3.12.1-linux-x86_64`."""
    found = re.search(r"\d{1,9}(\.\d{1,9})*", version)
    if not found:
        return ()
    return tuple(int(number) for number in found[0].split("."))


class Installed:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self.nvm = owner.folder("NVM_DIR", ".nvm", owner.config / "nvm")
        self.fnm = owner.folder("FNM_DIR", owner.data / "fnm", ".fnm", owner.application_support / "fnm")
        self.volta = owner.folder("VOLTA_HOME", ".volta")
        self.pyenv = owner.folder("PYENV_ROOT", ".pyenv")
        self.mise = owner.folder("MISE_DATA_DIR", owner.data / "mise")
        self.asdf = owner.folder("ASDF_DATA_DIR", ".asdf")
        self.sdkman = owner.folder("SDKMAN_DIR", ".sdkman")
        self.uv_pythons = owner.folder("UV_PYTHON_INSTALL_DIR", owner.data / "uv/python")

    def versions_of(self, tool: str) -> list[Path]:
        """List the folders of a tool's versions, newest first."""
        stores = [
            self.mise / "installs" / re.sub(r"[:/]", "-", tool).replace("@", ""),
            self.asdf / "installs" / _ASDF_NAMES.get(tool, tool),
            self.volta / "tools/image" / tool,
            self.sdkman / "candidates" / tool,
        ]
        if tool == "node":
            stores = [self.nvm / "versions/node", self.fnm / "node-versions", *stores]
        if tool == "python":
            stores = [self.pyenv / "versions", *stores, self.uv_pythons]
        if tool == "java":
            stores += [Path("/usr/lib/jvm"), Path("/Library/Java/JavaVirtualMachines")]
        folders = [folder for store in stores for folder in children(store) if os.path.isdir(folder)]
        return sorted(folders, key=lambda folder: numbers_of(folder.name), reverse=True)

    def find(self, tool: str, version: str) -> Path | None:
        """Return the folder of programs of the newest installed version that answers to `version`."""
        if tool == "node":
            version = self._without_nvm_aliases(version)
        folders = self.versions_of(tool)
        exact = [folder for folder in folders if folder.name == version]
        for folder in exact + [folder for folder in folders if _answers_to(folder.name, version)]:
            # pyenv-virtualenv keeps environments among its versions.
            if not os.path.exists(folder / "pyvenv.cfg"):
                return programs_in(folder)
        return None

    def defaults(self) -> Pins:
        """Return the versions that the managers use where no file pins one."""
        pins: Pins = {}
        pythons = self._owner.environment.get("PYENV_VERSION") or read_text(self.pyenv / "version")
        pins["python"] = pythons.replace(":", " ").split()
        volta = read_table(self.volta / "tools/user/platform.json", parse_json)
        nodes = [
            read_text(self.nvm / "alias/default").strip(),
            real(self.fnm / "aliases/default").parent.name,
            text_at(volta, "node", "runtime"),
        ]
        pins["node"] = [version for version in nodes if version]
        for tool in ("yarn", "pnpm"):
            pins[tool] = text_at(volta, tool).split()
        for candidate in children(self.sdkman / "candidates"):
            pins[candidate.name] = ["current"]
        return pins

    def is_shims(self, folder: Path) -> bool:
        return folder.name == "shims" or folder == self.volta / "bin"

    def _without_nvm_aliases(self, version: str) -> str:
        for _ in range(_LONGEST_ALIAS_CHAIN):
            target = read_text(self.nvm / "alias" / version.lower()).strip()
            if not target:
                break
            version = target
        return version


def programs_in(version: Path) -> Path:
    """Return the folder in which an installed version keeps its programs."""
    for name in ("bin", "installation/bin", "go/bin", "Contents/Home/bin"):
        if os.path.isdir(version / name):
            return version / name
    if not any(is_program(child) for child in children(version)):
        # An unpacked release archive has one more level.
        for child in children(version):
            if os.path.isdir(child / "bin"):
                return child / "bin"
            if any(is_program(inner) for inner in children(child)):
                return child
    return version


def _answers_to(name: str, version: str) -> bool:
    if version in _NEWEST:
        return True
    if ("pypy" in name) != ("pypy" in version) or "conda" in name:
        return False
    wanted = numbers_of(version)
    return bool(wanted) and numbers_of(name)[: len(wanted)] == wanted
