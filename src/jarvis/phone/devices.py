"""Paired devices, and the one-time code that makes one."""

import hashlib
import hmac
import re
import secrets
import time
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context
from jarvis.core.gate import Caller
from jarvis.core.pairing import OneTimeCode
from jarvis.core.records import Records

_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none looks like another
_CODE_LETTERS = 10
_CODE_SECONDS = 300
_MOST = 20


class DevicesChanged(Event, frozen=True, tag="devices.changed"):
    """A device was paired or revoked, or its notifications were turned on or off."""


class PushKeys(Struct, frozen=True):
    p256dh: Annotated[str, Meta(pattern=r"^B[\w-]{86}=?$")]
    auth: Annotated[str, Meta(pattern=r"^[\w-]{22}(==)?$")]


class PushSubscription(Struct, frozen=True):
    """A Web Push subscription, as the browser gives it."""

    endpoint: Annotated[str, Meta(pattern=r"^https://[A-Za-z0-9.:-]+/[!-~]*$", max_length=4096)]
    keys: PushKeys


class Device(Struct, frozen=True):
    id: str
    name: str
    paired_at: float
    digest: str
    """The digest of its token. The token itself is never stored."""
    push: PushSubscription | None = None

    @property
    def caller(self) -> Caller:
        return Caller("user", f"device {self.name} ({self.id})")

    @property
    def cookie(self) -> str:
        """The cookie that opens the panel's files, and no data."""
        return _digest(self.digest)


class Devices:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.all = Records(context.journal, "device", Device)
        self._code = OneTimeCode()

    def origin(self) -> str | None:
        """Return the public address as a browser writes it, or None while remote access is off."""
        origin = self._context.settings.current().phone.origin
        if not origin:
            return None
        return origin.strip().lower().removesuffix("/").removesuffix(":443")

    def with_token(self, token: str) -> Device | None:
        digest = _digest(token)
        return next((each for each in self.all.values() if hmac.compare_digest(each.digest, digest)), None)

    def with_cookie(self, cookie: str) -> Device | None:
        return next((each for each in self.all.values() if _same(each.cookie, cookie)), None)

    def invite(self) -> tuple[str, float]:
        """Return a new pairing code, which replaces the last, and the time at which it expires."""
        if len(self.all) >= _MOST:
            raise InvalidError(f"At most {_MOST} devices can be paired. Revoke one first.")
        code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LETTERS))
        self._code.issue(code, _CODE_SECONDS)
        return f"{code[:5]}-{code[5:]}", self._code.until

    def is_inviting(self) -> bool:
        return self._code.is_open()

    def admit(self, code: str, name: str) -> tuple[Device, str]:
        """Spend the code, and return the new device and its token."""
        if not self._code.spend(re.sub(r"[\s-]", "", code).upper()):
            raise ForbiddenError("That code is wrong, used or too old. Run `jarvis phone pair` for a new one.")
        token = secrets.token_urlsafe(32)
        shown = "".join(filter(str.isprintable, name)).strip()
        device = Device(secrets.token_hex(4), shown or "Phone", time.time(), _digest(token))
        self.save(device)
        return device, token

    def save(self, device: Device) -> None:
        self.all.put(device.id, device)
        self._commit()

    def revoke(self, device: Device) -> None:
        self.all.delete(device.id)
        if not self._commit():
            raise JarvisError(
                f"It is shut out, but a restart would let it back in. {self._context.journal.write_error}"
            )

    def _commit(self) -> bool:
        journal = self._context.journal
        journal.emit(DevicesChanged())
        return journal.commit()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
