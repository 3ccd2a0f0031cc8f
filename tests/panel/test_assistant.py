"""The assistant's page: typed against the demo, and with a real `claude`, a fake microphone and a fake camera."""

import base64
import json
import re
import threading
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import expect

from jarvis.assistant.opening import PanelPage
from tests.panel.steps import MARKUP, button, check_screen, fill_in, press_when_ready, toasts
from tests.rig.anthropic import say, tool
from tests.rig.audio import clip, install_models, sounds_like
from tests.rig.browser import Panel, launch_options
from tests.rig.runs import Workshop
from tests.rig.waiting import until

MENU = "---\nartifact: index.html\n---\nWrite the menu."
# Keeps the streams that the page opens, and the sound that it plays to its end.
WATCH_MEDIA = """() => {
  const [open, start] = [navigator.mediaDevices.getUserMedia, AudioBufferSourceNode.prototype.start];
  Object.assign(window, {tracks: [], played: [], started: 0});
  navigator.mediaDevices.getUserMedia = async function (wanted) {
    const stream = await open.call(this, wanted);
    tracks.push(...stream.getTracks());
    return stream;
  };
  AudioBufferSourceNode.prototype.start = function () {
    const tap = this.context.createMediaStreamDestination(), recorder = new MediaRecorder(tap.stream);
    recorder.ondataavailable = ({data}) => played.push(data);
    this.connect(tap);
    this.addEventListener("ended", () => recorder.stop());
    recorder.start();
    started++;
    window.output = this.context;
    start.call(this);
  };
}"""
LAST_PLAYED = """async () => {
  const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await played.at(-1).arrayBuffer());
  const samples = Int16Array.from(sound.getChannelData(0), sample => Math.max(-1, Math.min(sample, 1)) * 32767);
  return [...new Uint8Array(samples.buffer)];
}"""
ALL_CLOSED = "() => tracks.length && tracks.every(track => track.readyState === 'ended')"
AT_REST = """async () => {
  const request = requestAnimationFrame;
  let frames = 0;
  window.requestAnimationFrame = step => (frames++, request(step));
  for (let frame = 0; frame < 5; frame++) await new Promise(request);
  window.requestAnimationFrame = request;
  return !frames;
}"""


def tell(page, words):
    page.get_by_label("Message to Jarvis").fill(words)
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def test_typed_commands_wait_for_the_user_and_can_be_forgotten(demo, open_panel):
    call = demo.client.call
    call("settings.set", key="assistant.send_after_seconds", value=30)
    page = open_panel(color_scheme="dark")
    page.keyboard.type("gv")
    log, waiting = page.get_by_role("log"), page.get_by_role("region", name="Waiting for you")
    check_screen(page, page.get_by_role("link", name="Choose one"))
    page.keyboard.press("Space")
    expect(toasts(page)).to_contain_text("cannot hear until a recogniser is downloaded")
    button(page, "Close").click()
    page.keyboard.press("m")

    tell(page, f"tell storefront to look at {MARKUP}")
    check_screen(page, waiting.get_by_role("timer"))
    expect(waiting).to_contain_text(MARKUP)
    page.keyboard.press("d")
    expect(log).to_contain_text("Cancelled.")
    assert not page.locator("#planted").count()

    requests = {item["id"] for item in demo.inbox() if "approve" in item["choices"]}
    tell(page, "approve")
    check_screen(page, waiting.get_by_text("Which one?"))
    expect(waiting.get_by_role("button").first).to_be_enabled()
    page.keyboard.press("1")
    page.set_viewport_size({"width": 390, "height": 800})
    check_screen(page, button(page, "Confirm"))
    assert requests <= {item["id"] for item in demo.inbox()}
    press_when_ready(page, "a", "Confirm")
    expect(log).to_contain_text("Approved.")
    assert len(requests - {item["id"] for item in demo.inbox()}) == 1
    page.set_viewport_size({"width": 1280, "height": 800})

    page.emulate_media(color_scheme="light")
    page.screenshot(path=(picture := demo.root / "picture.png"))
    call("screen.orbit", add=str(picture))
    call("screen.recolour", colour="gold", background="navy")
    call("screen.resize", shape="sphere", scale=1.2)
    call("screen.effect", effect="glitch")
    check_screen(page, page.get_by_role("img", name="picture.png"))
    expect(page.locator(".room")).to_have_css("--orb", "#f5c542")
    call("screen.parts", hide=["transcript"])
    expect(log).to_have_count(0)
    button(page, "Reset the look").click()
    check_screen(page, log)
    page.keyboard.press("x")
    expect(log).not_to_contain_text("Approved.")
    expect(page.get_by_role("img", name="picture.png")).to_have_count(0)
    until(lambda: page.evaluate(AT_REST), "the orb to stop drawing")

    page.keyboard.type("gk")
    button(page, "Add a note").click()
    fill_in(page, {"Note": MARKUP})
    check_screen(page, page.get_by_role("list", name="Notes").get_by_text(MARKUP))
    page.get_by_role("searchbox").fill("look at")
    expect(said := page.get_by_role("list", name="Conversations").get_by_role("listitem")).to_have_count(1)
    said.get_by_role("button", name="Forget").click()
    expect(said).to_have_count(0)
    assert [each["heard"] for each in call("assistant.history")["exchanges"]] == ["approve"]
    button(page, "Forget everything…").click()
    fill_in(page, {})
    assert call("assistant.history") == {"exchanges": [], "notes": []}


def open_with_devices(machine, browser, *switches):
    options = launch_options("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", *switches)
    panel = Panel(machine, machine.on_close.enter_context(browser.browser_type.launch(**options)), color_scheme="dark")
    panel.page.evaluate(WATCH_MEDIA)
    panel.page.keyboard.type("gv")
    expect(button(panel.page, "Hold to talk")).to_be_visible()
    return panel


@pytest.mark.system
def test_speech_sends_a_reply_into_claude_and_the_answer_is_spoken(machine, browser, claude):
    install_models(machine)
    machine.watch()
    claude.open()
    machine.session(status="idle")
    import soundfile

    samples, rate = soundfile.read(clip("Tell project to run the tests."))
    # The microphone begins to play before the page begins to record, by more on a busy machine.
    soundfile.write(speech := machine.root / "speech.wav", [0.0] * rate + samples.tolist(), rate)
    panel = open_with_devices(machine, browser, f"--use-file-for-fake-audio-capture={speech}%noloop")
    page = panel.page

    page.keyboard.down("Space")
    expect(page.get_by_text("Listening", exact=True)).to_be_visible()
    page.wait_for_timeout(soundfile.info(speech).duration * 1000 + 1000)  # the microphone plays it in real time
    page.keyboard.up("Space")
    page.wait_for_function(ALL_CLOSED)
    expect(page.get_by_text("Speaking", exact=True)).to_be_visible(timeout=90_000)
    until(lambda: "run the tests" in map(plain, claude.model.user_texts()), claude.model.user_texts, 60)
    expect(page.get_by_role("log")).to_contain_text("project has your message.")
    page.wait_for_function("() => played.length === 2", timeout=60_000)
    audio = base64.b64encode(bytes(page.evaluate(LAST_PLAYED))).decode()
    heard = machine.client.call("voice.transcribe", audio=audio, rate=16000)["text"]
    assert sounds_like(heard, "project has your message")

    button(page, "Hold to talk").hover()
    page.mouse.down()
    expect(page.get_by_text("Listening", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    page.wait_for_function(ALL_CLOSED)
    page.mouse.up()

    tell(page, "tell project to " + "read the code again and " * 40)
    page.wait_for_function("() => started === 3", timeout=90_000)
    assert machine.client.call("voice.state")["phase"] == "speaking"
    page.keyboard.press("Escape")
    until(lambda: machine.client.call("voice.state")["phase"] == "off", "the page to give up the floor", 5)
    page.wait_for_function("() => output.state === 'suspended'", timeout=10_000)
    expect(page.get_by_text("Ready", exact=True)).to_be_visible()
    assert machine.client.call("assistant.state")["pending"] is None
    assert not panel.faults


@pytest.mark.system
def test_the_brain_looks_through_the_camera_and_its_build_opens(machine, browser):
    model = Workshop(machine, voice={"speech": {"muted": True}}).claude.model
    (machine.state.root / "primitives").mkdir()
    (machine.state.root / "primitives" / "menu.md").write_text(MENU)
    machine.start_daemon()
    panel = open_with_devices(machine, browser)
    page = panel.page

    model.script("holding", tool("mcp__jarvis__camera_look", reason=MARKUP, seconds=15), say("I could not see."))
    tell(page, "what am I holding")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP, timeout=60_000)
    page.wait_for_function("() => tracks.length")
    check_screen(page, page.get_by_text("The camera is on"))
    button(page, "Turn off").click()
    expect(page.get_by_role("log")).to_contain_text("I could not see.")
    page.wait_for_function(ALL_CLOSED)
    assert '"type": "image"' not in json.dumps(model.requests[-1]["messages"])

    model.script("on my desk", tool("mcp__jarvis__camera_look", reason="To see"), say("A mug."))
    tell(page, "what is on my desk")
    expect(page.get_by_role("log")).to_contain_text("A mug.")
    page.wait_for_function(ALL_CLOSED)
    assert '"type": "image"' in json.dumps(model.requests[-1]["messages"])

    model.script("page for my", tool("mcp__jarvis__assistant_build", primitive="menu"), say("On it."))
    written = tool("Write", file_path="index.html", content="<h1>Soup</h1>")
    model.script("Write the menu", written, say("Written.", gate := threading.Event()))
    tell(page, "build a page for my cafe")
    check_screen(page, page.get_by_role("region", name="Build").get_by_role("link"))
    with page.context.expect_page(timeout=60_000) as opened:
        gate.set()
    expect(opened.value.get_by_role("heading")).to_have_text("Soup")
    check_screen(page, page.get_by_role("link", name="Open", exact=True))
    assert not panel.faults


def test_it_opens_pages_and_sessions_and_its_answers_carry_links_and_buttons(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gv")
    page.keyboard.press("m")
    tell(page, "Open the morning report, please")
    expect(page).to_have_url(re.compile("#/shift$"))
    page.go_back()
    tell(page, "открой сессию edge-proxy")
    expect(page).to_have_url(re.compile(f"#/sessions/{demo.session(project='edge-proxy')['id']}$"))
    page.go_back()

    requests = len(demo.inbox())
    tell(page, "who needs me")
    log = page.get_by_role("log")
    check_screen(page, log.get_by_role("link", name="Inbox"))
    log.get_by_role("button", name="Approve the request from edge-proxy").click()
    expect(page.get_by_role("region", name="Waiting for you")).to_contain_text("Allow edge-proxy")
    assert len(demo.inbox()) == requests


def test_every_page_of_the_panel_can_be_asked_for():
    source = (Path(__file__).parents[2] / "web/src/shell/pages.ts").read_text()
    assert set(re.findall(r'\bname: "(\w+)"', source)) <= set(get_args(PanelPage))


def test_the_brain_opens_a_page_that_was_asked_for_in_other_words(machine, open_panel):
    model = Workshop(machine).claude.model
    model.script("money went", tool("mcp__jarvis__assistant_open", page="usage"), say("There."))
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gv")
    page.keyboard.press("m")
    tell(page, "Could I have a chart of where all that money went, with every detail?")
    expect(page).to_have_url(re.compile("#/usage$"), timeout=60_000)


def test_the_talk_and_an_unsent_message_outlast_a_reload(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gv")
    tell(page, "who needs me")
    expect(page).to_have_url(re.compile("since="))
    talk = page.get_by_role("log").get_by_text("who needs me")
    page.get_by_label("Message to Jarvis").fill("half a thought")
    page.reload()
    expect(talk).to_be_visible()
    expect(page.get_by_label("Message to Jarvis")).to_have_value("half a thought")
