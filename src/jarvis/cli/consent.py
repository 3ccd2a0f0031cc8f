"""Asking before a command changes the installation."""

import sys

import click

from jarvis.core.errors import JarvisError

yes_option = click.option("--yes", "-y", is_flag=True, help="Agree to the changes without being asked.")


def agree(yes: bool, question: str, command: str, *, default: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise JarvisError(
            f"Nothing was changed: there is no terminal to ask in. Run `jarvis {command} --yes` to agree."
        )
    click.confirm(question, default=default, abort=True)
