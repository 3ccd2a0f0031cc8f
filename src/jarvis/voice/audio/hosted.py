"""The HTTP request that the hosted speech and dictation engines share."""

from typing import Any

import httpx2

from jarvis.core.errors import JarvisError
from jarvis.core.redact import redact

_CONNECT_SECONDS = 3
_REASON_CHARACTERS = 200


def post(
    service: str, url: str, seconds: float, key: str | None, refusals: dict[int, str], **request: Any
) -> httpx2.Response:
    """Post a request and return the response. `refusals` explains a status; any other is in the service's own words."""
    headers = request.pop("headers", {})
    if key:
        headers["Authorization"] = f"Bearer {key}"
    timeout = httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
    try:
        # Plain HTTP is allowed only on this machine, so it must not go out through a proxy.
        response = httpx2.post(url, headers=headers, timeout=timeout, trust_env=url.startswith("https:"), **request)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise JarvisError(f"{service} cannot be reached: {str(error).rstrip('.') or 'no answer'}.") from error
    if response.status_code != httpx2.codes.OK:
        said = response.text
        if key:
            said = said.replace(key, "")
        said = redact(" ".join(said.split()))
        reason = refusals.get(response.status_code, said[:_REASON_CHARACTERS])
        raise JarvisError(f"{service} answered {response.status_code}. {reason}".strip())
    return response
