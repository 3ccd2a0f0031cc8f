import pytest

from tests.rig.owners import Owner, write_files


@pytest.fixture
def owner(tmp_path):
    owner = Owner(tmp_path)
    owner.tools("npm", "pnpm", "yarn", "bun", "corepack")
    return owner


def package(test="node --test", **fields):
    return {"scripts": {"test": test}} | fields


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({}, "npm install --no-save"),
        ({"pnpm-lock.yaml": ""}, "pnpm install --no-frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --pure-lockfile"),
        ({"yarn.lock": "__metadata:\n"}, "yarn install --no-immutable"),
        ({"bun.lock": ""}, "bun install --no-save"),
        ({"package.json": package(packageManager="pnpm@10.0.0"), "package-lock.json": ""}, "pnpm install"),
    ],
)
def test_the_manager_is_the_one_that_the_project_names(owner, files, install):
    assert owner.recipe({"package.json": package()} | files).install[0].startswith(install)


def test_node_modules_shows_the_manager_where_the_lock_files_do_not(owner):
    write_files(owner.project, {"node_modules/.modules.yaml": ""})
    assert owner.recipe({"package.json": package()}).install[0].endswith("--no-lockfile")
    assert owner.recipe({"yarn.lock": "", "pnpm-lock.yaml": ""}).found == ("pnpm (pnpm-lock.yaml)",)


def test_corepack_provides_a_yarn_newer_than_the_owners(owner):
    link = owner.home / ".local/bin/yarn"
    link.unlink()
    link.symlink_to(owner.program(".local/lib/node_modules/yarn/bin/yarn.js"))
    assert owner.recipe({"package.json": package(packageManager="yarn@4.5.0")}).check == "corepack yarn run test"


@pytest.mark.parametrize(
    ("scripts", "check"),
    [
        ({"test": "vitest"}, "npm run test"),
        ({"test": 'echo "Error: no test specified" && exit 1'}, None),
        ({"test": "echo no tests"}, None),
        ({"test": "jest || true"}, None),
        ({"test": "jest --passWithNoTests"}, None),
        ({"test": "eslint ."}, None),
        ({"test": "playwright test"}, None),
        ({"test": "jest --watchAll", "test:ci": "jest"}, "npm run test:ci"),
        ({"test": "run-s test:*", "test:a": "mocha", "test:b": "karma start"}, "npm run test:a"),
        ({"test": "npm run unit", "unit": "tape t.js", "posttest": "npm audit"}, "npm run unit"),
        ({"test": "eslint . && mocha -R dot && codecov"}, "mocha -R dot"),
        ({"test": "jest --watch"}, "jest"),
        ({"test": "pnpm run /^test:/", "test:a": "uvu", "test:b": "playwright test"}, "npm run test:a"),
        ({"test": "tape t.js | cat"}, "env SHELLOPTS=pipefail npm_config_script_shell=bash npm run test"),
    ],
)
def test_the_check_ends_by_itself_and_can_fail(owner, scripts, check):
    assert owner.recipe({"package.json": {"scripts": scripts}}).check == check


def test_a_package_is_built_first_only_if_its_tests_import_the_build(owner):
    manifest = {"name": "shop", "main": "dist/index.js", "scripts": {"build": "tsc", "test": "node --test"}}
    assert owner.recipe({"package.json": manifest, "test/a.js": "import '../src/a.js'"}).check == "npm run test"
    assert owner.recipe({"test/b.js": "import { b } from 'shop'"}).check == "npm run build && npm run test"


def test_an_install_that_builds_depends_on_the_sources(owner):
    assert "**" not in owner.recipe({"package.json": {"scripts": {"prepare": "husky"}}}).inputs
    assert "**" in owner.recipe({"package.json": {"scripts": {"prepare": "tsc"}}}).inputs


def test_a_monorepo_builds_what_its_packages_import_and_tests_them_all(owner):
    library = {"name": "core", "main": "lib/index.js", "scripts": {"build": "tsc", "test": "node --test"}}
    files = {
        "package.json": {"workspaces": ["packages/*"]},
        "packages/core/package.json": library,
        "packages/app/package.json": package(dependencies={"core": "*"}),
    }
    assert owner.recipe(files).check == "(cd packages/core && npm run build) && npm run test --workspaces --if-present"
    recipe = owner.recipe({"packages/site/package.json": package("cypress run", private=True)})
    assert recipe.check.endswith("(cd packages/app && npm run test) && (cd packages/core && npm run test)")


def test_there_is_no_check_if_it_would_leave_a_published_package_untested(owner):
    files = {
        "package.json": {"workspaces": ["packages/*"]},
        "packages/lint/package.json": package(),
        "packages/core/package.json": package("karma start"),
        "packages/core/test/core.js": "",
    }
    assert owner.recipe(files).check is None


def test_a_published_package_is_tested_whatever_its_name(owner):
    files = {
        "package.json": {"workspaces": ["packages/*"]},
        "packages/template/package.json": package(),
        "packages/demo/package.json": package(private=True),
    }
    assert owner.recipe(files).check == "(cd packages/template && npm run test)"


def test_the_projects_registries_are_hosts_but_this_machine_is_not(owner):
    npmrc = "@us:registry=https://me:pw@npm.example.com/\n@dev:registry=http://localhost:4873\n"
    recipe = owner.recipe({"package.json": package(), ".npmrc": npmrc})
    assert recipe.hosts == ("registry.npmjs.org", "npm.example.com")
