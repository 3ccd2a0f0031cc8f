"""Any file gives a recipe and a toolchain. Each example is a good file, damaged.

For a long search: pytest tests/workspace/test_detection_fuzz.py --hypothesis-profile long
"""

import json
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.core.errors import InvalidError
from jarvis.workspace.detection import CONFIG_FILES
from jarvis.workspace.detection.shell import commands_in
from jarvis.workspace.documents import parse_json
from tests.rig.owners import Owner, write_files

PIECES = [*"\0\r\n\t \"'`\\:,-*#[]{}()|<>&!?%/.$=\ufeff²", "[" * 2000, "9" * 5000, "null", "${", "$(A)", "../", "://["]
PROJECT = {
    "package.json": '{"workspaces": ["p/*"], "main": "dist/a.js", "packageManager": "yarn@4.1.0", '
    '"scripts": {"test": "run-s a && node --test | cat", "a": "yarn test", "build": "tsc"}, '
    '"dependencies": {"b": "1"}}',
    "pyproject.toml": '[project]\nname = "a"\nrequires-python = ">=3.9"\ndependencies = ["b>1"]\n'
    '[dependency-groups]\ntest = ["pytest", {include-group = "x"}]\nx = ["six>1"]\n'
    '[tool.uv]\nconflicts = [[{group = "x"}]]\n',
    "setup.py": "import setuptools\nE = {'test': ['pytest']}\nsetuptools.setup(extras_require=E)\n",
    "tox.ini": "[testenv]\ndeps =\n  -rrequirements.txt\n  pytest\ncommands = pytest -m 'not a' {posargs:.}\n",
    "requirements.txt": "-r requirements.txt\n--index-url https://a:b@example.com:8/simple\nsix==1\n",
    "Cargo.toml": '[package]\nname = "a"\n[workspace]\nmembers = ["p/*"]\n',
    "go.work": "use (\n  .\n)\n",
    "pom.xml": "<repositories><url>https://example.com</url></repositories>",
    "Makefile": "A = $(A) $(A) pytest\ntest: test a\n\t$(A)\n\t$(MAKE) test\na: ; go test ./...\n",
    "mise.toml": '[tools]\nnode = ["20", {version = "22"}]\n[tasks.test]\ndepends = ["test"]\nrun = "pytest"\n',
    ".tool-versions": "nodejs 20.1.0\npython 3.12\n",
    ".nvmrc": "lts/iron\n",
    ".python-version": "3.12\n",
    ".github/workflows/ci.yml": "jobs:\n  a:\n    steps:\n    - run: cd . && pytest ${{ a }} --ignore=x\n",
    ".worktreeinclude": ".env\n!a/**\n",
    "conductor.json": '{"scripts": {"setup": "cp $CONDUCTOR_ROOT_PATH/.env . && npm ci"}}',
    ".workmux.yaml": "files:\n  copy: [.env]\n",
}
HOME = {
    ".npmrc": "registry=https://a:b@example.com/\ncafile=/etc/a.pem\n",
    ".yarnrc.yml": "npmScopes:\n  us:\n    npmRegistryServer: https://example.com\n",
    ".config/pip/pip.conf": "[global]\nindex-url = https://example.com\nfind-links =\n  /a\n",
    ".config/uv/uv.toml": '[[index]]\nurl = "https://example.com"\n',
    ".cargo/config.toml": '[source.a]\nregistry = "sparse+https://example.com"\n',
    ".m2/settings.xml": "<settings><mirrors><mirror><url>https://example.com</url></mirror></mirrors></settings>",
    ".nvm/alias/default": "default\n",
}
UNDAMAGED = {"go.mod": "", "a_test.go": "", "test_a.py": "", "tests/a.rs": "", "p/a/package.json": "{}"}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('"\\/*,]} a'),
    lambda values: st.lists(values) | st.dictionaries(st.text('"\\/*,]} a'), values),
    max_leaves=8,
)


@st.composite
def damaged(draw, files):
    result = dict(files)
    for name in draw(st.lists(st.sampled_from(sorted(files)), min_size=1, max_size=6)):
        text = result[name]
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 4))
        result[name] = text[:start] + draw(st.sampled_from(PIECES)) + text[end:]
    return result


@settings(max_examples=settings().max_examples // 2)
@given(damaged(PROJECT), damaged(HOME))
def test_damaged_files_give_a_recipe_and_a_toolchain(project, home):
    with tempfile.TemporaryDirectory() as folder:
        owner = Owner(Path(folder))
        write_files(owner.home, home)
        owner.commit(project | UNDAMAGED)
        assert str(owner.home) not in owner.toolchain().readable
        try:
            recipe = owner.recipe()
        except InvalidError as error:
            if not str(error).startswith(CONFIG_FILES):
                pytest.fail(f"Only worktree settings may be refused: {error}")
            return
        script = "\n".join(recipe.install)
        assert subprocess.run(("sh", "-n"), input=script.encode(), check=False).returncode == 0


@given(st.dictionaries(st.text('"\\/*,]} a'), VALUES, min_size=1))
def test_comments_and_trailing_commas_change_no_value(document):
    text = json.dumps(document, indent=1).replace("\n", ' // a "note"\n /* and, ] */')
    assert parse_json(text.removesuffix("}") + ",}") == document


@given(st.lists(st.lists(st.text("a;&|'\" \\", min_size=1), min_size=1, max_size=3), max_size=3))
def test_quoted_words_come_back_whole(commands):
    assert commands_in(" && ".join(shlex.join(words) for words in commands)) == commands
