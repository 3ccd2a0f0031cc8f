"""`jarvis tray` and `jarvis panel`."""

import os

import click

from jarvis.core.display import is_wayland
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.desktop import control


@click.command()
@click.option("--quit", "leave", is_flag=True, help="End the tray. The daemon carries on.")
@click.option("--autostart/--no-autostart", default=None, help="Only set whether it starts at login.")
@click.option("--foreground", is_flag=True, help="Stay in this terminal, or under a service manager.")
def tray(leave: bool, autostart: bool | None, foreground: bool) -> None:
    """Start the tray counter, with toasts and the hotkey."""
    home = Home()
    if autostart is not None:
        from jarvis.desktop.autostart import switch

        if autostart:
            control.check_installed()
        switch(home, autostart)
        click.echo("The tray starts at login." if autostart else "The tray does not start at login.")
    if leave:
        click.echo("The tray has quit." if control.stop(home) else "The tray was not running.")
    elif foreground:
        control.check_installed()
        control.check_display()
        os.execv(control.COMMAND[0], control.COMMAND)
    elif autostart is None:
        state = "The tray is running." if control.start(home) else "The tray was already running."
        click.echo(f"{state} {_way_in(home)} opens the quick panel.")


@click.command()
def panel() -> None:
    """Open or close the quick panel. Bind this on Wayland."""
    home = Home()
    control.start(home)
    if not control.tell(home, "panel"):
        raise JarvisError("The tray has just quit. Run `jarvis tray`.")


def _way_in(home: Home) -> str:
    from jarvis.core.settings import SettingsFile
    from jarvis.core.settings.desktop import parse_hotkey

    settings = SettingsFile(home.settings, lambda problem: click.echo(problem, err=True)).current()
    hotkey = parse_hotkey(settings.desktop.hotkey)
    if is_wayland() or not hotkey:
        return "Bind a key to `jarvis panel`, which"
    return "+".join((*hotkey.modifiers, hotkey.key)).title()
