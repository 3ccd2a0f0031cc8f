import base64
import hashlib

import pytest

from tests.rig.owners import Owner

PIP = ".venv/bin/python -m pip install"
PACKAGE = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "shop"\n'
CODE = {"shop.py": "", "tests/test_shop.py": ""}


@pytest.fixture
def owner(tmp_path):
    owner = Owner(tmp_path)
    owner.interpreter = owner.python("python", "3.12")
    owner.put_on_path("python/bin")
    return owner


def test_a_package_is_installed_editable_with_the_extra_for_its_tests(owner):
    extras = '[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\n'
    recipe = owner.recipe({"pyproject.toml": PACKAGE + extras, **CODE})
    assert recipe.install == ("python3 -m venv .venv", f"{PIP} -e '.[test]'")
    assert recipe.check == "python -m pytest"
    assert recipe.bins == (".venv/bin",)
    assert recipe.hosts == ("pypi.org", "files.pythonhosted.org")


def test_an_application_gets_its_dependencies_and_pytest(owner):
    recipe = owner.recipe({"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["six>=1"]\n', **CODE})
    assert recipe.install[1:] == (f"{PIP} 'six>=1'", f"{PIP} pytest")


def test_extras_are_read_from_setup_py_without_running_it(owner):
    script = "from setuptools import setup\nraise SystemExit\nT = ['pytest']\nsetup(extras_require={'testing': T})\n"
    assert owner.recipe({"setup.py": script, **CODE}).install[1:] == (f"{PIP} -e '.[testing]'",)


def test_dependency_groups_need_a_new_pip_or_are_spelled_out(owner):
    files = {"pyproject.toml": PACKAGE + '[dependency-groups]\ntest = ["pytest"]\n', **CODE}
    assert owner.recipe(files).install[1:] == (f"{PIP} 'pip>=25.1'", f"{PIP} --group test -e .")
    owner.virtualenv(owner.project / ".venv", owner.python("old", "3.8"))
    assert owner.recipe().install[1:] == (f"{PIP} 'pip>=21.3'", f"{PIP} pytest -e .")


def test_a_python_with_no_ensurepip_is_seeded_by_uv(owner):
    owner.virtualenv(owner.project / "venv", owner.python("debian", "3.11", ensurepip=False))
    owner.tools("uv")
    assert owner.recipe({"requirements.txt": "", **CODE}).install[0].startswith("uv venv --seed")


def test_tox_gives_the_dependencies_and_the_command_but_is_not_run(owner):
    tox = "[testenv]\ndeps =\n  pytest\n  py38: old\ncommands = coverage run -m pytest -m 'not web' {posargs:tests}\n"
    recipe = owner.recipe({"pyproject.toml": PACKAGE, "tox.ini": tox, "Makefile": "test:\n\ttox\n", **CODE})
    assert recipe.install[1:] == (f"{PIP} pytest -e .",)
    assert recipe.check == "python -m pytest -m 'not web' tests"


def test_the_owners_versions_go_in_first_so_that_a_tickets_pin_wins(owner):
    owner.virtualenv(owner.project / ".venv", owner.interpreter, "six-1.15.0", "pytest-8.0", editable=owner.project)
    recipe = owner.recipe({"requirements.txt": "six==1.16.0\nidna\nrich\nclick\n", **CODE})
    assert recipe.requirements == ("pytest==8.0", "six==1.15.0")
    assert recipe.install[1].startswith(f'{PIP} --no-deps -r "$JARVIS_REQUIREMENTS"')
    assert recipe.install[2:] == (f"{PIP} -r requirements.txt",)


def test_an_active_environment_counts_only_if_it_is_this_projects(owner):
    owner.commit({"pyproject.toml": PACKAGE, **CODE})
    owner.virtualenv(owner.home / "envs/a", owner.interpreter, "rich-13.0", editable=owner.home / "code/other")
    owner.virtualenv(owner.home / "envs/b", owner.interpreter, "six-1.16.0", editable=owner.project)
    owner.environment["VIRTUAL_ENV"] = str(owner.home / "envs/a")
    assert owner.recipe().requirements == ()
    owner.environment["VIRTUAL_ENV"] = str(owner.home / "envs/b")
    assert owner.recipe().requirements == ("six==1.16.0",)


def test_uv_gets_the_sets_that_the_owner_has_but_not_one_with_other_versions(owner):
    owner.tools("uv")
    owner.virtualenv(owner.project / ".venv", owner.interpreter, "rich-13.0", "pytest-8.0")
    sets = (
        '[project.optional-dependencies]\ncolor = ["rich"]\ngpu = ["torch"]\n'
        '[dependency-groups]\ndev = ["pytest"]\noldest = ["rich==10"]\n'
    )
    recipe = owner.recipe({"pyproject.toml": PACKAGE + sets, "uv.lock": "", **CODE})
    assert recipe.found == ("uv (uv.lock)",)
    assert recipe.install == ("uv sync --extra color",)
    assert recipe.requirements == ()


def test_each_member_of_a_uv_workspace_is_tested(owner):
    owner.tools("uv")
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n', "uv.lock": ""}
    for name in ("a", "b"):
        files |= {f"libs/{name}/pyproject.toml": PACKAGE, f"libs/{name}/tests/test_it.py": ""}
    recipe = owner.recipe(files)
    assert recipe.install[0] == "uv sync --all-packages"
    assert recipe.check == "(cd libs/a && python -m pytest) && (cd libs/b && python -m pytest)"


def test_poetrys_own_environment_shows_the_extras(owner):
    owner.tools("poetry")
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(owner.project)).digest()).decode()[:8]
    folder = owner.home / f".cache/pypoetry/virtualenvs/shop-{digest}-py3.12"
    owner.virtualenv(folder, owner.interpreter, "rich-13.0", "pytest-8.0")
    manifest = (
        '[tool.poetry]\nname = "shop"\n[tool.poetry.extras]\ncolor = ["rich"]\n'
        '[[tool.poetry.source]]\nname = "ours"\nurl = "https://pypi.example.com/simple"\n'
    )
    recipe = owner.recipe({"pyproject.toml": manifest, "poetry.lock": "", **CODE})
    assert recipe.install[1].startswith("poetry install --extras color || ")
    assert "pypi.example.com" in recipe.hosts


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"shop.py": ""}, None),
        ({"shop.py": "", "examples/test_it.py": ""}, None),
        ({"tests.py": ""}, "python -m pytest tests.py"),
        ({**CODE, "examples/test_it.py": ""}, "python -m pytest tests"),
        ({"manage.py": "", "app/tests.py": ""}, "python manage.py test"),
        ({**CODE, "Makefile": "test:\n\tpython -m pytest -q\n"}, "make test"),
        ({**CODE, "Makefile": "test: lint\n\tpytest\nlint:\n\tno-such-linter .\n"}, "python -m pytest"),
        ({**CODE, "Makefile": "test:\n\t-pytest\n"}, "python -m pytest"),
        ({**CODE, "Makefile": "test:\n\tpytest | tee log\n"}, "python -m pytest"),
        ({**CODE, "mise.toml": '[tasks.test]\nrun = "pytest -x"\n'}, "pytest -x"),
        (
            {**CODE, ".github/workflows/ci.yml": "jobs:\n  a:\n    steps:\n    - run: python -m unittest -v\n"},
            "python -m unittest -v",
        ),
    ],
)
def test_the_check_is_the_projects_own_where_that_can_work(owner, files, check):
    owner.tools("make")
    assert owner.recipe({"requirements.txt": "", **files}).check == check


def test_compiled_sources_are_inputs_of_the_install(owner):
    recipe = owner.recipe({"setup.py": "import setuptools\nsetuptools.setup(ext_modules=[])\n", **CODE})
    assert "**/*.c" in recipe.inputs
