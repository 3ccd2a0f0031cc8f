import sys

from playwright.sync_api import expect

from tests.panel.steps import Asking, Transcript, button, check_screen, details, fill_in, said
from tests.phone.rig import ORIGIN, Handset
from tests.rig.machine import Machine
from tests.rig.telegram import TOKEN, BotApi


def test_a_phone_a_bot_and_another_machine_are_added_and_used(running, open_panel):
    page = open_panel()
    page.keyboard.type("gd")
    button(page, "Address…").click()
    fill_in(page, {"Public address": ORIGIN})
    button(page, "Pair a device").click()
    check_screen(page, page.get_by_alt_text("QR code"))
    Handset(running).pair("Pixel", page.locator(".invitation > code").inner_text())
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("list", name="Phones")).to_contain_text("Pixel")

    running.client.call("settings.set", key="telegram.server", value=BotApi(running).url)
    page.keyboard.type("t")
    fill_in(page, {"token": TOKEN})
    expect(page.get_by_role("link", name="https://t.me/test_bot?start=")).to_be_visible()

    # The link's own tests use a real sshd. Here `ssh` runs the command in the other home.
    far = Machine()
    running.on_close.callback(far.close)
    far.start_daemon()
    ssh = running.bin / "ssh"
    ssh.write_text(f"#!{sys.executable}\nimport os, sys\nos.execve('/bin/sh', ['sh', '-c', sys.argv[-1]], {far.env})\n")
    ssh.chmod(0o755)
    page.keyboard.type("m")
    fill_in(page, {"Host": "box"})
    check_screen(page, page.get_by_text("Connected"))

    Transcript(far, "s").add(said("Said over there"))
    asking = Asking(far, "s", "make deploy")
    page.keyboard.type("gi")
    expect(details(page).get_by_role("heading", name="project@box")).to_be_visible()
    expect(button(page, "Jump to the terminal")).to_have_attribute("title", "It is on box.")
    button(page, "Open the conversation").click()
    expect(details(page)).to_contain_text("Said over there")
    button(page, "Approve").click()
    assert asking.decision() == {"behavior": "allow"}
