"""Models, servers and the history, with no real model and no sound device."""

import base64
import email
import hashlib
import io
import json
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from jarvis.core.errors import JarvisError
from jarvis.core.settings import SettingsFile
from jarvis.voice.dictation_store import DictationStore
from jarvis.voice.transcript import Transcript
from tests.rig.audio import Overheard, clip, install_models
from tests.rig.waiting import stays, until

WEIGHTS = bytes(range(256)) * 4096
JOHN = "en_US-john-medium"


class Service(BaseHTTPRequestHandler):
    """The model hub, Fish Audio and an audio server. `server.faults` says what goes wrong with the next downloads."""

    def do_HEAD(self):
        self.start(200, len(WEIGHTS), {"ETag": hashlib.sha256(WEIGHTS).hexdigest(), "X-Repo-Commit": "0" * 40})

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.seen.append(start)
        self.start(206 if start else 200, len(body := WEIGHTS[start:]))
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.wfile.write({"cut": body[:300_000], "damaged": body[::-1], None: body}[fault])

    def do_POST(self):
        if self.path.startswith("/v1/audio/"):
            self.server.seen.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = self.server.answers.pop(0)
            self.start(status, len(body))
            self.wfile.write(body)
            return
        self.server.seen.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.start(200 if self.headers["Authorization"] == "Bearer right" else 401, 4800)
        self.wfile.write(b"\0\1" * 2400)

    def start(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service(machine):
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.seen, server.faults, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        server.answers = []
        machine.env["HF_ENDPOINT"] = server.url
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_checked_resumes_and_can_be_used_and_deleted(machine, service):
    def john():
        return next(model for model in machine.client.call("models.list") if model["name"] == JOHN)

    machine.start_daemon()
    overheard = Overheard(machine)
    assert f"jarvis models download {JOHN}" in machine.refused("models", "use", JOHN)
    assert not service.seen

    service.faults += ["damaged", "cut"]
    assert "arrived damaged" in machine.refused("models", "download", JOHN.lower())
    machine.client.call("models.download", name=JOHN)
    assert "Cannot download" in until(lambda: john()["error"])
    assert john()["state"] == "partial"
    assert overheard.wait("models.progress")["total"] == 2 * len(WEIGHTS)

    machine.client.call("models.download", name=JOHN)
    until(lambda: john()["state"] == "downloaded")
    assert service.seen == [0, 0, 300_000, 0]
    assert (machine.state.root / "models" / JOHN / f"{JOHN}.onnx").read_bytes() == WEIGHTS
    machine.client.call("models.use", name=JOHN)
    assert john()["recommended"]
    machine.jarvis("models", "delete", JOHN)
    assert john()["state"] == "absent"


def test_fish_audio_speaks_from_a_child_that_ends_when_idle(machine, service):
    (account := machine.home / ".config/fish-audio/speak.json").parent.mkdir(parents=True)
    account.write_text('\ufeff{"apiKey": "right", "voiceId": "v1", "format": "mp3", "speed": 1.1}\r\n')
    machine.start_daemon()
    for key, value in {"speech.engine": "fish", "speech.fish_url": service.url, "idle_seconds": 0}.items():
        machine.client.call("settings.set", key=f"voice.{key}", value=value)

    sound = machine.client.call("voice.render", text="It works at https://a.example/b.")
    with wave.open(io.BytesIO(base64.b64decode(sound["wav"]))) as file:
        assert (file.getframerate(), file.getnframes()) == (24000, 2400)
    [(headers, body)] = service.seen
    assert headers["model"] == "s2.1-pro-free"
    wanted = {"text": "It works at.", "reference_id": "v1", "prosody": {"speed": 1.1}}
    assert body == wanted | {"format": "pcm", "sample_rate": 24000}
    daemon = psutil.Process(machine.daemon.pid)
    until(lambda: not daemon.children(), "the child to end")
    if psutil.LINUX:
        assert not any("numpy" in mapped.path for mapped in daemon.memory_maps())

    account.write_text('{"apiKey": "wrong"}')
    assert "It refused the apiKey" in machine.jarvis("say", "Hello.", "--output", "a.wav", check=False).stderr
    machine.client.call("settings.set", key="voice.wake.enabled", value=True)
    assert "jarvis models download parakeet-v3" in machine.jarvis("doctor", check=False).stdout


def test_a_server_of_the_users_speaks(machine, service):
    for key, value in {"engine": "server", "server_voice": "en_0", "server_russian": "xenia"}.items():
        machine.jarvis("settings", f"voice.speech.{key}", value)
    for use, address in (("speech", "http://example.test"), ("dictation", "http://localhost:1@example.test")):
        assert "begins with `https://`" in machine.refused("settings", f"voice.{use}.server_url", address)
    assert "fish_url is like" in machine.refused("settings", "voice.speech.fish_url", "http://localhost:1@host.invalid")
    machine.jarvis("settings", "voice.speech.server_url", f"{service.url}/v1/")
    with wave.open(stereo := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes(b"\0\1" * 9600)
    (key := machine.state.root / "private/speech-server.key").parent.mkdir()
    key.write_text("sesame\n")

    service.answers += [(200, stereo.getvalue())] * 2
    machine.jarvis("say", "Hello. Привет.", "--output", output := machine.root / "a.wav")
    with wave.open(str(output)) as file:
        assert file.getparams()[:4] == (1, 2, 48000, 9600)
    assert [(path, headers["Authorization"], json.loads(body)) for path, headers, body in service.seen] == [
        ("/v1/audio/speech", "Bearer sesame", {"input": text, "voice": voice, "response_format": "wav"})
        for text, voice in (("Hello.", "en_0"), ("Привет.", "xenia"))
    ]

    for answer, reason in (((200, b"<html>"), "with no sound"), ((422, b"sesame: no model"), "422. : no model")):
        service.answers.append(answer)
        assert reason in machine.jarvis("say", "Hello.", "--output", output, check=False).stderr


@pytest.mark.system
def test_a_server_of_the_users_takes_dictation_and_a_local_model_stands_in(machine, service):
    install_models(machine)
    file = clip("Tell the session to run the tests.")
    machine.start_daemon()
    settings = {"server_url": service.url, "server_model": "Qwen/Qwen3-ASR-0.6B", "vocabulary": ["Pixela"]}
    for key, value in settings.items():
        machine.client.call("settings.set", key=f"voice.dictation.{key}", value=value)

    service.answers += [(200, b'{"text": "language English<asr_text>Ask pixel a."}'), (200, b"[]"), (401, b"")]
    assert machine.jarvis("transcribe", file).stdout == "Ask Pixela.\n"
    [(path, headers, body)] = service.seen
    parts = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + body).get_payload()
    form = {part.get_param("name", header="content-disposition"): part.get_payload(decode=True) for part in parts}
    assert (path, headers["Authorization"], form.pop("file")[:4]) == ("/v1/audio/transcriptions", None, b"RIFF")
    assert form == {"model": b"Qwen/Qwen3-ASR-0.6B", "prompt": b"Pixela", "response_format": b"json"}

    heard = machine.client.call("voice.transcribe", path=str(file))
    assert (heard["model"], heard["text"]) == ("whisper-base", "Tell the session to run the tests.")
    assert "no transcript. whisper-base stood in" in machine.jarvis("voice").stdout

    machine.jarvis("settings", "voice.models_folder", "empty")
    assert "dictation-server.key" in machine.refused("transcribe", file)
    assert "is not downloaded" in machine.refused("voice", "wake", "on")


def test_a_browser_waits_for_the_user_and_other_speech_waits_for_the_browser(machine):
    machine.start_daemon()
    overheard, call = Overheard(machine), machine.client.call
    call("voice.talking", seconds=60)
    with ThreadPoolExecutor() as thread:
        granted = thread.submit(call, "voice.playing", seconds=60, text="An answer.")
        stays(lambda: not granted.done(), 0.2)
        call("voice.talking", seconds=0)
    call("voice.say", text="An alert.")
    overheard.wait("voice.phase", text="An answer.")
    stays(lambda: overheard.said() == ["An answer."], 0.2)
    call("voice.playing", seconds=0.1, text="A page that is then closed.")
    overheard.wait("voice.phase", text="An alert.")


def test_the_history_is_searched_tidied_exported_and_forgotten(machine):
    machine.jarvis("settings", "voice.dictation.keep_audio", "1")
    dictation_store = DictationStore(machine.state, SettingsFile(machine.state.settings, print).current)
    for text in ("um, run the the <b> tests", "Проверь СБОРКУ zanzibar"):
        dictation_store.add(Transcript(text, 30, "whisper-base"), b"sound", "api", "delivered", None)
    machine.start_daemon()
    call = machine.client.call

    assert [(entry["id"], entry["has_audio"]) for entry in machine.json("dictations")] == [(2, True), (1, False)]
    assert [entry["id"] for entry in call("dictation.history", search="сборку проверь")] == [2]
    assert not call("dictation.history", day="2001-01-01")
    assert call("dictation.statistics")["words_a_minute"] == 9
    assert call("dictation.tidy", id=1)["original"].startswith("um")
    assert "Run the \\<b> tests." in call("dictation.export")
    with pytest.raises(JarvisError, match="no longer kept"):
        call("dictation.retranscribe", id=1)

    assert call("dictation.delete", ids=[2]) == 1
    assert not any(b"zanzibar" in file.read_bytes() for file in machine.state.root.glob("*.db*"))
    assert not dictation_store.recording(2).exists()
    call("settings.set", key="voice.dictation.keep_history", value=False)
    dictation_store.add(Transcript("sent", 1, "whisper-base"), b"sound", None, "typed", None)
    dictation_store.add(Transcript("unsent", 1, "whisper-base"), b"sound", None, "failed", "No display.")
    assert [entry["text"] for entry in call("dictation.history", limit=2)] == ["unsent", "Run the <b> tests."]
