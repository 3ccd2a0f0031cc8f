"""Web Push, as a channel of the alert policy."""

import asyncio
import json
import sys
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from jarvis.alerts.model import Alert, Place
from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.records import Records
from jarvis.phone.devices import Devices

_CHILD_SECONDS = 40
_GONE = (404, 410)
# A push holds 4 KB, and a character takes up to four bytes.
_TITLE_CHARACTERS = 120
_BODY_CHARACTERS = 600


class WebPush:
    name = "web push"
    place: Place = "phone"

    def __init__(self, context: Context, devices: Devices) -> None:
        self._journal = context.journal
        self._devices = devices
        self._keys = Records(context.journal, "vapid", str)
        self._making_keys = asyncio.Lock()
        self._reached: set[tuple[str, str]] = set()
        """Pairs of an alert and a device that has it. When one device's service fails, the others get no repeat."""

    async def public_key(self) -> str:
        async with self._making_keys:
            if not self._keys:
                keys = await _in_child("keys", None)
                for name, key in keys.items():
                    self._keys.put(name, key)
                self._journal.commit()
        return self._keys["public"]

    def is_on(self) -> bool:
        return bool(self._devices.origin()) and any(device.push for device in self._devices.all.values())

    async def show(self, alert: Alert) -> None:
        await self.public_key()
        due = [each for each in self._devices.all.values() if each.push and (alert.id, each.id) not in self._reached]
        order = {
            "key": self._keys["private"],
            "message": _message(alert),
            "subscriptions": [device.push for device in due],
        }
        failures = []
        for device, outcome in zip(due, await _in_child("send", order), strict=True):
            if outcome in _GONE:
                if self._devices.all.get(device.id) == device:
                    self._devices.save(replace(device, push=None))
            elif isinstance(outcome, int) and 200 <= outcome < 300:
                self._reached.add((alert.id, device.id))
            else:
                failures.append(f"The push service of {device.name} did not take the alert ({outcome}).")
        if failures:
            raise JarvisError(" ".join(failures))
        self._reached = {pair for pair in self._reached if pair[0] != alert.id}

    async def withdraw(self, handle: str) -> None:
        """Do nothing: browsers want each push to show something, so none can take another back."""


def _message(alert: Alert) -> str:
    if alert.item:
        path = f"/#/inbox/{quote(alert.item, safe='')}"
    elif alert.session:
        path = f"/#/sessions/{quote(alert.session, safe='')}"
    else:
        path = "/#/inbox"
    shown = {
        "title": alert.title[:_TITLE_CHARACTERS],
        "body": alert.details[:_BODY_CHARACTERS],
        "tag": alert.id,
        "path": path,
    }
    return json.dumps(shown, ensure_ascii=False)


async def _in_child(job: str, order: object) -> Any:
    argv = (sys.executable, "-P", "-m", "jarvis.phone.sender", job)
    stdin = msgspec.json.encode(order).decode()
    return json.loads(await asyncio.to_thread(run, *argv, stdin=stdin, timeout=_CHILD_SECONDS))
