"""The questions that the Usage page answers, and the chief's and the report's ways to a ticket."""

import csv
import json
import re
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from tests.panel.steps import button, check_screen, details, said
from tests.panel.steps import row as turn

FORMULA = "=SUM(A1)"


def test_the_address_keeps_the_view_and_a_day_leads_to_its_sessions(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gu")
    page.get_by_label("Range").select_option("Last 7 days")
    page.get_by_label("Split the bars").select_option("By project")
    page.reload()
    expect(page.get_by_label("Range")).to_have_value("7d")
    expect(page.locator(".legend")).to_contain_text("storefront")
    expect(page.locator(".legend")).to_contain_text("The period before")
    check_screen(page, page.get_by_role("region", name="Merged tickets").get_by_text("$1.12", exact=True))

    page.locator(".columns .opens").last.click()
    expect(page.get_by_role("columnheader", name="Session")).to_be_visible()
    day = page.get_by_label("From", exact=True).input_value()
    rows = demo.client.send("usage.report", {"by": "session", "since": day, "until": day})["rows"]
    expect(page.locator("tbody tr")).to_have_count(len(rows))
    [past] = demo.client.send("history.list", {"sessions": [rows[0]["key"]]})
    page.locator("tbody tr").first.get_by_role("link", name=past["title"]).click()
    expect(page).to_have_url(re.compile(rows[0]["key"]))

    page.go_back()
    page.go_back()
    expect(page.get_by_label("Range")).to_have_value("7d")


def test_the_export_holds_the_figures_and_no_formula(machine, open_panel):
    place = {"sessionId": "one", "cwd": f"/code/{FORMULA}", "timestamp": datetime.now(UTC).isoformat()}
    answer = said("Done.")
    answer["message"] |= {"id": "m", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 5, "output_tokens": 7}}
    path = Path(machine.env["HOME"]) / ".claude/projects/one/one.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(row | place) + "\n" for row in (turn("user", type="text", text="Go"), answer)))
    machine.start_daemon()
    page = open_panel()
    page.evaluate("location.hash = '#/usage?by=project'")
    expect(page.get_by_role("table")).to_contain_text(FORMULA)
    with page.expect_download() as download:
        button(page, "Export as CSV").click()
    [row] = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert (row["project"], row["input"], row["output"]) == (f"'{FORMULA}", "5", "7")


def test_an_answered_request_counts_as_time_that_its_agent_waited(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gu")
    waited = page.get_by_role("region", name="Time that agents waited for you")
    expect(waited).to_contain_text("No request was answered")
    item = demo.item(kind="permission")
    demo.jarvis("deny", item["id"])
    expect(waited).to_contain_text("Requests: 1")
    expect(waited).to_contain_text(item["project"])


def test_the_chiefs_graph_and_the_report_lead_to_their_tickets(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gc")
    graph = page.get_by_role("region", name="Tickets")
    check_screen(page, graph.get_by_role("link", name="Show totals"))
    chain = ("Store a currency", "Fetch and cache", "Show totals")
    lefts = [graph.get_by_role("link", name=title).bounding_box()["x"] for title in chain]
    assert lefts[0] < lefts[1] < lefts[2]

    demo.jarvis("fleet", "stop")
    expect(details(page)).to_contain_text("stopped")
    page.keyboard.type("gn")
    report = page.get_by_role("region", name="Morning report")
    report.get_by_role("listitem").filter(has_text="Store a currency").get_by_role("link", name="Diff").click()
    expect(page).to_have_url(re.compile(r"#/fleet/5a1c90e3\?view=diff"))
