"""Arguments that several commands share, with their shell completion."""

from typing import Any

import click

from jarvis.client import Client
from jarvis.core.errors import JarvisError


def _listed(action: str) -> list[dict[str, Any]]:
    try:
        return list(Client().call(action))
    except JarvisError:
        return []


def _complete_session(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    names = {name for session in _listed("sessions.list") for name in (session["id"], session["project"]) if name}
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())


def _complete_item(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [item["id"] for item in _listed("inbox.list") if item["id"].startswith(typed)]


session_argument = click.argument("session", shell_complete=_complete_session)
optional_session_argument = click.argument("session", required=False, shell_complete=_complete_session)
item_argument = click.argument("item", metavar="ID", shell_complete=_complete_item)
optional_item_argument = click.argument("item", metavar="[ID]", required=False, shell_complete=_complete_item)

FREE_TEXT = {"ignore_unknown_options": True, "allow_interspersed_args": False}
"""Settings for a command whose last words are the user's own, and may start with a dash."""
