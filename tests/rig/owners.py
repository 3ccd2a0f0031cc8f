"""A project's owner: a home folder with stand-ins for tools, and a repository."""

import json
import os
import subprocess

from jarvis.workspace.detection import recipe_of
from jarvis.workspace.toolchain import toolchain_of

_GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@localhost")


def write_files(folder, files):
    """Write texts by their paths. A dictionary is written as JSON."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content)
        path.write_bytes(content.encode())


class Owner:
    def __init__(self, folder):
        self.home = folder.resolve() / "home"
        self.project = self.home / "code" / "shop"
        self.project.mkdir(parents=True)
        self.environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        environment = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        subprocess.run((*_GIT, *arguments), cwd=self.project, env=environment, check=True, capture_output=True)

    def commit(self, files):
        write_files(self.project, files)
        self.git("add", "--force", "--", *files)
        self.git("commit", "-q", "--allow-empty", "-m", "Work")

    def program(self, name, text="#!/bin/sh\n"):
        path = self.home / name
        write_files(self.home, {name: text})
        path.chmod(0o755)
        return path

    def tools(self, *names):
        for name in names:
            self.program(f".local/bin/{name}")

    def put_on_path(self, *names):
        folders = [str(self.home / name) for name in names]
        self.environment["PATH"] = ":".join([*folders, self.environment["PATH"]])

    def python(self, prefix, version, *, ensurepip=True):
        """Install a stand-in for Python under the home folder, and return its program."""
        program = self.program(f"{prefix}/bin/python{version}")
        program.with_name("python3").symlink_to(program.name)
        library = self.home / prefix / "lib" / f"python{version}"
        write_files(library, {"os.py": ""})
        if ensurepip:
            write_files(library, {"ensurepip/__init__.py": ""})
        return program

    def node(self, prefix):
        write_files(self.home / prefix, {"lib/node_modules/npm/package.json": "{}", "etc/npmrc": "_authToken=x"})
        return self.program(f"{prefix}/bin/node")

    def virtualenv(self, folder, interpreter, *packages, editable=None):
        """Make an environment that holds packages such as `pytest-8.0`, and perhaps an editable project."""
        files = {"pyvenv.cfg": f"home = {interpreter.parent}\n"}
        site = f"lib/{interpreter.name}/site-packages"
        for package in ("pip-24.0", *packages):
            files[f"{site}/{package}.dist-info/METADATA"] = ""
        if editable:
            origin = {"url": editable.as_uri(), "dir_info": {"editable": True}}
            files[f"{site}/shop-1.0.dist-info/direct_url.json"] = origin
        write_files(folder, files)
        (folder / "bin").mkdir()
        (folder / "bin/python").symlink_to(interpreter)
        (folder / "bin/python3").symlink_to("python")

    def recipe(self, files=None, folder=""):
        if files:
            self.commit(files)
        return recipe_of(self.project, "main", self.environment, folder)

    def toolchain(self, **options):
        return toolchain_of(self.project, self.environment, **options)
