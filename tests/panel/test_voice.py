"""The voice pages: dictations, speech and the model manager."""

import sys

import pytest
from playwright.sync_api import expect

from jarvis.core.settings import SettingsFile
from jarvis.voice import voiceprint
from jarvis.voice.dictation_store import DictationStore
from jarvis.voice.transcript import Transcript
from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, toasts
from tests.panel.test_assistant import WATCH_MEDIA
from tests.rig.audio import Room, clip, install_models, install_tone_deaf_speaker_model
from tests.rig.waiting import until
from tests.voice.test_services import JOHN, service  # noqa: F401


def test_dictations_speech_and_models_are_managed(machine, service, open_panel):  # noqa: F811
    call = machine.client.call
    machine.start_daemon()
    dictation_store = DictationStore(machine.state, SettingsFile(machine.state.settings, print).current)
    dictation_store.add(
        Transcript("Um, fix the the login page.", 3, "whisper-base"), b"sound", "api", "delivered", None
    )
    dictation_store.add(
        Transcript(MARKUP, 2, "whisper-base"), b"sound", None, "failed", "There is no session to dictate to."
    )
    page = open_panel()
    page.keyboard.type("gx")
    check_screen(page, page.get_by_text(MARKUP))
    expect(page.get_by_text("cannot hear until a recogniser is downloaded")).to_be_visible()

    page.get_by_role("switch", name="Mute speech").click()
    expect(page.get_by_role("switch", name="Mute speech")).to_be_checked()
    page.keyboard.press("t")
    expect(toasts(page)).to_contain_text("Speech is muted")
    button(page, "Close").click()

    page.get_by_role("searchbox").fill("login")
    expect(entries := page.locator(".dictation")).to_have_count(1)
    button(page, "Clean up").click()
    expect(entries).to_contain_text("Fix the login page.")
    with page.expect_download() as saved:
        button(page, "Export").click()
    assert "Fix the login page." in saved.value.path().read_text()
    button(page, "Delete").click()
    fill_in(page, {})
    assert [entry["text"] for entry in call("dictation.history")] == [MARKUP]

    page.get_by_role("link", name="Choose one").click()
    john = page.get_by_role("listitem").filter(has_text=JOHN)
    service.faults.append("cut")
    john.get_by_role("button", name="Download").click()
    check_screen(page, john.get_by_text("Cannot download"))
    john.get_by_role("button", name="Resume").click()
    expect(john).to_contain_text("In use")

    call("settings.set", key="language", value="ru")
    page.set_viewport_size({"width": 390, "height": 800})
    check_screen(page, john.get_by_text("Используется"))
    page.keyboard.type("gh")
    checklist = page.get_by_role("list", name="Голос, если он нужен")
    checklist.scroll_into_view_if_needed()
    check_screen(page, checklist.get_by_text("parakeet-v3"))
    page.keyboard.type("gx")
    check_screen(page, page.get_by_text("Слов в минуту"))
    call("settings.set", key="language", value="en")
    button(page, "Voice settings").click()
    details(page).locator("[data-key='voice.speech.muted']").get_by_role("switch").click()
    until(lambda: not call("settings.get")["values"]["voice"]["speech"]["muted"], "the nested setting to change")

    page.keyboard.type("gz")
    john.get_by_role("button", name="Delete").click()
    fill_in(page, {})
    expect(john.get_by_role("button", name="Download")).to_be_visible()


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")
def test_words_show_as_they_come_and_can_be_transcribed_again(machine, open_panel):
    install_models(machine)
    room = Room(machine)
    machine.start_daemon()
    page = open_panel(color_scheme="dark")
    page.keyboard.type("gx")
    button(page, "Record").click()
    until(room.is_microphone_open, "the microphone to open")
    room.talk(clip("Please look at the login page and find the problem. Then write a test."))
    check_screen(page, page.locator(".below").get_by_text("login page"))
    button(page, "Stop").click()
    expect(page.locator(".dictation")).to_contain_text("write a test", timeout=60_000)
    assert not room.is_microphone_open()
    button(page, "Transcribe again").click()
    page.get_by_role("option", name="whisper-base").click()
    expect(toasts(page)).to_contain_text("Transcribed with whisper-base", timeout=60_000)
    button(page, "Test the voice").click()
    expect(toasts(page)).to_contain_text("The test line was spoken", timeout=60_000)

    page.keyboard.type("gz")
    page.evaluate(WATCH_MEDIA)
    page.get_by_role("listitem").filter(has_text="en_US-ljspeech-medium").get_by_role("button", name="Listen").click()
    page.wait_for_function("() => played.length === 1", timeout=60_000)

    page.keyboard.type("gv")
    expect(page.get_by_text("to talk.").first).to_be_visible()
    button(page, "Hold to talk").click()
    expect(toasts(page)).to_contain_text("microphone")


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")
def test_a_dictation_outlives_the_server_that_failed(machine, service, open_panel):  # noqa: F811
    install_models(machine)
    room = Room(machine)
    machine.start_daemon()
    for key, value in {
        "models_folder": "empty",
        "dictation.server_url": service.url,
        "dictation.keep_history": False,
    }.items():
        machine.client.call("settings.set", key=f"voice.{key}", value=value)
    service.answers += [(503, b"Loading.")] * 2
    machine.jarvis("dictate", "start", "--print")
    room.talk(clip("Please look at the login page."))
    until(lambda: service.seen, "the server to be asked")
    room.talk(clip("Then write a test."))
    refusal = machine.refused("dictate", "stop")
    assert "503. Loading. Nothing was sent. The recording is kept for `jarvis dictations again 1`" in refusal

    page = open_panel()
    page.keyboard.type("gx")
    check_screen(page, page.get_by_text("Not transcribed"))
    service.answers.append((200, b'{"text": "Both sentences."}'))
    button(page, "Transcribe again").click()
    page.get_by_role("option", name="server").click()
    expect(page.locator(".dictation")).to_contain_text("Both sentences.")
    assert len(service.seen[-1][2]) > len(service.seen[0][2]) + 16_000

    machine.jarvis("settings", "voice.dictation.keep_history", "true")
    service.answers.append((200, b'{"text": "Um, look at the the login page."}'))
    machine.jarvis("dictate", "start", "--print")
    room.talk(clip("Please look at the login page."))
    assert machine.jarvis("dictate", "stop").stdout.strip() == "Look at the login page."
    expect(page.locator(".dictation").first).to_contain_text("Um, look at the the login page.")


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="needs PulseAudio")
def test_a_voice_is_enrolled_only_while_its_dialog_is_open_and_can_be_forgotten(machine, open_panel):
    install_models(machine)
    install_tone_deaf_speaker_model(machine)
    room = Room(machine)
    machine.start_daemon()

    def start(page):
        page.keyboard.type("gx")
        button(page, "Enrol your voice").click()
        button(page, "Start").click()
        check_screen(page, page.get_by_text("Read to the end"))

    for leave in (lambda page: page.keyboard.press("Escape"), lambda page: page.goto("about:blank")):
        start(page := open_panel())
        leave(page)
        until(lambda: not room.is_microphone_open(), "the microphone to close", 4)  # silence would end it in eight

    start(page := open_panel())
    room.talk(clip("Good morning."))
    expect(page.get_by_role("dialog")).to_contain_text("A voice print needs 8")
    assert not voiceprint.exists(machine.state)
    button(page, "Try again").click()
    expect(page.get_by_text("Read to the end")).to_be_visible()
    room.talk(clip(" ".join(voiceprint.PASSAGES["en"])))
    expect(toasts(page)).to_contain_text("Your voice is enrolled")
    check_screen(page, page.get_by_text("Enrolled", exact=True))

    machine.client.call("settings.set", key="voice.models_folder", value="empty")
    machine.client.call("settings.set", key="language", value="ru")
    page.set_viewport_size({"width": 390, "height": 800})
    button(page, "Настройки голоса").click()
    check_screen(page, page.get_by_role("region", name="Подробности").get_by_text("Никого не слышит"))
    expect(button(page, "Скачать")).to_be_visible()
    button(page, "Удалить образец").click()
    fill_in(page, {})
    expect(page.get_by_text("Образца нет")).to_be_visible()
    assert not voiceprint.exists(machine.state)


@pytest.mark.parametrize(("wayland", "how"), [("", "Hold F8"), ("wayland-9", "Run jarvis dictate")])
def test_the_page_names_no_key_where_none_can_be_held(machine, open_panel, wayland, how):
    machine.env["WAYLAND_DISPLAY"] = wayland
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gx")
    expect(page.get_by_text("cannot hear until a recogniser is downloaded")).to_be_visible()
    expect(page.locator(".setting").first).to_contain_text(how)
