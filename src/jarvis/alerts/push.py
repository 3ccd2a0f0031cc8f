"""Alerts to a phone, through any service that Apprise knows. It is sent from a child, as Apprise is large."""

import asyncio
import json
import re
import sys

from jarvis.alerts.model import Alert, Place
from jarvis.core.commands import run
from jarvis.core.feature import Context

_SEND_SECONDS = 30
# Apprise passes these on to Discord, Mattermost and others, which ping a whole channel or hide a link's address.
_CHAT_MARKUP = re.compile(r"(?<!\w)@(?=\w)|<(?=[!@#]|\w+:)|\](?=\()")


class Push:
    name = "push"
    place: Place = "phone"

    def __init__(self, context: Context) -> None:
        self._settings = context.settings

    def is_on(self) -> bool:
        return bool(self._settings.current().alerts.push_url)

    async def show(self, alert: Alert) -> str | None:
        body = alert.details or alert.title
        texts = (_CHAT_MARKUP.sub("\\g<0>\u200b", text) for text in (alert.title, body))
        message = json.dumps([self._settings.current().alerts.push_url, *texts])  # the URL holds a token
        await asyncio.to_thread(run, sys.executable, "-P", "-m", __name__, stdin=message, timeout=_SEND_SECONDS)
        return None

    async def withdraw(self, handle: str) -> None:
        """Do nothing, since a push cannot be taken back."""


def _send() -> None:
    import apprise

    url, title, body = json.load(sys.stdin)
    sender = apprise.Apprise()
    if not sender.add(url):
        sys.exit("alerts.push_url is not an address that Apprise knows.")
    if not sender.notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        sys.exit("The push service did not take the alert.")


if __name__ == "__main__":
    _send()
