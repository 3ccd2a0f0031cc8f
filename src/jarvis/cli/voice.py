"""`jarvis voice`, `say` and `transcribe`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from jarvis.cli.output import json_option, plain, print_result
from jarvis.cli.settings import store
from jarvis.client import Client, DaemonDownError
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.voice import voiceprint
from jarvis.voice.extra import require_extra
from jarvis.voice.health import examine
from jarvis.voice.model_store import ModelStore
from jarvis.voice.speakable import sentences

_switch = click.argument("switch", type=click.Choice(("on", "off"), case_sensitive=False))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def voice(ctx: click.Context, as_json: bool) -> None:
    """Show, test or silence speech and the wake word."""
    if ctx.invoked_subcommand:
        return
    client = Client()
    if client.is_running():
        parts = client.call("voice.state")["parts"]
    else:
        parts = msgspec.to_builtins(examine(ModelStore.of(Home())))
    print_result(parts, _describe_parts, as_json)


def _describe_parts(parts: list[dict[str, Any]]) -> Iterator[str]:
    width = max(len(part["name"]) for part in parts)
    for part in parts:
        if not part["on"]:
            state = "off"
        elif part["problem"]:
            state = "failing"
        else:
            state = "on"
        yield f"{part['name']:{width}}  {state:7}  {plain(part['problem'] or part['detail'])}"


@voice.command("alerts")
@_switch
def spoken_alerts(switch: str) -> None:
    """Say alerts aloud, or stop."""
    if switch == "on":
        require_extra()
        store("voice.speech.alerts", True)
        click.echo("Alerts are spoken. Try `jarvis voice test`.")
    else:
        store("voice.speech.alerts", False)
        click.echo("Alerts are not spoken.")


@voice.command()
@_switch
def wake(switch: str) -> None:
    """Listen for "Hey Jarvis", or stop."""
    if switch == "on":
        require_extra()
        model_store = ModelStore.of(Home())
        model_store.local_recogniser()
        voiceprint.load(model_store)
        store("voice.wake.enabled", True)
        click.echo('The microphone stays open for "Hey Jarvis".')
    else:
        store("voice.wake.enabled", False)
        click.echo("The wake word is off.")


@voice.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def enroll(file: Path | None) -> None:
    """Learn your voice, from the microphone or FILE, and ignore calls in any other."""
    require_extra()
    model_store = ModelStore.of(Home())
    model_store.require(model_store.named("speaker"))
    client = Client()
    if not client.is_running():
        raise DaemonDownError
    if not file:
        passage = "\n".join(voiceprint.PASSAGES["ru" if model_store.speaks_russian else "en"])
        click.echo(f"Read this aloud now, from where you usually sit:\n\n{passage}\n")
    try:
        client.call("voice.enroll", path=str(file.absolute()) if file else None)
    except KeyboardInterrupt:
        client.call("voice.cancel_enroll")  # or whoever speaks next would be enrolled
        raise
    click.echo("Enrolled. Calls and spoken answers in other voices are ignored.")


@voice.command()
def forget() -> None:
    """Delete your voice print, so that anyone can call."""
    client = Client()
    existed = client.call("voice.forget") if client.is_running() else voiceprint.forget(client.home)
    if existed:
        click.echo("Your voice print is deleted. Anyone can call.")
    else:
        click.echo("There was no voice print.")


@voice.command()
def mute() -> None:
    """Stop all speech until you unmute it."""
    store("voice.speech.muted", True)
    click.echo("Muted.")


@voice.command()
def unmute() -> None:
    """Speak again."""
    store("voice.speech.muted", False)
    click.echo("Unmuted.")


@voice.command()
def hush() -> None:
    """Stop what is being said, and drop what waits."""
    Client().call("voice.hush")


@voice.command()
def test() -> None:
    """Say an example alert."""
    _require_said(Client().call("voice.test"))
    click.echo("Said.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("text")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write a WAV file instead.")
def say(text: str, output: Path | None) -> None:
    """Say TEXT aloud, or write it to a file."""
    require_extra()
    if not output:
        for sentence in sentences(text) or [text]:  # one at a time, since a call to the daemon cannot last for minutes
            receipt = Client().call("voice.say", text=sentence, wait=True)
            _require_said(receipt)
            if receipt["outcome"] == "interrupted":
                break
        return
    from jarvis.voice.audio import sound
    from jarvis.voice.audio.voices import synthesise

    output.write_bytes(sound.wav(synthesise(text, ModelStore.of(Home()), _warn)))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", help="A recogniser from `jarvis models`, in place of the configured one.")
@json_option
def transcribe(file: Path, model: str | None, as_json: bool) -> None:
    """Print the words in a WAV, FLAC, MP3 or OGG file."""
    require_extra()
    from jarvis.voice.audio import sound
    from jarvis.voice.audio.streaming import transcribe as recognise

    transcript = recognise(sound.read(file), ModelStore.of(Home()), model=model)
    if transcript.warning:
        _warn(transcript.warning)
    print_result(transcript, lambda transcript: plain(transcript.text), as_json)


def _require_said(receipt: dict[str, str]) -> None:
    if receipt["outcome"] == "silenced":
        raise JarvisError(f"Nothing was said. {receipt['reason']}")
    if receipt["reason"]:
        _warn(receipt["reason"])


def _warn(warning: str) -> None:
    click.echo(plain(warning), err=True)
