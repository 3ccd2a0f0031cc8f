"""Voice, on synthetic speech: a spoken command, release to text, event to first audio, and the wake word.

From the repository's root: .venv/bin/python -m benchmarks.voice [PART ...]
The parts are release, audio, rest, command, calls, voices and false.
`false` makes an hour of speech on its first run, which takes minutes.
"""

import base64
import contextlib
import itertools
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.panel import report, spread
from jarvis.core.settings import read_settings
from jarvis.voice.audio import RATE, recognisers, sound, speaker
from jarvis.voice.audio.wake import WakeWord
from jarvis.voice.model_store import ModelStore
from jarvis.voice.speakable import sentences
from tests.rig.audio import VOICE, Overheard, Room, clip, install_models, install_speaker_model
from tests.rig.machine import Machine
from tests.rig.waiting import until

VOICES = (VOICE, "en_US-john-medium", "en_GB-cori-high")
DICTATION = (
    "Please look at the login page and find out why the form is sent twice. "
    "I think the button has two handlers, but check the history first. "
    "When you have found the cause, write a test that fails without the change. "
    "Then run the whole suite and tell me what happened. "
    "Do not push anything until I have read it."
)
# Nothing was tuned on these calls or answers. Whoever tunes on them must write new ones.
CALLS = (
    *("Hey Jarvis, how is the fleet doing?", "Hey, Jarvis, open the inbox.", "Good. Hey Jarvis, turn it down."),
    *("Hey Jarvis! Mute.", "Hey, Jarvis? Did the tests pass?", "Hey Jarvis, clear the screen."),
)
ANSWERS = {"Phrases": ("Yes, do that now.", "No, never mind."), "Single words": ("Sure.", "Cancel.")}
SPEEDS = (0.85, 1.0, 1.15)
SOUND_ALIKES = ("Hey Davis.", "Hey, harvest is over.", "Hey Doris.", "Hey Marcus.", "Hey, drivers!", "Jarvis is off.")
COMMANDS = {
    "status": ("Who needs me?", "What is the status?"),
    "usage": ("How much have I spent this week?", "How much did I spend yesterday?"),
    "session.summary": ("What did billing do?",),
    "session.reply": ("Tell billing to run the tests again.", "Tell billing to look at the login page."),
}
LOUD = 0.02
ROUNDS = 5
REST_SECONDS = 17


def release(machine, room):
    """The key goes up as the sound ends, or a usual moment later. The peer only recognises, with its model loaded."""
    models, file = shelf_of(machine), clip(DICTATION, speed=0.93)
    samples, recognise = sound.read(file), recognisers.load(models.recogniser(), models)
    for lag in (0, 0.3):
        ours, peers = [], []
        for _ in range(3):
            machine.client.call("dictation.start", target="none")
            room.talk(file)
            time.sleep(lag)
            started = time.perf_counter()
            text = machine.client.call("dictation.stop")["text"]
            ours.append(time.perf_counter() - started)
            started = time.perf_counter()
            whole = recognise(samples, "auto", (), lambda: False)
            peers.append(time.perf_counter() - started)
        streamed, at_once = statistics.median(ours), statistics.median(peers)
        report(
            f"Release to text, {len(samples) / RATE:.0f} s of speech, key up {lag} s after it",
            f"{streamed * 1000:.0f} ms, against {at_once * 1000:.0f} ms: {at_once / streamed:.1f}x",
        )
    print(f"Streamed: {text}\nAt once: {whole}")


def audio(machine, room):
    """From the hook's start to the first loud sample at the speaker."""
    machine.jarvis("voice", "alerts", "on")
    machine.jarvis("settings", "alerts.batch_seconds", "0")
    machine.jarvis("voice", "test")
    times = []
    for number in range(2 * ROUNDS):
        machine.hook("claude", "UserPromptSubmit", session_id=f"s{number}", prompt="Go")
        with loud_moments(machine, "speaker") as played:
            started = time.perf_counter()
            machine.hook("claude", "Stop", session_id=f"s{number}", last_assistant_message="Done.")
            times.append(1000 * (until(lambda: played, "speech", 20)[0] - started))
        until(lambda: machine.client.call("voice.state")["phase"] == "off")
    report("Event to first audio, warm", spread(times))


def rest(machine, room):
    overheard = Overheard(machine)
    machine.jarvis("voice", "wake", "on")
    overheard.wait("voice.phase", phase="dormant")
    [child] = [p for p in psutil.Process(machine.daemon.pid).children() if "jarvis.voice.audio" in p.cmdline()]
    fan, talk = np.random.default_rng(0).normal(0, 0.01, REST_SECONDS * RATE), sound.read(clip(DICTATION, speed=0.93))
    for name, samples in (("steady noise", fan), ("unbroken talk", talk[: (REST_SECONDS - 5) * RATE])):
        (file := machine.root / "room.wav").write_bytes(sound.wav([sound.Clip(samples)]))
        with ThreadPoolExecutor() as thread:
            playing = thread.submit(room.talk, file)
            time.sleep(3 * (samples is fan))  # a noise that has just begun is not yet steady
            before, started = sum(child.cpu_times()[:2]), time.perf_counter()
            playing.result()
        percent = 100 * (sum(child.cpu_times()[:2]) - before) / (time.perf_counter() - started)
        memory = child.memory_info().rss >> 20
        report(f"Listening for the wake word, in {name}", f"{percent:.1f}% of a core, {memory} MB RSS")
    machine.jarvis("voice", "wake", "off")


def command(machine, room):
    """From a command's last loud sample at the microphone to the answer's first at the speaker.

    Push-to-talk makes the calls of the assistant's page, with the key up as the speech ends, but has no browser.
    """
    call = machine.client.call

    def push_to_talk(text):
        samples = sound.read(clip(text))
        samples = samples[: np.flatnonzero(np.abs(samples) > LOUD)[-1]]
        call("voice.talking", seconds=60)
        time.sleep(len(samples) / RATE)
        ended = time.perf_counter()
        call("voice.talking", seconds=0)
        heard = call("voice.transcribe", audio=base64.b64encode(sound.to_pcm(samples)).decode(), rate=RATE)
        call("assistant.say", utterance=heard["text"], voice="speaker")
        return ended

    def after_wake_word(text):
        until(lambda: call("voice.state")["phase"] == "dormant", "the wake word")
        with loud_moments(machine, "microphone") as spoken:
            room.talk(clip(f"Hey Jarvis, {text}"))
            time.sleep(0.1)
        return spoken[-1]

    install_models(machine, "router")
    machine.jarvis("intent")  # trains the classifier
    machine.jarvis("voice", "alerts", "off")
    folder = str(machine.repository("billing"))
    cases = [(intent, text) for intent, texts in COMMANDS.items() for text in texts]
    for title, speak, wake in (("Push-to-talk", push_to_talk, "off"), ("After the wake word", after_wake_word, "on")):
        machine.stop_daemon()
        machine.start_daemon()
        machine.jarvis("voice", "wake", wake)
        for event in ("UserPromptSubmit", "Stop"):
            machine.hook("claude", event, session_id="billing", cwd=folder, prompt="Go", last_assistant_message="Done.")
        overheard = Overheard(machine)
        times = []
        for intent, text in (cases[0], *cases):
            overheard.events.clear()
            with loud_moments(machine, "speaker") as played:
                ended = speak(text)
                times.append(1000 * (until(lambda: played, f"an answer to {text!r}", 30)[0] - ended))
            exchange = overheard.wait("assistant.answered")["exchange"]
            call("assistant.stop")
            call("voice.hush")
            time.sleep(0.5)  # for the room to fall quiet
            print(
                f"  {times[-1]:5.0f} ms  {exchange['heard']}", "" if exchange["intent"] == intent else "MISUNDERSTOOD"
            )
        first, *warm = times
        report(
            f"{title}, end of speech to first word",
            f"median {statistics.median(warm):.0f} ms, slowest {max(warm):.0f} ms; the daemon's first {first:.0f} ms",
        )
    machine.jarvis("voice", "wake", "off")


def calls(machine, room):
    random = np.random.default_rng(0)

    def wakes(*case):
        return bool(WakeWord(shelf_of(machine)).hear(sound.to_pcm(in_noise(random, 3, *case))))

    for name, texts in (("Fresh calls heard", CALLS), ("Sound-alikes accepted", SOUND_ALIKES)):
        for decibels in (40, 10):
            cases = list(itertools.product(texts, VOICES, SPEEDS))
            report(f"{name}, {decibels} dB above noise", f"{sum(wakes(*c, decibels) for c in cases)} of {len(cases)}")


def voices(machine, room):
    """Each voice is enrolled in turn, and the other two are the strangers."""
    if reason := install_speaker_model(machine):
        return print(f"Speaker verification was not measured. {reason}")
    models, random = shelf_of(machine), np.random.default_rng(0)
    prints = {voice: speaker.enrol(in_noise(random, 0, DICTATION, voice, 1.0, 40), models) for voice in VOICES}
    for (name, texts), decibels in itertools.product({"Calls": CALLS[::3], **ANSWERS}.items(), (40, 10)):
        own, others = [], []
        for text, voice, speed in itertools.product(texts, VOICES, SPEEDS):
            samples = in_noise(random, 0.25, text, voice, speed, decibels)[: 3 * RATE // 2]
            for owner, known in prints.items():
                (own if owner == voice else others).append(speaker.Speaker(models, known).doubt(samples) is None)
        report(
            f"{name}, {decibels} dB above noise",
            f"the user ignored {own.count(False)} of {len(own)}; a stranger accepted {sum(others)} of {len(others)}",
        )
    return None


def false(machine, room):
    """The manual, read aloud. It names Jarvis often, which makes it harder than most talk."""
    pages = (page for page in sorted(Path("docs").glob("*.md")) if page.name != "voice.md")
    prose = (
        line for page in pages for part in page.read_text().split("\n\n") if len(line := part.replace("\n", " ")) < 900
    )
    paragraphs = (text for text in prose if text[:1].isalpha() and sentences(text) and "Hey" not in text)
    wake, seconds, named, wakes = WakeWord(shelf_of(machine)), 0, 0, 0
    for text, voice in ((text, voice) for text in paragraphs for voice in VOICES[:2]):
        samples = np.pad(sound.read(clip(text, voice)) / 2, RATE // 4)
        for second in range(0, len(samples), RATE):
            if wake.hear(sound.to_pcm(samples[second : second + RATE])):
                wakes += 1
                wake.forget()
        seconds, named = seconds + len(samples) / RATE, named + text.count("Jarvis")
        if seconds >= 3600:
            break
    report(f"False wakes in {seconds / 60:.0f} min that name Jarvis {named} times", f"{wakes}, of {wake.checks} checks")


@contextlib.contextmanager
def loud_moments(machine, sink):
    """Yields a list that gets the time of each 10 ms in which the sink is loud."""
    moments = []

    def note():
        while pcm := recorder.stdout.read(1 << 16):
            if np.abs(sound.from_pcm(pcm)).max() > LOUD:
                moments.append(time.perf_counter())

    argv = ("parec", f"--device={sink}.monitor", "--latency-msec=10", "--channels=1", "--format=s16le")
    with subprocess.Popen(argv, env=machine.env, stdout=subprocess.PIPE, bufsize=0) as recorder:
        recorder.stdout.read(2)
        with ThreadPoolExecutor() as thread:
            thread.submit(note)
            try:
                yield moments
            finally:
                recorder.terminate()


def in_noise(random, margin_seconds, text, voice, speed, decibels):
    samples = np.pad(speech := sound.read(clip(text, voice, speed)) / 2, round(RATE * margin_seconds))
    return (samples + random.normal(0, speech.std() / 10 ** (decibels / 20), len(samples))).astype(np.float32)


def shelf_of(machine):
    return ModelStore(machine.state, read_settings(machine.state.settings))


def main():
    parts = {part.__name__: part for part in (release, audio, rest, command, calls, voices, false)}
    machine = Machine()
    try:
        install_models(machine, *VOICES)
        room = Room(machine)
        machine.watch()
        for name in sys.argv[1:] or parts:
            parts[name](machine, room)
    finally:
        machine.close()


if __name__ == "__main__":
    main()
