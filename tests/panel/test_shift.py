from playwright.sync_api import expect

from tests.panel.steps import MARKUP, Asking, button, check_screen, details, fill_in


def test_a_night_from_its_report_to_the_next_shift(demo, open_panel):
    page = open_panel(color_scheme="dark", viewport={"width": 390, "height": 800})
    page.keyboard.type("gn")
    report = page.get_by_role("region", name="Morning report")
    check_screen(page, report.get_by_text("Store a currency"))
    report.get_by_role("listitem").filter(has_text="Round halves").get_by_role("link").click()
    expect(details(page)).to_contain_text("alters 1 test line")
    page.go_back()

    button(page, "Timer for a session…").click()
    page.get_by_label("When", exact=True).fill("3h")
    fill_in(page, {"Message": MARKUP})
    timer = page.get_by_role("list", name="Timers").get_by_role("listitem").filter(has_text=MARKUP)
    timer.get_by_role("button", name="Cancel").click()
    expect(timer).to_contain_text("Cancelled")

    lessons = page.get_by_role("list", name="Lessons").get_by_role("listitem")
    lessons.filter(has_text="rounding").get_by_role("button", name="Replace…").click()
    fill_in(page, {"Lesson": "Migrate stored totals."})
    lessons.filter(has_text="Migrate stored totals.").get_by_role("button", name="Audit").click()
    expect(lessons.filter(has_text="Migrate stored totals.")).to_contain_text("Its run ended as refused")

    pool = page.get_by_role("list", name="Lessons by project")
    pool.get_by_role("button", name="Audit them").click()
    check_screen(page, pool.get_by_text("Its run ended as refused"))

    page.keyboard.type("p")
    page.get_by_label("Stop at").fill("soon")
    page.keyboard.press("Enter")
    check_screen(page, page.get_by_text("Write a time, such as"))
    fill_in(page, {"Stop at": "1h", "Quota to keep": "70"})
    check_screen(page, page.get_by_text("The shift cannot start"))
    expect(page.get_by_role("list", name="Preflight").get_by_role("listitem").first).to_contain_text("Quota")

    page.keyboard.type("s")
    fill_in(page, {"Stop at": "5h", "Quota to keep": "25", "Budget": "12"})
    check_screen(page, page.get_by_text("7% left to use"))
    expect(page.get_by_text("of $12.00")).to_be_visible()
    page.keyboard.type("x")
    button(page, "End it").click()
    expect(page.get_by_text("You ended it.").first).to_be_visible()
    assert not demo.client.call("daemon.status")["problems"]


def test_the_report_counts_what_sessions_ask(running, open_panel):
    page = open_panel()
    page.keyboard.type("gn")
    report = page.get_by_role("region", name="Morning report")
    expect(report).to_contain_text("Nothing waits for you")
    Asking(running, "one", "make deploy")
    check_screen(page, report.get_by_text("Open in the inbox: 1 request."))
    expect(report).not_to_contain_text("Nothing waits for you")
    assert "1 waiting for you" in running.jarvis("fleet", "report").stdout
    report.get_by_role("link").click()
    expect(details(page)).to_contain_text("make deploy")
