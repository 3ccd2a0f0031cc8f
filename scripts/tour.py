"""Record the README's animation from `jarvis demo`. From the repository's root: python -m scripts.tour"""

import contextlib
import io

from PIL import Image
from playwright.sync_api import expect

from scripts.screenshots import IMAGES
from tests.panel.steps import button, press_when_ready, show_session, toasts
from tests.rig.browser import Panel, chromium, start_demo
from tests.rig.machine import Machine


def scenes(machine, page):
    """Go through the tour, and at each scene yield for how many seconds to show it."""
    page.get_by_role("link", name="edge-proxy").click()
    expect(page.get_by_text("sleep(wait)")).to_be_visible()
    expect(button(page, "Approve")).to_be_enabled()
    yield 3
    press_when_ready(page, "a", "Approve")
    expect(toasts(page)).to_contain_text("pproved")
    yield 2

    show_session(page, machine.session(project="billing-api", harness="claude")["id"])
    expect(page.locator(".thread .hljs-keyword").first).to_be_visible()
    page.get_by_role("textbox").click()
    yield 1.5
    for word in ("Then ", "use ", "the ", "new ", "index"):
        page.keyboard.type(word)
        yield 0.25
    yield 1
    page.get_by_role("textbox").fill("")
    page.keyboard.press("Escape")

    for keys, landmark in (
        ("gu", page.get_by_role("table")),
        ("gl", button(page, "Approve…")),
        ("gn", page.get_by_text("Cost and quota")),
    ):
        page.keyboard.type(keys)
        expect(landmark).to_be_visible()
        yield 3


def main():
    frames = []
    durations = []
    with chromium() as browser, contextlib.closing(Machine()) as machine:
        start_demo(machine)
        machine.client.call("setup.close")
        page = Panel(machine, browser, color_scheme="dark", viewport={"width": 1280, "height": 760}).page
        for seconds in scenes(machine, page):
            page.mouse.move(0, 0)
            frames.append(Image.open(io.BytesIO(page.screenshot(animations="disabled"))))
            durations.append(seconds * 1000)
    frames[0].save(IMAGES / "tour.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
