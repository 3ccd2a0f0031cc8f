"""The settings that a project has for other tools' worktrees."""

import pytest

from jarvis.core.errors import InvalidError
from jarvis.workspace.detection import CONFIG_FILES, script_variables
from tests.rig.owners import Owner, write_files

SETUPS = {
    ".conductor/settings.toml": '\ufeff[scripts]\r\nsetup = "./prepare"\r\n',
    "conductor.json": '{"scripts": {"setup": "./prepare"}} // ours',
    ".cursor/worktrees.json": '{"setup-worktree": ["other"], "setup-worktree-unix": ["./prepare"]}',
    ".codex/environments/environment.toml": '[setup]\nscript = "./prepare"\n',
    ".config/wt.toml": 'post-start = "npm run dev"\n[pre-start]\na = "./prepare"\nb = "wt step copy-ignored"\n',
    ".workmux.yaml": 'post_create:\n  - "<global>"\n  - ./prepare\n',
    ".superset/config.json": '{"setup": ["./prepare"]}',
    "orca.yaml": "scripts:\n  setup: |\n    ./prepare\n",
}


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path)


@pytest.mark.parametrize("name", SETUPS)
def test_each_tools_setup_is_used(owner, name):
    assert owner.recipe({name: SETUPS[name]}).setup == ("./prepare",)
    assert name in CONFIG_FILES


@pytest.mark.parametrize("name", SETUPS)
def test_settings_that_cannot_be_read_are_named(owner, name):
    with pytest.raises(InvalidError, match=name):
        owner.recipe({name: "{[="})


def test_the_owners_local_settings_win(owner):
    write_files(owner.project, {".conductor/settings.local.toml": 'scripts.setup = "source mine"'})
    assert owner.recipe(SETUPS).setup == ("bash -c 'source mine'",)


def test_only_files_that_are_listed_and_ignored_are_copied(owner):
    untracked = ["api/.env", ".env", "notes.txt", "secret.key", "certs/dev.pem"]
    untracked += ["node_modules/a/.env", "tools/pyvenv.cfg", "tools/lib/.env"]
    write_files(owner.project, dict.fromkeys(untracked, ""))
    files = {
        ".gitignore": ".env\n*.key\ncerts\nnode_modules\ntools\n",
        ".worktreeinclude": "\ufeff.env\r\nnotes.txt\r\ncerts/\r\nnode_modules/\r\n!api/.env\r\n",
    }
    assert owner.recipe(files).copied == (".env", "certs/dev.pem")


def test_a_file_that_the_setup_takes_from_the_root_counts_as_listed(owner):
    write_files(owner.project, {".env": "", ".env.prod": "", "api/.env": ""})
    files = {
        ".gitignore": ".env*\n",
        "conductor.json": {"scripts": {"setup": 'cp "$CONDUCTOR_ROOT_PATH/.env" . && ./prepare.sh'}},
        "prepare.sh": 'ln -s "${CONDUCTOR_ROOT_PATH}"/api/.env api/\ncp $CONDUCTOR_ROOT_PATH/../../.env x\n',
    }
    assert owner.recipe(files).copied == (".env", "api/.env")


def test_the_install_is_left_to_a_setup_that_runs_the_manager(owner):
    files = {"package.json": {}, "conductor.json": {"scripts": {"setup": "npm install -g tsx; cd docs && npm ci"}}}
    assert owner.recipe(files).install
    assert not owner.recipe({"conductor.json": {"scripts": {"setup": "npm ci && npm run build"}}}).install


def test_scripts_get_the_variables_of_their_tools():
    variables = script_variables("/root", "/spaces/t1", 4100)
    assert variables["CONDUCTOR_ROOT_PATH"] == variables["ROOT_WORKTREE_PATH"] == "/root"
    assert variables["CODEX_WORKTREE_PATH"] == "/spaces/t1"
    assert variables["CONDUCTOR_PORT"] == "4100"
    assert "CONDUCTOR_PORT" not in script_variables("/root", "/spaces/t1", None)
