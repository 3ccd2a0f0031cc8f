import pytest
from playwright.sync_api import expect

from tests.rig.review import Desk

pytestmark = pytest.mark.system


def test_a_turn_opens_in_the_diff_editor(running, editor):
    desk = Desk(running)
    with desk.turn():
        desk.edit("line 3 of", "line three of")
        desk.write('say "hi".txt', "Ahoy\n")
    page = editor.open()
    page.get_by_role("button", name="Yes, I trust the authors").click()
    page.locator("[id$='jarvis.counter']").wait_for()
    editor.command("Jarvis: Show Changes")
    editor.choose("Go on")
    editor.choose("Latest turn")
    diff = page.locator(".multiDiffEditor")
    expect(diff).to_contain_text("three")
    expect(diff).to_contain_text("Ahoy")
