"""Take the pictures in docs/images from `jarvis demo`. From the repository's root: python -m scripts.screenshots"""

import contextlib
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.panel.steps import button, show_session
from tests.rig.browser import Panel, chromium, start_demo
from tests.rig.machine import Machine

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def main():
    with chromium() as browser, contextlib.closing(Machine()) as machine:
        start_demo(machine)
        machine.client.call("setup.close")

        def tab(scheme, width=1280, height=800):
            return Panel(machine, browser, color_scheme=scheme, viewport={"width": width, "height": height}).page

        def save(page, name):
            page.mouse.move(0, 0)
            page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")

        page = tab("light", height=600)
        page.get_by_role("link", name="edge-proxy").click()
        expect(page.get_by_text("sleep(wait)")).to_be_visible()
        save(page, "inbox")

        page = tab("dark", height=900)
        show_session(page, machine.session(project="billing-api", harness="claude")["id"])
        expect(page.locator(".thread .hljs-keyword").first).to_be_visible()
        expect(button(page, "Approve")).to_be_enabled()
        save(page, "session")

        page = tab("light")
        page.keyboard.type("gu")
        expect(page.get_by_role("table")).to_be_visible()
        save(page, "usage")

        page = tab("dark", height=880)
        page.keyboard.type("gq")
        expect(page.get_by_role("article").last).to_contain_text(re.compile(r"spender[\w-]+ · "))
        expect(page.locator(".plot").first).to_be_visible()
        save(page, "quota")

        page = tab("light", height=600)
        page.keyboard.type("gf")
        page.get_by_role("searchbox").fill("retry")
        expect(page.locator(".found")).to_be_visible()
        save(page, "search")

        page = tab("light", height=720)
        page.keyboard.type("gr")
        page.get_by_role("link", name="reviewer").first.click()
        expect(page.get_by_role("table")).to_be_visible()
        save(page, "runs")

        page = tab("dark")
        page.keyboard.type("gl")
        expect(button(page, "Approve…")).to_be_enabled()
        save(page, "fleet")

        page.keyboard.press("2")
        expect(page.get_by_text("ROUND_HALF_EVEN")).to_be_visible()
        expect(page.get_by_text("passed on")).to_be_visible()
        save(page, "diff")

        page = tab("light")
        page.keyboard.type("gn")
        expect(page.get_by_text("Cost and quota")).to_be_visible()
        save(page, "shift")

        page = tab("dark", 390, 760)
        page.get_by_role("link", name="storefront").click()
        page.get_by_label("CSV").check()
        save(page, "phone")


if __name__ == "__main__":
    main()
