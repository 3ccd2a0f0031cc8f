"""With no config and the real package managers, a good change merges and a breaking one does not."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.rig.fleet import Fleet
from tests.rig.owners import write_files
from tests.rig.waiting import until

pytestmark = pytest.mark.system

MANAGERS = Path(sys.prefix, "managers", "bin")
REGISTRIES = (
    "pypi.org,files.pythonhosted.org,registry.npmjs.org,registry.yarnpkg.com,index.crates.io,static.crates.io,"
    "proxy.golang.org,sum.golang.org,repo.maven.apache.org"
)
CERTIFICATES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT")


class Project(NamedTuple):
    programs: tuple[str, ...]
    files: dict
    source: str
    """The file whose `6 * 7` the tests need to be 42."""
    prepare: str = "true"
    """What the owner ran before their first commit."""


PYTHON = {
    ".gitignore": ".venv\n__pycache__\n",
    "src/shop/__init__.py": "ANSWER = 6 * 7\n",
    "tests/test_shop.py": "import shop, six\n\ndef test_answer():\n    assert shop.ANSWER == 42\n",
}
PYPROJECT = """\
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "shop"
version = "1"
description = "A shop"
requires-python = ">=3.10"
"""
POETRY = """\
[tool.poetry]
name = "shop"
version = "1"
[tool.poetry.dependencies]
python = "^3.10"
six = "*"
[tool.poetry.group.test.dependencies]
pytest = "*"
"""
NODE_TEST = "require('is-number')\nrequire('node:assert').equal(require('%s'), 42)\n"
NODE = {
    ".gitignore": "node_modules\n",
    "package.json": {"name": "shop", "scripts": {"test": "node test.js"}, "devDependencies": {"is-number": "7.0.0"}},
    "index.js": "module.exports = 6 * 7\n",
    "test.js": NODE_TEST % "./index.js",
}
MONOREPO = {
    ".gitignore": "node_modules\ndist\n",
    "package.json": {"private": True},
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "packages/core/package.json": {"name": "core", "main": "dist/index.js", "scripts": {"build": "cp -R src dist"}},
    "packages/core/src/index.js": "module.exports = 6 * 7\n",
    "packages/app/package.json": {
        "name": "app",
        "scripts": {"test": "node test.js | cat"},
        "dependencies": {"core": "workspace:*", "is-number": "7.0.0"},
    },
    "packages/app/test.js": NODE_TEST % "core",
}
CARGO = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[workspace]\nmembers = ["shop"]\n',
    "shop/Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n[dependencies]\ncfg-if = "=1.0.0"\n',
    "shop/src/lib.rs": "#[test]\nfn answer() { assert_eq!(6 * 7, 42); }\n",
}
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n\nrequire github.com/google/uuid v1.6.0\n",
    "shop.go": 'package shop\n\nimport _ "github.com/google/uuid"\n\nvar answer = 6 * 7\n',
    "shop_test.go": 'package shop\n\nimport "testing"\n\nfunc TestIt(t *testing.T) { if answer != 42 { t.Fail() } }\n',
}
MAVEN = {
    ".gitignore": "target\n",
    "pom.xml": """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
  </dependencies>
</project>
""",
    "src/main/java/Shop.java": "class Shop { static int answer() { return 6 * 7; } }\n",
    "src/test/java/ShopTest.java": "public class ShopTest {\n"
    "  @org.junit.Test public void answer() { org.junit.Assert.assertEquals(42, Shop.answer()); }\n}\n",
}
MAKE = {
    ".gitignore": "/shop\n",
    "Makefile": "shop: shop.c\n\t$(CC) -o shop shop.c\ntest: shop\n\t./shop\n",
    "shop.c": "int main(void) { return 6 * 7 != 42; }\n",
}
PROJECTS = {
    "uv": Project(
        ("uv",),
        PYTHON | {"pyproject.toml": PYPROJECT + '[dependency-groups]\ntest = ["pytest", "six"]\n'},
        "src/shop/__init__.py",
        "uv lock",
    ),
    # Only the owner's environment shows that the tests need six, and it imports the checkout.
    "pip": Project(
        (),
        PYTHON | {"pyproject.toml": PYPROJECT},
        "src/shop/__init__.py",
        "python3 -m venv .venv && .venv/bin/pip install pytest six -e .",
    ),
    "poetry": Project(("poetry",), PYTHON | {"pyproject.toml": POETRY}, "src/shop/__init__.py", "poetry lock"),
    "npm": Project(("npm",), NODE, "index.js", "npm install"),
    "pnpm": Project(("pnpm",), MONOREPO, "packages/core/src/index.js", "pnpm install"),
    "yarn": Project(("yarn",), NODE, "index.js", "yarn install"),
    "bun": Project(("bun",), NODE, "index.js", "bun install"),
    "cargo": Project(("cargo",), CARGO, "shop/src/lib.rs"),
    "go": Project(("go",), GO, "shop.go", "go mod tidy -modcacherw"),
    "maven": Project(("mvn", "java"), MAVEN, "src/main/java/Shop.java"),
    "make": Project(("make", "cc"), MAKE, "shop.c"),
}


def equip(machine, programs):
    """Give the machine's owner these programs, and a way to the public registries alone."""
    (machine.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    for program in programs:
        found = shutil.which(program, path=f"{MANAGERS}:{os.environ['PATH']}")
        assert found, f"{program} is missing. Run scripts/install-package-managers."
        (machine.bin / program).symlink_to(found)
    if "cargo" in programs:
        machine.env["PATH"] += f":{Path(shutil.which('cargo')).parent}"
        machine.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    machine.env |= {name: os.environ[name] for name in CERTIFICATES if name in os.environ}
    machine.env |= dict.fromkeys(("NO_PROXY", "no_proxy"), f"{machine.env['NO_PROXY']},{REGISTRIES}")
    machine.env |= {"DO_NOT_TRACK": "1", "npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    write_files(machine.home, {".yarnrc": "disable-self-update-check true\n"})


@pytest.mark.parametrize("name", PROJECTS)
def test_a_good_change_merges_and_a_breaking_one_does_not(machine, name):
    project = PROJECTS[name]
    equip(machine, project.programs)
    fleet = Fleet(machine, fleet={"rounds": 1})
    write_files(machine.project, project.files)
    machine.run("sh", "-c", project.prepare)
    fleet.commit({})
    machine.start_daemon()
    machine.jarvis("trust")

    def change(marker, answer):
        edit = f"sed 's/6 [*] 7/{answer}/' {project.source} > edited && mv edited {project.source}"
        fleet.worker(marker, edit)
        name = machine.json("fleet", "add", marker)["id"]
        # A ticket whose project cannot be set up stays queued, with a reason.
        until(lambda: fleet.tickets()[name]["state"] != "queued" or fleet.tickets()[name]["reason"], "a start", 180)
        assert fleet.tickets()[name]["state"] != "queued", fleet.tickets()[name]["reason"]
        return name

    breaking = fleet.ticket(change("Break the answer", "6 * 8"), state="parked")
    assert "6 * 8" in fleet.git("show", f"{breaking['branch']}:{project.source}")
    fleet.ticket(change("Turn the answer round", "7 * 6"), state="merged")
    assert "7 * 6" in (machine.project / project.source).read_text()
    assert fleet.git("diff", "--name-only", "main~", "main") == project.source
