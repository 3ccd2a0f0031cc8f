"""`jarvis voice`, `say` and `transcribe`."""

from pathlib import Path

import click
import msgspec

from jarvis.alerts.wording import is_russian
from jarvis.cli.output import json_option, plain, print_json
from jarvis.cli.settings import store
from jarvis.client import Client, DaemonDownError
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.voice import voiceprint
from jarvis.voice.extra import require_extra
from jarvis.voice.health import examine
from jarvis.voice.shelf import Shelf
from jarvis.voice.speakable import sentences

_switch = click.argument("switch", type=click.Choice(("on", "off"), case_sensitive=False))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def voice(ctx: click.Context, as_json: bool) -> None:
    """Show, test or silence speech and the wake word."""
    if ctx.invoked_subcommand:
        return None
    client = Client()
    parts = (
        client.call("voice.state")["parts"] if client.is_running() else msgspec.to_builtins(examine(Shelf.of(Home())))
    )
    if as_json:
        return print_json(parts)
    width = max(len(part["name"]) for part in parts)
    for part in parts:
        state = ("failing" if part["problem"] else "on") if part["on"] else "off"
        click.echo(f"{part['name']:{width}}  {state:7}  {plain(part['problem'] or part['detail'])}")
    return None


@voice.command("alerts")
@_switch
def spoken_alerts(switch: str) -> None:
    """Say alerts aloud, or stop."""
    if switch == "on":
        require_extra()
    store("voice.speech.alerts", switch == "on")
    click.echo("Alerts are spoken. Try `jarvis voice test`." if switch == "on" else "Alerts are not spoken.")


@voice.command()
@_switch
def wake(switch: str) -> None:
    """Listen for "Hey Jarvis", or stop."""
    if switch == "on":
        require_extra()
        (shelf := Shelf.of(Home())).local_recogniser()
        voiceprint.load(shelf)
    store("voice.wake.enabled", switch == "on")
    click.echo('The microphone stays open for "Hey Jarvis".' if switch == "on" else "The wake word is off.")


@voice.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def enroll(file: Path | None) -> None:
    """Learn your voice, from the microphone or FILE, and ignore calls in any other."""
    require_extra()
    (shelf := Shelf.of(Home())).require(shelf.named("speaker"))
    if not (client := Client()).is_running():
        raise DaemonDownError
    if not file:
        passage = "\n".join(voiceprint.PASSAGES["ru" if is_russian(shelf.settings) else "en"])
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
    existed = client.call("voice.forget") if (client := Client()).is_running() else voiceprint.forget(client.home)
    click.echo("Your voice print is deleted. Anyone can call." if existed else "There was no voice print.")


@voice.command()
def mute() -> None:
    """Say nothing, from now."""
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
            _require_said(receipt := Client().call("voice.say", text=sentence, wait=True))
            if receipt["outcome"] == "interrupted":
                break
        return
    from jarvis.voice.audio import sound
    from jarvis.voice.audio.voices import synthesise

    output.write_bytes(sound.wav(synthesise(text, Shelf.of(Home()), _warn)))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", help="A recogniser from `jarvis models`, in place of the configured one.")
@json_option
def transcribe(file: Path, model: str | None, as_json: bool) -> None:
    """Print the words in a WAV, FLAC, MP3 or OGG file."""
    require_extra()
    from jarvis.voice.audio import sound
    from jarvis.voice.audio.streaming import transcribe as recognise

    transcript = recognise(sound.read(file), Shelf.of(Home()), model=model)
    if transcript.warning:
        _warn(transcript.warning)
    print_json(msgspec.to_builtins(transcript)) if as_json else click.echo(plain(transcript.text))


def _require_said(receipt: dict[str, str]) -> None:
    if receipt["outcome"] == "silenced":
        raise JarvisError(f"Nothing was said. {receipt['reason']}")
    if receipt["reason"]:
        _warn(receipt["reason"])


def _warn(warning: str) -> None:
    click.echo(plain(warning), err=True)
