"""The child that makes the VAPID keys, and signs, encrypts and sends a push. Its libraries are large."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid, b64urlencode

_SEND_SECONDS = 10
_KEPT_SECONDS = 4 * 3600  # by the push service, for a phone that is offline
# Not the panel's own address: Apple refuses a contact that is not public, such as a name that ends in .local.
_CONTACT = "https://example.com"


def make_keys() -> dict[str, str]:
    pair = Vapid()
    pair.generate_keys()
    return {
        "private": b64urlencode(pair.private_key.private_numbers().private_value.to_bytes(32)),
        "public": b64urlencode(pair.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)),
    }


def send(order: dict[str, Any], subscription: dict[str, Any]) -> int | str:
    """Send one push, and return the service's status or the kind of failure.

    A failure's own message is left out, since it would hold the endpoint, which is secret.
    """
    import pywebpush

    signer = Vapid.from_raw(order["key"].encode())
    try:
        with pywebpush.requests.Session() as session:
            session.max_redirects = 0
            response = pywebpush.webpush(
                subscription,
                order["message"],
                signer,
                {"sub": _CONTACT},
                timeout=_SEND_SECONDS,
                ttl=_KEPT_SECONDS,
                headers={"Urgency": "high"},
                requests_session=session,
            )
    except pywebpush.WebPushException as error:
        if error.response is None:
            return "bad subscription"
        return int(error.response.status_code)
    except (OSError, ValueError) as error:
        return type(error).__name__
    return int(response.status_code)


if __name__ == "__main__":
    if sys.argv[1] == "keys":
        print(json.dumps(make_keys()))
    else:
        given = json.load(sys.stdin.buffer)
        with ThreadPoolExecutor(len(given["subscriptions"]) or 1) as pool:
            print(json.dumps(list(pool.map(partial(send, given), given["subscriptions"]))))
