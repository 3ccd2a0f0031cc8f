import os
import socket
import threading

from jarvis.harness.codex.screen import read_composer
from jarvis.harness.tmux import is_typing
from jarvis.harness.windows import open_terminal
from tests.rig.waiting import until


def test_a_session_starts_although_the_server_was_just_exiting(machine, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    machine.state.claim()
    exiting = socket.create_server(str(machine.state.tmux_socket), family=socket.AF_UNIX)

    def drop_one_client():
        with exiting.accept()[0] as client, exiting:
            client.recv(1)

    threading.Thread(target=drop_one_client, daemon=True).start()
    assert "attach" in open_terminal(["sh", "-c", "echo >> started"], str(machine.project), machine.state)
    assert until(lambda: (path := machine.project / "started").exists() and path.read_text()) == "\n"


def test_only_a_long_stretch_of_the_reply_at_the_cursor_passes_for_the_input_box():
    steps = [f"{number}. step" for number in range(1, 20)]
    typed = "\n".join(steps)
    assert is_typing([*steps, "────"], 18, typed)
    assert not is_typing([*steps, "Do you want to proceed?", "❯ 1. Yes"], 18, typed)
    assert not is_typing([*steps, "Do you want to proceed?", "❯ 1. Yes"], 20, typed)
    assert not is_typing(["❯ 1. Yes"], 0, "1. Yes")


def test_codex_shows_a_dialog_by_its_own_hint_and_not_by_typed_words():
    assert read_composer(["› press enter to confirm", "", "  then enter to submit", "────", "  model"], 2) == "draft"
    assert read_composer(["› press enter to confirm", ""], 0) == "draft"
    for hint in ("  enteresc", "  Press enter to confirm or esc to go back"):
        for field in ("›", "› press enter to confirm"):
            for cursor in (0, 2):
                assert read_composer([field, "", hint, ""], cursor) == "absent"
