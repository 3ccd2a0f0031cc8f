"""Take docs/images/assistant.png. It needs the tests' voice models: python -m scripts.assistant_picture"""

import contextlib

from playwright.sync_api import expect, sync_playwright

from scripts.screenshots import IMAGES
from tests.panel.steps import button
from tests.panel.test_assistant import open_with_devices, tell
from tests.rig.audio import clip, install_models
from tests.rig.browser import launch_options, start_demo
from tests.rig.machine import Machine


def main():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(**launch_options()) as browser,
        contextlib.closing(Machine()) as machine,
    ):
        start_demo(machine)
        install_models(machine)
        machine.client.call("setup.close")
        speech = clip("Yes, go ahead and allow all of it, and tell me when it is done.")
        page = open_with_devices(machine, browser, f"--use-file-for-fake-audio-capture={speech}").page
        tell(page, "Who needs me?")
        expect(page.locator(".answer")).to_be_visible()
        tell(page, "Approve billing-api")
        expect(button(page, "Confirm")).to_be_enabled()
        page.evaluate("document.activeElement.blur()")
        page.keyboard.down("Space")
        expect(page.get_by_text("Listening", exact=True)).to_be_visible()
        page.wait_for_timeout(1300)  # until the orb has taken its colour
        page.screenshot(path=IMAGES / "assistant.png")


if __name__ == "__main__":
    main()
