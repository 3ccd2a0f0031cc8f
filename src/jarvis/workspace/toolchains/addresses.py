"""The addresses of registries, and the secrets that they can hold."""

import re
from urllib.parse import urlsplit

_URL = re.compile(r"https?://[^\s\"'<>,|]+")
_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?,|]*)\?[^\s,|]*")


def hosts_in(text: str) -> list[str]:
    """Return the hosts of the web addresses in a text. This machine itself is not a registry's host."""
    hosts = []
    for url in _URL.findall(without_secrets(text)):
        try:
            host = urlsplit(url).hostname or ""
        except ValueError:
            continue
        if re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", host) and not re.match(r"localhost$|127\.|169\.254\.", host):
            hosts.append(host)
    return list(dict.fromkeys(hosts))


def without_secrets(text: str) -> str:
    """Remove the user, the password and the query from each address in a text."""
    return _QUERY.sub(r"\1", _USER.sub("", text))
