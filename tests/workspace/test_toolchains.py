import shutil
from pathlib import Path

import pytest

from tests.rig.owners import Owner, write_files


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path)


def found(toolchain, program):
    return Path(shutil.which(program, path=":".join(toolchain.path))).resolve()


def can_read(toolchain, path):
    return any(path.is_relative_to(folder) for folder in toolchain.readable)


def test_nvm_gives_the_pinned_node_or_else_its_default(owner):
    old = owner.node(".nvm/versions/node/v20.9.0")
    newer = owner.node(".nvm/versions/node/v20.11.0")
    newest = owner.node(".nvm/versions/node/v22.1.0")
    write_files(owner.home / ".nvm/alias", {"default": "lts/*\n", "lts/*": "lts/jod\n", "lts/jod": "v22.1.0\n"})
    owner.environment["PATH"] = "/nowhere"
    assert found(owner.toolchain(), "node") == newest
    owner.put_on_path(".nvm/versions/node/v20.9.0/bin")
    assert found(owner.toolchain(), "node") == old
    write_files(owner.project, {".nvmrc": "20\r\n"})
    toolchain = owner.toolchain()
    assert found(toolchain, "node") == newer
    assert can_read(toolchain, newer.parent.parent / "lib/node_modules/npm")
    assert not can_read(toolchain, newer.parent.parent / "etc/npmrc")


@pytest.mark.parametrize(
    ("prefix", "files"),
    [
        (".local/share/mise/installs/node/18.1.0", {"mise.toml": '[tools]\nnode = "18"\n'}),
        (".asdf/installs/nodejs/18.1.0", {".tool-versions": "nodejs 18.1.0 # ours\n"}),
        (".local/share/fnm/node-versions/v18.1.0/installation", {".node-version": "v18.1"}),
        (".volta/tools/image/node/18.1.0", {"package.json": {"volta": {"node": "18.1.0"}}}),
    ],
)
def test_other_managers_pins_win_though_they_are_not_on_path(owner, prefix, files):
    node = owner.node(prefix)
    write_files(owner.project, files)
    toolchain = owner.toolchain()
    assert found(toolchain, "node") == node
    assert can_read(toolchain, node)


def test_python_is_the_pinned_one_or_else_that_of_the_owners_environment(owner):
    default = owner.python(".pyenv/versions/3.11.7", "3.11")
    pinned = owner.python(".pyenv/versions/3.13.0", "3.13")
    managed = owner.python(".local/share/uv/python/cpython-3.12.4-linux-x86_64-gnu", "3.12")
    owner.program(".pyenv/shims/python3")
    owner.put_on_path(".pyenv/shims")
    write_files(owner.home, {".pyenv/version": "3.11.7\n"})
    assert found(owner.toolchain(), "python3") == default
    write_files(owner.project, {"pyproject.toml": '[project]\nrequires-python = ">=3.13"\n'})
    assert found(owner.toolchain(), "python3") == pinned
    owner.virtualenv(owner.project / ".venv", managed)
    assert found(owner.toolchain(), "python3") == managed
    write_files(owner.project, {".python-version": "3.13\n"})
    assert found(owner.toolchain(), "python3") == pinned


def test_environments_and_the_checkout_are_left_out_unless_the_work_is_there(owner):
    interpreter = owner.python("python", "3.12")
    owner.virtualenv(owner.project / ".venv", interpreter)
    owner.virtualenv(owner.home / "active", interpreter)
    owner.virtualenv(owner.home / "imports-it", interpreter, editable=owner.project)
    owner.program("code/shop/node_modules/.bin/node")
    owner.put_on_path("active/bin", "imports-it/bin", "code/shop/.venv/bin", "code/shop/node_modules/.bin")
    owner.environment["VIRTUAL_ENV"] = str(owner.home / "active")
    toolchain = owner.toolchain()
    under_home = [path for path in toolchain.path + toolchain.readable if path.startswith(str(owner.home))]
    assert all(path.startswith(str(owner.home / "python")) for path in under_home)
    toolchain = owner.toolchain(in_checkout=True)
    assert toolchain.path[0] == str(owner.project / ".venv/bin")
    assert can_read(toolchain, interpreter)


def test_a_tool_from_pipx_brings_its_environment_and_its_python(owner):
    interpreter = owner.python("python", "3.12")
    environment = owner.home / ".local/share/pipx/venvs/poetry"
    owner.virtualenv(environment, interpreter)
    owner.tools("uv")
    script = owner.program(".local/share/pipx/venvs/poetry/bin/poetry", f"#!{environment}/bin/python\n")
    (owner.home / ".local/bin/poetry").symlink_to(script)
    toolchain = owner.toolchain()
    assert found(toolchain, "poetry") == script
    assert can_read(toolchain, environment / "lib")
    assert can_read(toolchain, owner.home / "python/lib/python3.12/os.py")
    assert not can_read(toolchain, owner.home / ".local/share/keyrings")


def test_pnpms_home_gives_pnpm_but_not_its_store(owner):
    owner.program(".local/share/pnpm/pnpm", '#!/bin/sh\nexec "$basedir/.tools/pnpm-exe/10.0.0/pnpm" "$@"\n')
    started = owner.program(".local/share/pnpm/.tools/pnpm-exe/10.0.0/pnpm")
    toolchain = owner.toolchain()
    assert str(owner.home / ".local/share/pnpm") in toolchain.path
    assert can_read(toolchain, started)
    assert not can_read(toolchain, owner.home / ".local/share/pnpm/store")


def test_documents_and_logins_are_never_readable(owner):
    private = [".npmrc", ".cargo/credentials.toml", "Documents/bin/taxes.txt", "bin/notes.txt", "code/other/.env"]
    write_files(owner.home, dict.fromkeys(private, "token = 'x'\n") | {".rustup/toolchains/stable/bin/rustc": ""})
    for name in (".cargo/bin/cargo", "Documents/bin/backup", "bin/uv", "code/other/make", "node"):
        owner.program(name)
    owner.put_on_path("", "bin", "Documents/bin", "code/other")
    owner.environment["SSL_CERT_DIR"] = str(owner.home)
    toolchain = owner.toolchain()
    assert not [name for name in private if can_read(toolchain, owner.home / name)]
    assert can_read(toolchain, owner.home / ".cargo/bin/cargo")
    assert can_read(toolchain, owner.home / "bin/uv")
    assert toolchain.variables["RUSTUP_HOME"] == str(owner.home / ".rustup")


def test_sdkman_gives_java(owner):
    home = owner.home / ".sdkman/candidates/java/21.0.2-tem"
    owner.program(".sdkman/candidates/java/21.0.2-tem/bin/javac")
    write_files(home, {"release": ""})
    write_files(owner.project, {".sdkmanrc": "java=21.0.2-tem\n"})
    toolchain = owner.toolchain()
    assert toolchain.variables["JAVA_HOME"] == str(home)
    assert can_read(toolchain, home / "release")


def test_registries_are_carried_over_without_their_secrets(owner):
    logins = {
        ".npmrc": "registry=https://npm.example.com/\n//npm.example.com/:_authToken=SECRET\n",
        ".yarnrc.yml": "npmScopes:\n  us:\n    npmRegistryServer: https://yarn.example.com\n    npmAuthToken: SECRET\n",
        ".pip/pip.conf": "[global]\nindex-url = https://me:SECRET@pip.example.com/simple\n",
        ".config/uv/uv.toml": '[[index]]\nurl = "https://SECRET@uv.example.com/simple?key=SECRET"\n',
        ".m2/settings.xml": "<settings><servers><server><password>SECRET</password></server></servers>"
        "<mirrors><mirror><url>https://maven.example.com/all</url></mirror></mirrors></settings>",
    }
    others = {
        ".cargo/config.toml": '[registries.us]\nindex = "sparse+https://cargo.example.com/"\ntoken = "SECRET"\n',
        ".config/go/env": "GOPROXY=https://me:SECRET@go.example.com,direct\n",
        "ca.pem": "",
    }
    write_files(owner.home, logins | others)
    owner.environment |= {
        "PIP_EXTRA_INDEX_URL": "http://localhost:3141/simple",
        "NODE_EXTRA_CA_CERTS": str(owner.home / "ca.pem"),
        "NPM_CONFIG__AUTH": "SECRET",
        "UV_INDEX_US_PASSWORD": "SECRET",
        "CARGO_REGISTRIES_US_TOKEN": "SECRET",
    }
    toolchain = owner.toolchain()
    assert "SECRET" not in repr(toolchain)
    hosts = {f"{name}.example.com" for name in ("npm", "yarn", "pip", "uv", "maven", "cargo", "go")}
    assert hosts | {"localhost:3141"} <= set(toolchain.hosts)
    assert toolchain.files[".npmrc"] == "registry=https://npm.example.com/\n"
    assert toolchain.variables["GOPROXY"] == "https://go.example.com,direct"
    assert toolchain.credentials == {name: str(owner.home / name) for name in logins}
    assert can_read(toolchain, owner.home / "ca.pem")
