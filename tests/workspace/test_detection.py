"""Cargo, Go, Maven and Make, and repositories that hold several projects."""

import subprocess

import pytest

from tests.rig.owners import Owner, write_files

NODE = {"scripts": {"test": "node --test"}}


@pytest.fixture
def owner(tmp_path):
    owner = Owner(tmp_path)
    owner.tools("make", "go", "cargo", "mvn")
    return owner


def test_a_folder_with_no_project_has_an_empty_recipe(owner):
    recipe = owner.recipe({"README": "Hello\n"})
    assert (recipe.found, recipe.install, recipe.check) == ((), (), None)


def test_files_are_read_from_the_revision_and_not_the_checkout(owner):
    owner.commit({"package.json": '\ufeff{\r\n// ours\r\n"scripts": {"test": "node --test",}}\r\n'})
    owner.git("checkout", "-q", "-b", "other")
    owner.git("rm", "-q", "package.json")
    owner.commit({"go.mod": ""})
    assert owner.recipe().check == "npm run test"


def test_a_cargo_workspace_is_tested_whole_apart_from_examples(owner):
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*", "examples/*"]\n',
        "crates/a/Cargo.toml": '[package]\nname = "a"\n[features]\nserde = []\n',
        "crates/a/src/lib.rs": "fn a() {}\n",
        "examples/gui/Cargo.toml": '[package]\nname = "gui"\n',
    }
    assert owner.recipe(files).check is None
    recipe = owner.recipe({"crates/a/src/lib.rs": "#[test]\nfn a() {}\n"})
    assert recipe.check == "cargo test --workspace --exclude gui"
    assert recipe.build_caches == ("target",)
    workflow = "jobs:\n  a:\n    steps:\n    - run: cargo test --all-features\n"
    assert owner.recipe({".github/workflows/ci.yml": workflow}).check.endswith(" --all-features")


def test_every_go_module_is_tested(owner):
    files = {"go.mod": "", "Makefile": "test:\n\tgo test -race ./...\n", "a_test.go": ""}
    assert owner.recipe(files).check == "make test"
    files = {"tests/go.mod": "", "tests/a_test.go": "", "examples/go.mod": "", "examples/a_test.go": ""}
    assert owner.recipe(files).check == "go test ./... && (cd tests && go test ./...)"
    assert owner.recipe({"go.work": "go 1.22\nuse (\n  . // ./tests\n)\n"}).check == "make test"


def test_mavens_wrapper_is_used_if_the_owner_uses_it(owner):
    write_files(owner.home, {".m2/wrapper/dists/apache-maven-3.9.9/a/bin/mvn": ""})
    wrapper = "distributionUrl=https\\://maven.example.com/apache-maven-3.9.9-bin.zip\n"
    recipe = owner.recipe({"pom.xml": "", "mvnw": "", ".mvn/wrapper/maven-wrapper.properties": wrapper})
    assert recipe.install[0].startswith("sh mvnw ")
    assert "maven.example.com" in recipe.hosts


def test_mavens_wrapper_is_otherwise_used_only_when_the_installed_maven_is_too_old(owner):
    write_files(owner.home, {".local/lib/maven-core-3.8.7.jar": ""})
    files = {"pom.xml": "<project/>", "mvnw": "", "src/test/java/ShopTest.java": ""}
    assert owner.recipe(files).check == "mvn --batch-mode --no-transfer-progress test"
    pom = "<requireMavenVersion><version>[3.9,)</version></requireMavenVersion>"
    assert owner.recipe({"pom.xml": pom}).check.startswith("sh mvnw ")


@pytest.mark.parametrize(
    ("makefile", "check"),
    [
        ("test: shop\n\t./shop --test\n", "make test"),
        ("all: shop\ncheck:\n\t./run-tests\n", "make && make check"),
        ("test:\n\t@echo no tests yet\n", None),
        ("RUN = docker run\ntest:\n\t$(RUN) shop\n", None),
        ("all:\n\tcc shop.c\n", None),
    ],
)
def test_a_makefile_alone(owner, makefile, check):
    assert owner.recipe({"Makefile": makefile}).check == check


def test_projects_side_by_side_are_all_installed_and_tested(owner):
    files = {
        "api/requirements.txt": "",
        "api/test_api.py": "",
        "web/package.json": NODE,
        "examples/one/package.json": NODE,
        "api/tests/fixtures/package.json": NODE,
    }
    owner.virtualenv(owner.project / "api/.venv", owner.python("python", "3.12"), "pytest-8.0")
    write_files(owner.project, {"web/node_modules/a.js": ""})
    recipe = owner.recipe(files)
    assert recipe.found == ("pip (api/requirements.txt)", "npm (web/package.json)")
    assert recipe.check == '(cd api && PATH="$PWD/.venv/bin:$PATH" && python -m pytest) && (cd web && npm run test)'
    assert recipe.requirements == ("# api: pytest==8.0",)
    assert "web/**/package.json" in recipe.inputs


def test_a_project_that_the_owner_has_not_installed_is_checked_only_when_it_changes(owner):
    recipe = owner.recipe({"go.mod": "", "a_test.go": "", "web/package.json": NODE})
    assert recipe.install == ("go mod download",)
    assert recipe.found[1] == "npm (web/package.json, only when it changes)"
    owner.program(".local/bin/npm", '#!/bin/sh\n[ "$1" = install ]\n')
    owner.put_on_path(".local/bin")

    def passes():
        return subprocess.run(("sh", "-c", recipe.check), cwd=owner.project, env=owner.environment).returncode == 0

    owner.commit({"a.go": ""})
    assert passes()
    assert owner.recipe().check == recipe.check
    owner.commit({"web/new.js": ""})
    assert not passes()
    write_files(owner.project, {"web/node_modules/.package-lock.json": ""})
    assert owner.recipe().check == "go test ./... && (cd web && npm run test)"


def test_the_project_where_a_check_was_typed_is_installed_and_comes_first(owner):
    files = {"package.json": NODE, "examples/api/requirements.txt": "", "examples/api/src/app.py": ""}
    recipe = owner.recipe(files, folder="examples/api/src")
    assert recipe.bins == ("examples/api/.venv/bin", "node_modules/.bin")
    assert recipe.install[-1].startswith("(cd examples/api && ")
    assert recipe.check == "npm run test"
