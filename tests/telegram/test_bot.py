import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.core.journal import Journal
from jarvis.core.languages import Phrases
from jarvis.sessions.events import InboxItem
from jarvis.telegram.cards import card_of
from jarvis.telegram.chat import MESSAGE_RECORDS, drop_stored_voice_notes
from tests.rig import anthropic, openai
from tests.rig.audio import clip, install_models
from tests.rig.telegram import TOKEN, BotApi
from tests.rig.waiting import until

OWNER, STRANGER = 1, 2
SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def bot(machine, claude):
    api = BotApi(machine)
    for key, value in {"telegram.server": api.url, "alerts.phone_after_seconds": "0", "alerts.native": "false"}.items():
        machine.jarvis("settings", key, value)
    machine.watch()
    assert "does not know" in machine.refused("telegram", "pair", stdin="1:wrong\n")
    code = re.search(r"code: (\w+)", machine.jarvis("telegram", "pair", "--no-wait", stdin=f"{TOKEN}\r\n").stdout)[1]
    api.say(STRANGER, "/start guess")
    api.say(OWNER, f"/start {code}")
    api.say(STRANGER, f"/start {code}")
    api.shows("Paired.")
    yield api
    assert {message["chat"] for message in api.sent} == {OWNER}
    assert TOKEN not in machine.jarvis("audit", "--json").stdout + machine.state.log.read_text()


@pytest.mark.system
def test_only_the_paired_person_answers_and_only_what_they_saw(machine, claude, bot):
    options = [{"label": name, "description": ""} for name in ("Red", "Blue")]
    ask = anthropic.tool(
        "AskUserQuestion",
        questions=[{"question": "Which?", "header": "Colour", "options": options, "multiSelect": False}],
    )
    claude.model.script(
        "GO", anthropic.shell("touch made"), anthropic.shell(f"touch {SECRET}"), ask, anthropic.say("Finished.")
    )
    bot.confirm_seconds = 0.5  # so that taps and replies overtake the cards that they answer
    terminal = claude.open("GO")
    card = bot.shows("touch made")
    bot.tap(STRANGER, card, "Approve")
    bot.say(STRANGER, "/stop")
    bot.say(OWNER, "/status")
    assert "project: waiting" in bot.shows("1 waiting")["text"]
    assert not (machine.project / "made").exists()
    bot.tap(OWNER, card, "Approve")

    hidden = bot.shows("cannot be approved here")
    assert (machine.project / "made").exists()
    assert (SECRET in hidden["text"], list(hidden["buttons"])) == (False, ["Deny"])
    bot.tap(OWNER, card, "Approve")
    until(lambda: len(bot.answers) == 2)
    assert bot.answers[0] == "approved"
    assert "expired" in bot.answers[1] or "no longer open" in bot.answers[1]
    bot.tap(OWNER, hidden, "Deny")
    bot.say(OWNER, "2", to=bot.shows("Which?"))
    terminal.shows("Finished.")
    assert "Blue" in str(claude.model.requests[-1]["messages"][-2:])
    bot.say(OWNER, "From the phone", to=card)
    bot.shows("delivered")
    assert "From the phone" in claude.model.user_texts()
    until(lambda: card.get("tidied"))
    assert not machine.client.call("fleet.status")["stopped"]
    assert bot.refusals == []


@pytest.mark.system
def test_an_outage_loses_no_alert_and_each_update_is_handled_once(machine, claude, bot):
    for command, answer in {
        "usage": "Today: 0",
        "quota": "No quota",
        "chiefs": "No chiefs.",
        "chief Go": "No chiefs fit",
        "report": "Morning",
        "stop": "is stopped",
    }.items():
        bot.say(OWNER, f"/{command}")
        bot.shows(answer)
    machine.jarvis("settings", "telegram.button_minutes", "1e-9")
    bot.failing = {"getUpdates": 409, "*": 502}
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    claude.model.script("GO", anthropic.shell("touch made"))
    claude.open("GO", ready=claude.dialog)
    until(lambda: "Degraded" in machine.jarvis("telegram").stdout)
    del bot.failing["*"]
    until(lambda: "Another program" in machine.jarvis("telegram").stdout, timeout=90)
    assert "Another program" in next(
        each["error"] for each in machine.client.call("alerts.state")["channels"] if each["name"] == "telegram"
    )

    bot.failing = {}
    bot.tap(OWNER, bot.shows("touch made", timeout=180), "Approve")
    until(lambda: bot.answers)
    assert "expired" in bot.answers[0]
    assert not (machine.project / "made").exists()
    until(lambda: machine.json("telegram")["problem"] is None)
    assert sum("is stopped" in message["text"] for message in bot.sent) == 1


@pytest.mark.system
def test_the_morning_report_comes_by_itself_and_a_voice_note_goes_once_it_is_read(machine, claude, bot):
    import soundfile

    from jarvis.voice.audio import sound

    machine.jarvis("shift", "--initiative", "--until", "5s", "--lane", "claude-api", "--budget", "1")
    assert "The stop time has come." in bot.shows("Morning report")["text"]

    install_models(machine)
    speech = sound.Clip(sound.read(clip("Please run the tests.")))
    soundfile.write(note := machine.root / "note.oga", speech.at(48000), 48000, "OPUS", format="OGG")
    bot.files = {"note": note.read_bytes(), "broken": b"no sound"}
    claude.model.script("GO", anthropic.shell("touch made"))
    claude.open("GO")
    bot.tap(OWNER, card := bot.shows("touch made"), "Approve")
    machine.session(status="done")
    for name in ("broken", "note"):
        bot.say(OWNER, to=card, voice={"file_id": name, "file_unique_id": name, "duration": 2})
    heard = bot.shows("Heard: ", timeout=120)
    assert "audio" in bot.sent[-2]["text"]
    assert "run the tests" not in str(claude.model.user_texts())
    stored = b"".join(file.read_bytes() for file in machine.state.root.glob("jarvis.db*"))
    assert heard["text"].removeprefix("Heard: ").encode() not in stored
    bot.tap(OWNER, heard, "Send")
    until(lambda: heard["text"].removeprefix("Heard: ") in claude.model.user_texts())


@pytest.mark.system
def test_the_bot_and_the_report_follow_the_language(machine, claude, bot):
    machine.jarvis("settings", "language", "ru")
    claude.model.script("GO", anthropic.shell("touch made"))
    claude.open("GO")
    card = bot.shows("project: нужно разрешение")
    for command, answer in {"status": "ожидание — 1", "usage": "За сегодня", "help": "кто вас ждёт"}.items():
        bot.say(OWNER, f"/{command}")
        bot.shows(answer)
    bot.tap(OWNER, card, "Разрешить")
    assert until(lambda: bot.answers) == ["разрешено"]
    machine.jarvis("shift", "--initiative", "--until", "5s", "--lane", "claude-api", "--budget", "1")
    assert "Время смены вышло." in bot.shows("Утренний отчёт")["text"]
    assert "The stop time has come." in machine.client.call("fleet.report", language="en")


@given(st.text("ab \n\u202e😀", min_size=1), st.integers(1, 5000), st.booleans())
def test_a_card_fits_and_offers_approval_only_of_what_it_shows(piece, times, russian):
    command = piece * times
    names = dict.fromkeys(("id", "session", "harness", "project", "reason", "cwd", "summary", "detail"), command)
    item = InboxItem(**names, kind="permission", opened_at=0, choices=("approve", "deny"), format="command")
    card = card_of(item, Phrases("telegram", "ru" if russian else "en"))
    assert len(card.text.encode("utf-16-le")) <= 2 * 4096
    is_shown = len(command.encode("utf-16-le")) <= 6000 and "\u202e" not in command
    assert [button.choice for button in card.buttons] == ["approve", "deny"][not is_shown :]
    assert not is_shown or command in card.text


def test_a_voice_note_that_an_earlier_release_stored_is_dropped(tmp_path):
    with contextlib.closing(Journal(tmp_path / "jarvis.db")) as journal:
        journal.put(MESSAGE_RECORDS, "7", {"message": 7, "session": "a", "heard": "my old words"})
        journal.commit()
        drop_stored_voice_notes(journal)
        journal.commit()
        assert journal.load(MESSAGE_RECORDS, dict) == {"7": {"message": 7, "session": "a"}}


@pytest.mark.system
def test_a_conversation_goes_on_in_the_chat(machine, claude, bot):
    machine.jarvis("settings", "alerts.phone_after_seconds", "3600")
    claude.model.script("GO", anthropic.shell("touch made"), anthropic.say("I **stopped**. Try `mkdir`?"))
    claude.open()
    machine.session(status="idle")
    bot.say(OWNER, "/new nowhere GO")
    bot.shows("Jarvis knows these: project")
    bot.say(OWNER, "@project GO")
    bot.say(OWNER, "No, don't", to=bot.shows("touch made"))
    bot.tap(OWNER, bot.shows("still waiting"), "Deny with this reason")
    assert bot.shows("I stopped. Try mkdir?")["text"].startswith("project: question\nGO")
    assert "No, don't" in str(claude.model.requests)
    assert not (machine.project / "made").exists()


@pytest.mark.system
def test_a_session_is_started_from_the_chat_and_answers_there(machine, claude, bot):
    machine.jarvis("settings", "alerts.phone_after_seconds", "3600")
    claude.model.script("GO", anthropic.shell("touch made"), anthropic.say("It is made."))
    machine.hook("claude", "SessionStart", session_id="earlier")
    machine.session("earlier")
    bot.say(OWNER, f"/new project GO with {SECRET}")
    bot.tap(OWNER, bot.shows("touch made"), "Approve")
    assert "GO with" in bot.shows("It is made.")["text"]
    assert SECRET[:12] not in str(bot.sent)
    assert bot.sent[1]["text"].startswith("Starting a session")


@pytest.mark.system
def test_codex_is_addressed_and_approved_from_the_chat(machine, codex, bot):
    machine.jarvis("settings", "alerts.phone_after_seconds", "3600")
    codex.model.script("GO", openai.shell("touch made"), openai.say("It is **made**."))
    machine.jarvis("settings", "alerts.fields", "[]")
    codex.model.script("HELLO", openai.say("Ready."))
    codex.open().submit("HELLO")
    until(lambda: machine.session(status="done")["abilities"]["reply"]["via"], "the link to Codex")
    bot.say(OWNER, "@project GO")
    bot.tap(OWNER, bot.shows("touch made"), "Approve")
    assert "HELLO" not in bot.shows("It is made.")["text"]
    assert (machine.project / "made").exists()
