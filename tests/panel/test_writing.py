import json

from playwright.sync_api import expect

from tests.panel.steps import Asking, button, check_screen, details, fill_in, press_when_ready


def open_project(machine, open_panel, name):
    machine.start_daemon()
    page = open_panel()
    page.evaluate("path => localStorage['jarvis.project'] = path", json.dumps(str(machine.project)))
    page.evaluate("name => location.hash = `#/${name}`", name)
    page.reload()
    return page


def field(page, label):
    return page.get_by_role("dialog").locator("label", has_text=label).locator(".field").first


def submit(page):
    page.get_by_role("dialog").locator(".primary").click()


def test_tasks_are_written_moved_and_deleted_around_edits_made_elsewhere(machine, open_panel):
    tasks = machine.project / ".jarvis/todos/tasks.md"
    tasks.parent.mkdir(parents=True)
    tasks.write_bytes("\ufeff# Shop\r\n\r\n* [ ] Sweep\r\n".encode())
    page = open_project(machine, open_panel, "todos")
    expect(details(page)).to_contain_text("ticked on the agent's word alone")

    press_when_ready(page, "c", "New task")
    fill_in(page, {"Task": "Mop", "Notes": "Use **warm** water.", "Check": "make dry"})
    check_screen(page, details(page).get_by_text("make dry"))
    expect(details(page).locator("strong")).to_have_text("warm")
    press_when_ready(page, "[", "Move up")
    expect(page.locator(".row")).to_have_text(["Mop", "Sweep"])

    press_when_ready(page, "e", "Edit")
    field(page, "Notes").fill("Mine")
    tasks.write_bytes(tasks.read_bytes().replace(b"**warm**", b"cold"))
    submit(page)
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    assert b"cold" in tasks.read_bytes()
    page.keyboard.press("Escape")
    button(page, "Edit").click()
    check_screen(page, page.get_by_text("It now says: Use cold water."))
    expect(field(page, "Notes")).to_have_value("Mine")
    tasks.write_bytes(tasks.read_bytes() + b"* [ ] Dust\r\n")
    fill_in(page, {})
    mop = "* [ ] Mop\r\n  Mine\r\n  ```agent-parameters\r\n  check: make dry\r\n  ```\r\n"
    assert tasks.read_bytes().decode() == f"\ufeff# Shop\r\n\r\n{mop}* [ ] Sweep\r\n* [ ] Dust\r\n"

    expect(details(page)).to_contain_text("Mine")
    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(page.locator(".row")).to_have_text(["Sweep", "Dust"])
    assert tasks.read_bytes().decode() == "\ufeff# Shop\r\n\r\n* [ ] Sweep\r\n* [ ] Dust\r\n"


def test_agents_are_written_moved_and_deleted(machine, open_panel):
    folder = machine.project / ".jarvis/agents"
    page = open_project(machine, open_panel, "agents")
    button(page, "Write an agent").click()
    field(page, "Name").fill("auditor")
    field(page, "Prompt").fill("Audit it.")
    field(page, "Schedule").fill("sometimes")
    submit(page)
    expect(field(page, "Schedule")).to_have_accessible_description(
        "Write hourly, daily, weekly or monthly, or a cron expression such as 0 7 * * 1-5."
    )
    check_screen(page, page.get_by_role("alert"))
    fill_in(page, {"Schedule": "daily"})
    expect(details(page)).to_contain_text("Audit it.")
    press_when_ready(page, "e", "Edit")
    fill_in(page, {"Prompt": "Audit all.", "Check": "make audit"})
    assert (folder / "auditor.md").read_text() == (
        "---\nname: auditor\ntools: Read, Glob, Grep\nschedule: daily\ncheck: make audit\n---\n\nAudit all.\n"
    )

    press_when_ready(page, "c", "New agent")
    fill_in(page, {"Name": "writer", "Prompt": "Write it."})
    expect(details(page)).to_contain_text("Write it.")
    press_when_ready(page, "[", "Move up")
    expect(page.locator(".row b")).to_have_text(["writer", "auditor"])
    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(page.locator(".row b")).to_have_text(["auditor"])
    assert not (folder / "writer.md").exists()


def test_an_edit_is_added_as_new_when_its_task_or_agent_has_gone(machine, open_panel):
    tasks = machine.project / ".jarvis/todos/home/chores.md"
    agent = machine.project / ".jarvis/agents/auditor.md"
    for path, text in ((tasks, "---\ntools: Read\n---\n- [ ] Sweep\n"), (agent, "Audit it.\n")):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    page = open_project(machine, open_panel, "todos")

    def edit(label, meanwhile):
        press_when_ready(page, "e", "Edit")
        field(page, label).fill("A long thought")
        meanwhile()
        submit(page)
        button(page, "Add as new").click()
        expect(page.get_by_role("dialog")).to_have_count(0)

    edit("Notes", lambda: tasks.write_text("---\ntools: Grep\n---\n- [ ] Sweep well\n"))
    assert tasks.read_text() == "---\ntools: Grep\n---\n- [ ] Sweep well\n- [ ] Sweep\n  A long thought\n"
    page.keyboard.type("ge")
    expect(details(page)).to_contain_text("Audit it.")
    edit("Prompt", agent.unlink)
    assert agent.read_text().endswith("A long thought\n")


def test_a_denials_reason_is_a_draft_and_a_token_is_not(running, open_panel):
    page = open_panel()
    page.keyboard.type("gd")
    button(page, "Pair Telegram…").click()
    page.get_by_role("dialog").locator(".field").fill("123:not-a-real-token")
    assert "not-a-real-token" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, location.href])")
    page.keyboard.press("Escape")

    asking = Asking(running, "s1", "make")
    page.keyboard.type("gi")
    press_when_ready(page, "d", "Deny…")
    page.locator(".item .field").fill("Use the cache")
    page.reload()
    press_when_ready(page, "d", "Deny…")
    page.locator(".item .field").press("Enter")
    assert "Use the cache" in asking.decision()["message"]


def test_a_draft_outlasts_a_click_outside_back_and_a_reload(machine, open_panel):
    page = open_project(machine, open_panel, "todos")
    press_when_ready(page, "c", "New task")
    field(page, "Task").fill("Half a thought")
    page.mouse.click(5, 5)
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.type("gi")
    page.go_back()
    page.reload()
    press_when_ready(page, "c", "New task")
    expect(field(page, "Task")).to_have_value("Half a thought")
    fill_in(page, {})
    expect(details(page)).to_contain_text("Half a thought")
    press_when_ready(page, "c", "New task")
    expect(field(page, "Task")).to_have_value("")


def test_a_refusal_stands_by_its_field_in_the_language_of_the_panel(machine, open_panel):
    machine.start_daemon()
    page = open_panel(locale="ru-RU")
    page.evaluate("location.hash = '#/settings/budgets'")
    day = page.locator("[data-key='budgets.day']")
    day.locator(".field").fill("0")
    page.keyboard.press("Enter")
    expect(day.get_by_role("alert")).to_have_text("Введите число больше 0.")
    day.locator(".field").fill("$70")
    page.keyboard.press("Enter")
    expect(day.locator(".field")).to_have_value("70")


def test_a_first_prompt_outlasts_a_restart_of_the_daemon(machine, open_panel):
    machine.keep_port()  # drafts belong to an address
    machine.start_daemon()
    page = open_panel()
    button(page, "New session").click()
    field(page, "First prompt").fill("Plan the move")
    machine.stop_daemon()
    expect(page.locator(".banner.red")).to_be_attached()
    machine.start_daemon()
    page.goto(machine.jarvis("url").stdout.strip())
    button(page, "New session").click()
    expect(field(page, "First prompt")).to_have_value("Plan the move")
    button(page, "Discard it").click()
    expect(field(page, "First prompt")).to_have_value("")


def test_a_task_shows_its_ticket_and_a_ticket_form_remembers_its_check(machine, open_panel):
    tasks = machine.project / ".jarvis/todos/tasks.md"
    tasks.parent.mkdir(parents=True)
    tasks.write_text("- [ ] Sweep\n")
    page = open_project(machine, open_panel, "fleet")
    machine.run(
        "git",
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.com",
        "commit",
        "--allow-empty",
        "-m",
        "Start",
        cwd=machine.project,
    )
    machine.client.call("projects.trust", project=str(machine.project))
    machine.client.call("fleet.stop")
    [first] = machine.client.call("fleet.add_todos", repository=str(machine.project), check="true")
    expect(page.locator(".row")).to_contain_text("Sweep")

    page.keyboard.press("c")
    page.get_by_role("dialog").get_by_role("group").get_by_role("combobox").select_option(first["id"])
    fill_in(page, {"Brief": "Mop", "Repository": str(machine.project), "Check": "make dry", "Budget": "$7"})
    [second] = [ticket for ticket in machine.client.call("fleet.list") if ticket["id"] != first["id"]]
    assert (second["after"], second["budget_usd"]) == ([first["id"]], 7)
    page.keyboard.press("c")
    expect(field(page, "Check")).to_have_value("make dry")
    page.keyboard.press("Escape")

    page.keyboard.type("gt")
    expect(details(page).get_by_role("link", name=first["id"])).to_be_visible()
