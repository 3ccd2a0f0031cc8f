import contextlib
import json
import sqlite3

import pytest
from playwright.sync_api import expect

from tests.panel.steps import Asking, button, check_screen, details, loaded_bytes, palette

FIRST_LOAD_BYTES = 150_000


def test_the_panel_outlives_the_daemon_and_notices_a_sign_out(machine, open_panel):
    machine.keep_port()
    machine.start_daemon()
    page = open_panel()
    assert "token" not in page.url
    machine.hook("claude", "Stop", session_id="before", last_assistant_message="Said before")
    expect(details(page)).to_contain_text("Said before")

    machine.stop_daemon(kill=True)
    expect(page.get_by_role("alert")).to_contain_text("Not connected")
    expect(button(page, "Mark as read")).to_be_disabled()
    machine.hook("claude", "Stop", session_id="meanwhile", last_assistant_message="Said meanwhile")
    machine.start_daemon()
    expect(page.get_by_role("link", name="Said")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)

    palette(page, "Stop the daemon")
    button(page, "Stop").click()
    machine.daemon.wait(20)
    (machine.state.root / "signin.key").unlink()
    machine.start_daemon()
    expect(page.get_by_text("This browser is signed out")).to_be_visible()


def test_a_short_window_reaches_the_end_of_the_sidebar(running, open_panel):
    page = open_panel(viewport={"width": 1280, "height": 500})
    page.get_by_role("navigation").hover()
    page.mouse.wheel(0, 1000)
    expect(page.get_by_role("switch", name="Keep awake")).to_be_in_viewport(timeout=3000)
    expect(page.get_by_role("heading", level=1).first).to_be_in_viewport()


def test_a_merge_is_not_shown_as_a_failure(running, open_panel):
    with contextlib.closing(sqlite3.connect(running.state.database)) as database, database:
        for outcome in ("begun", "forbidden: No."):
            record = {"at": 1, "caller": {"role": "user", "via": ""}, "action": "fleet.merge", "params": "{}"}
            database.execute(
                "INSERT INTO audit (body) VALUES (?)", (json.dumps(record | {"outcome": outcome}).encode(),)
            )
    page = open_panel()
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_text("fleet.merge")).to_have_count(2)
    expect(page.locator(".records p.red")).to_have_text(["forbidden: No."])


def test_russian_has_its_plurals_and_its_keyboard(running, open_panel):
    page = open_panel(locale="ru-RU")
    words = {1: "Работает 1 сессия.", 2: "Работают 2 сессии.", 5: "Работают 5 сессий.", 21: "Работает 21 сессия."}
    for count in range(1, 22):
        running.hook("claude", "UserPromptSubmit", session_id=f"s{count}", prompt="go")
        if count in words:
            expect(page.get_by_text(words[count])).to_be_visible()

    asking = Asking(running, "s1", "make")
    expect(button(page, "Разрешить")).to_be_enabled()
    page.locator("body").dispatch_event("keydown", {"key": "ф", "code": "KeyA"})
    assert asking.decision() == {"behavior": "allow"}

    palette(page, "Язык")
    page.get_by_role("option", name="English").click()
    page.reload()
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_every_screen_is_accessible_fits_and_is_light(demo, open_panel, scheme, width):
    page = open_panel(color_scheme=scheme, viewport={"width": width, "height": 800})

    def check(shown):
        check_screen(page, shown)

    check(page.get_by_role("link", name="storefront"))
    for project, text in (("edge-proxy", "backoff"), ("storefront", "Excel"), ("docs-site", "Quick start")):
        page.get_by_role("link", name="Inbox").click()
        page.get_by_role("link", name=project).click()
        check(details(page).get_by_text(text))
    page.keyboard.type("gs")
    page.get_by_role("link", name="Stop retried webhooks").click()
    check(page.locator(".thread .hljs-keyword").first)
    assert 0 < loaded_bytes(page) < FIRST_LOAD_BYTES
    page.keyboard.type("c")
    check(page.get_by_role("region", name="Git changes").get_by_text("except UniqueViolation"))
    page.keyboard.type("cb/")
    check(page.get_by_role("option").first)
    for keys in ("Control+k", "n", "?"):
        page.keyboard.press("Escape")
        page.keyboard.press(keys)
        check(page.get_by_role("dialog"))
    page.keyboard.press("Escape")

    for keys, row, text in (
        ("gr", "Why is the yearly", "one query"),
        ("ge", "reviewer", "Next run"),
        ("gt", "Import bank", "Read OFX files"),
        ("gb", "A ledger for", "Verify"),
        ("gl", "Round halves", "changes an assertion"),
        ("gc", "Support more", "Keep old ledger"),
    ):
        page.keyboard.type(keys)
        page.locator(".row", has_text=row).click()
        expect(details(page)).to_contain_text(text)
        expect(page.locator(".actions :not(.square)[aria-disabled=true]")).to_have_count(0)
        check(details(page).get_by_text(text))
    page.keyboard.type("ga")
    check(page.get_by_text("is running on port"))
    if width < 760:
        button(page, "More").click()
    page.get_by_role("link", name="Usage").click()
    check(page.get_by_role("table"))
    page.keyboard.type("gq")
    check(page.get_by_text("no budget"))
    page.keyboard.type("go")
    page.get_by_role("link", name="Alerts").click()
    check(page.get_by_text("needs permission"))
    page.keyboard.type("gh")
    check(page.get_by_text("Not connected").first)
    page.keyboard.type("gf")
    page.get_by_role("searchbox").fill("retry")
    check(page.locator(".match").first)
    page.locator(".row").first.click()
    check(page.locator(".found"))


def test_the_fleets_buttons_fit_in_russian_and_the_chief_says_that_it_is_stopped(demo, open_panel):
    page = open_panel(locale="ru-RU")
    page.keyboard.type("gl")
    expect(page.locator(".list > .bar .labelled")).to_have_count(2)
    expect(page.locator(".row").first).to_be_visible()
    assert page.locator(".list > .bar").evaluate("bar => bar.scrollWidth - bar.clientWidth") == 0
    demo.client.call("fleet.stop")
    page.keyboard.type("gc")
    expect(page.get_by_text("Keep old ledger files readable.")).to_be_visible()
    page.get_by_role("log").evaluate("log => log.closest('.scroll').scrollTop = 0")
    expect(page.get_by_text("Флот остановлен.")).to_be_in_viewport()


@pytest.mark.parametrize(("width", "height"), [(1280, 600), (600, 800)])
def test_the_sidebar_fits_the_palette_finds_settings_and_a_toast_covers_no_control(demo, open_panel, width, height):
    page = open_panel(viewport={"width": width, "height": height})
    expect(page.get_by_role("link", name="storefront")).to_be_visible()
    overflow = "nav => [nav.scrollWidth - nav.clientWidth, nav.scrollHeight - nav.clientHeight]"
    assert page.get_by_role("navigation").evaluate(overflow) == [0, 0]

    palette(page, "Quiet hours from")
    expect(page.get_by_role("textbox", name="Quiet hours from")).to_be_focused()
    page.keyboard.type("10pm\n")
    expect(page.get_by_role("textbox", name="Quiet hours from")).to_have_value("22:00")
    covered = """toast => [...document.querySelectorAll(":is(nav, main) :is(a, button, input, select)")].filter(one => {
        const [a, b] = [one.getBoundingClientRect(), toast.getBoundingClientRect()];
        return a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;
    }).map(one => one.outerHTML)"""
    assert page.locator(".toast").evaluate(covered) == []
