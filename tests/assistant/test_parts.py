"""Sentences, answers, read-backs, the screen, the camera and the machine."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.assistant import answers, reading, sentences
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.languages import Phrases
from tests.rig.audio import Overheard
from tests.rig.waiting import until

ANSWER = "It is 3.5 km, e.g. by bus. Ask Dr. Lee!\n```\na. B\n```\nДа. Всё готово.\n"


@given(st.lists(st.integers(0, len(ANSWER))))
def test_sentences_do_not_depend_on_how_the_stream_is_cut(cuts):
    found, start = [], 0
    for cut in (*sorted(cuts), len(ANSWER)):
        whole, start = sentences.finished(ANSWER[:cut], start)
        found += whole
    assert found == ["It is 3.5 km, e.g. by bus.", "Ask Dr. Lee!", "```\na. B\n```", "Да.", "Всё готово."]


def test_only_a_plain_yes_confirms():
    assert all(map(answers.yes_or_no, ("Yes.", "yeah, go ahead please", "Да, давай")))
    assert {answers.yes_or_no(said) for said in ("No.", "don’t send it", "не надо")} == {False}
    unclear = (
        "",
        "yes?",
        "yes but wait",
        "yesterday",
        "да нет",
        "thanks",
        Phrases("assistant", "en")("shall I"),
        Phrases("assistant", "ru")("shall I"),
    )
    assert {answers.yes_or_no(said) for said in unclear} == {None}
    assert [answers.yes_or_no("yes, approve it", verb) for verb in ("approve", "deny")] == [True, None]
    assert [answers.picked(said, ["web", "pixela"]) for said in ("the second one", "пиксела", "third")] == [1, 1, None]


def test_a_read_back_that_leaves_something_out_says_so():
    assert reading.of_command("rm -rf ~/a/b", language="en")[1:3] == ("rm dash rf tilde slash a slash b", True)
    for command in ("echo `id`", "ls " + "x " * 200, "git reset 3fa9c1e77b", "echo \u202e"):
        assert not reading.of_command(command, language="en").whole


def test_the_screen_the_machine_and_what_an_agent_may_not_do(machine):
    for name, output in (("playerctl", ""), ("pactl", "Volume: 95%"), ("gio", "")):
        (machine.bin / name).write_text(f'#!/bin/sh\necho {name} "$@" >> ~/calls; echo {output}\n')
        (machine.bin / name).chmod(0o755)
    (entry := machine.home / ".local/share/applications/com.slack.Slack.desktop").parent.mkdir(parents=True)
    entry.write_text("[Desktop Entry]\nName=Slack\nExec=slack %U\n")
    machine.start_daemon()
    call, overheard = machine.client.call, Overheard(machine)

    def ask(words):
        return call("assistant.say", utterance=words, wait=True)

    for words in ("make it purple", "zoom in", "hide the transcript", "shake the screen", "clear the screen"):
        assert ask(words)["answer"] == "Done."
    look = call("assistant.state")["look"]
    assert (look["colour"], look["scale"], look["hidden"]) == ("#b052ff", 1.3, ["transcript"])
    overheard.wait("screen.effect", effect="shake")
    look = call("screen.resize", scale=99, glow=-1, spin="nan", shape="cube")
    assert (look["scale"], look["glow"], look["spin"], look["shape"]) == (3, 0, 1, "ring")
    look = call("screen.recolour", colour="url(x)", background="#fff")
    assert (look["colour"], look["background"]) == ("#b052ff", "#303030")

    (picture := machine.home / "cat.png").write_bytes(b"\x89PNG cat")
    for path in ("https://example.invalid/cat.png", entry):
        with pytest.raises(JarvisError, match="is not"):
            call("screen.orbit", add=str(path))
    (image,) = call("screen.orbit", add=str(picture))["orbit"]
    assert base64.b64decode(call("screen.image", id=image["id"])["data"]) == b"\x89PNG cat"
    ask("верни как было")
    look = call("assistant.state")["look"]
    assert (look["colour"], look["orbit"]) == (None, [image])

    assert ask("замолчи")["intent"] == "mute"
    assert call("settings.get")["values"]["voice"]["speech"]["muted"]
    for name, params in (("assistant.say", {"utterance": "yes"}), ("assistant.history", {}), ("camera.look", {})):
        with pytest.raises(JarvisError, match="for the user alone"):
            Client(machine.state, as_agent=True).call(name, **params)
    assert "Give one of" in machine.refused("call", "assistant.forget")

    if not (machine.bin / "osascript").exists():
        assert not any(ask(words)["failed"] for words in ("next track", "louder", "open slack"))
        wanted = ["playerctl next", "pactl set-sink-volume @DEFAULT_SINK@ 100%", f"gio launch {entry}"]
        until(lambda: set(wanted) <= set((machine.home / "calls").read_text().splitlines()))
        assert ask("open xcode")["answer"] == "No app called xcode is installed."


@pytest.mark.parametrize("command", ["mysql --password=hunter2", "curl https://me:hunter2@example.com"])
def test_a_read_back_leaves_out_a_secret_and_then_cannot_be_confirmed_by_voice(command):
    read = reading.of_command(command, language="en")
    assert "hunter2" not in read.spoken
    assert (read.shown, read.whole) == (command, False)


@pytest.mark.parametrize("said", ["okay " * 40 + "no wait", "yes" + " " * 200 + "but not that", "ok 👎"])
def test_a_yes_must_be_the_whole_answer(said):
    assert answers.yes_or_no(said) is None
