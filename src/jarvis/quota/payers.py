"""The sessions of runs that did not draw on their harness's subscription, which no transcript tells."""

import time

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.harness.quota import WINDOW_SECONDS

_FILE = "payers.json"
_KEPT_SECONDS = 2 * WINDOW_SECONDS["seven_day"]


class Payer(msgspec.Struct, frozen=True):
    """Who paid for a session: a bank, or with no bank, an API key."""

    bank: str | None
    at: float


def read(home: Home) -> dict[str, Payer]:
    """Return each session's payer. A damaged file only blurs an estimate, so it is passed over."""
    try:
        return read_json(home.root / _FILE, dict[str, Payer]) or {}
    except JarvisError:
        return {}


def note(home: Home, session: str, bank: str | None) -> None:
    now = time.time()
    kept = {name: payer for name, payer in read(home).items() if now - payer.at < _KEPT_SECONDS}
    write_text(home.root / _FILE, msgspec.json.encode(kept | {session: Payer(bank, now)}).decode())
