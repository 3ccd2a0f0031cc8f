"""Runs each story on the real program of every built-in harness, or on the one that `--driver` names."""

import json
import os
import runpy
import sys
from types import SimpleNamespace

import pytest

from tests.conformance import drivers

_DECLARATION = """
import json, sys
from jarvis.harness import find
from jarvis.harness.record import PARTS

record = find(sys.argv[1])
routes = [name for name, route in record.routes._asdict().items() if route]
folders = [str(folder) for folder in record.config_dirs()]
print(json.dumps({"title": record.title, "folders": folders, "abilities": [*filter(record.has, PARTS), *routes]}))
"""


def pytest_generate_tests(metafunc):
    if "agent" not in metafunc.fixturenames:
        return
    chosen = drivers.BUILT_IN
    path = metafunc.config.getoption("driver")
    if path:
        chosen = [runpy.run_path(path)["DRIVER"]]
    cases = [pytest.param(driver, id=driver.name, marks=pytest.mark.system) for driver in chosen]
    metafunc.parametrize("agent", cases, indirect=True)


@pytest.fixture
def agent(request, machine):
    """The program, installed on the machine. A story marked `needs` is skipped unless the harness declares those."""
    driver = request.param(machine)
    if driver.plugin:
        machine.env["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
        machine.jarvis("plugins", "enable", driver.plugin)
    # It is read on the machine, since a plugin is enabled only there.
    driver.declared = SimpleNamespace(**json.loads(machine.run(sys.executable, "-c", _DECLARATION, driver.name).stdout))
    assert driver.declared.abilities, f"{driver.name} is not a harness. See `jarvis plugins`."
    for mark in request.node.iter_markers("needs"):
        for ability in set(mark.args) - set(driver.declared.abilities):
            pytest.skip(f"{driver.declared.title} does not declare: {ability}")
    return driver
