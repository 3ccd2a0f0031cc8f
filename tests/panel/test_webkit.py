"""What WebKit lacks or forbids, brought about in Chromium."""

from playwright.sync_api import expect

from tests.panel.steps import Transcript, palette, said, show_session, toasts
from tests.rig.waiting import until

_CLIPBOARD_ONLY_IN_A_PRESS = """() => {
    for (const name of ["write", "writeText"]) {
        const real = navigator.clipboard[name].bind(navigator.clipboard);
        const pressed = () => ["keydown", "click"].includes(window.event?.type);
        navigator.clipboard[name] = (what) => (pressed() ? real(what) : Promise.reject(new Error("Not allowed")));
    }
}"""


def test_the_sign_in_address_is_copied_during_the_press(running, open_panel):
    page = open_panel(permissions=["clipboard-read", "clipboard-write"])
    page.evaluate(_CLIPBOARD_ONLY_IN_A_PRESS)
    palette(page, "Copy a sign-in address")
    expect(toasts(page)).to_contain_text("opied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("http://127.0.0.1:")


def test_what_is_being_read_stays_in_place_with_no_scroll_anchoring(running, open_panel):
    transcript = Transcript(running, "s")
    transcript.add(*(said(f"Message {number}") for number in range(80)))
    page = open_panel()
    show_session(page, "s")
    thread, read = page.get_by_role("region", name="Conversation"), page.get_by_text("Message 40", exact=True)

    def arrive(text):
        transcript.add(said(text))
        running.hook("claude", "Stop", session_id="s", transcript_path=str(transcript.path))
        expect(thread).to_contain_text(text)
        page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")

    arrive("The first news")
    thread.evaluate("box => box.style.overflowAnchor = 'none'")
    read.scroll_into_view_if_needed()
    latest = page.get_by_role("button", name="latest")
    expect(latest).to_be_visible()
    before = read.bounding_box()["y"]
    arrive("The second news")
    assert abs(read.bounding_box()["y"] - before) <= 1

    latest.click()
    arrive("The third news")
    assert thread.evaluate("box => box.scrollTop") == 0


def test_a_field_grows_with_its_text_with_no_field_sizing(demo, open_panel):
    page = open_panel()

    def check(field):
        field.evaluate("field => field.style.fieldSizing = 'fixed'")
        empty = field.bounding_box()["height"]
        field.fill("a sentence that wraps " * 8)
        until(lambda: field.bounding_box()["height"] > empty, "it to grow", timeout=5)
        assert field.evaluate("field => field.scrollHeight <= field.clientHeight")
        field.fill("")
        until(lambda: field.bounding_box()["height"] == empty, "it to shrink", timeout=5)

    show_session(page, demo.session(project="docs-site")["id"])
    check(page.get_by_role("textbox", name="Reply"))
    page.evaluate("location.hash = '#/assistant'")
    check(page.locator(".prompt textarea"))
