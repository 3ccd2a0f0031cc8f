import pytest

from tests.rig.browser import Panel, chromium, start_demo


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_panel(browser, machine):
    """Opens a signed-in tab. The test fails if a script did, or if the page tried what its policy forbids."""
    panels = []

    def open_panel(**options):
        panels.append(Panel(machine, browser, **options))
        return panels[-1].page

    yield open_panel
    assert [fault for panel in panels for fault in panel.faults] == []


@pytest.fixture
def demo(machine):
    start_demo(machine)
    return machine
