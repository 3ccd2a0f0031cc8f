"""Who may use the TCP port. Loopback is not a login: any web page and any local user can reach it."""

import hmac
import secrets
import time
from typing import Literal

from jarvis.core.home import Home

Purpose = Literal["link", "page", "api", "metrics"]
"""link: in the address that `jarvis url` prints. page: the cookie that opens the panel's files. api: a bearer token.
metrics: a bearer token for /metrics alone.

Browsers send a cookie to every port of a host, so the cookie opens no data. The API token stays in the panel's origin.
"""

LIFETIME: dict[Purpose, int] = {"link": 600, "page": 30 * 86400, "api": 30 * 86400, "metrics": 3650 * 86400}

# It loads nothing, as the panel's files need a sign-in too. A browser centres and frames a dialog by itself.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{0}</title>
<dialog open>
<h1>{0}</h1>
<p>{1}
<pre>{2}</pre>
</dialog>
</html>
"""
SIGNED_OUT_PAGE = _PAGE.format(
    "Sign in to Jarvis",
    "This browser is not signed in, or its link has expired. "
    "Run this in a terminal, and open the address that it prints:",
    "jarvis url",
)
UNPAIRED_PAGE = _PAGE.format(
    "Pair with Jarvis",
    "This device is not paired, or its code has expired. Run this on the machine that runs Jarvis, "
    'and scan what it shows, or <a href="/">load this page again</a>:',
    "jarvis phone pair",
)


class Tokens:
    """Issues signed tokens that expire. Deleting the key file and restarting the daemon signs every browser out."""

    def __init__(self, home: Home) -> None:
        path = home.root / "signin.key"
        if not path.exists() or path.stat().st_size < 32:
            path.touch(mode=0o600)
            path.write_bytes(secrets.token_bytes(32))
        self._key = path.read_bytes()

    def issue(self, purpose: Purpose) -> str:
        return self._signed(purpose, str(int(time.time()) + LIFETIME[purpose]))

    def accepts(self, purpose: Purpose, token: str | None) -> bool:
        expiry = (token or "").partition(".")[0]
        genuine = hmac.compare_digest(self._signed(purpose, expiry).encode(), (token or "").encode())
        return genuine and int(expiry) > time.time()

    def _signed(self, purpose: Purpose, expiry: str) -> str:
        return f"{expiry}.{hmac.digest(self._key, f'{purpose} {expiry}'.encode(), 'sha256').hex()[:40]}"
