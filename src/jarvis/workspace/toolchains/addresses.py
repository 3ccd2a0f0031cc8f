"""The addresses of registries, and the secrets that they can hold."""

import re
from urllib.parse import urlsplit

_URL = re.compile(r"https?://[^\s\"'<>,|]+")
_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_NO_REGISTRY = re.compile(r"localhost$|(0|127|169\.254)\.")
_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?,|]*)\?[^\s,|]*")


def hosts_in(text: str, *, local: bool = False) -> list[str]:
    """Return the hosts of the web addresses in a text. One on this machine counts, with its port, only if `local`."""
    hosts = []
    for url in _URL.findall(without_secrets(text)):
        try:
            address = urlsplit(url)
            port = address.port
        except ValueError:
            continue
        host = address.hostname or ""
        if host in ("localhost", "127.0.0.1") and local and port:
            hosts.append(f"{host}:{port}")
        elif _HOST.fullmatch(host) and not _NO_REGISTRY.match(host):
            hosts.append(host)
    return list(dict.fromkeys(hosts))


def without_secrets(text: str) -> str:
    """Remove the user, the password and the query from each address in a text."""
    return _QUERY.sub(r"\1", _USER.sub("", text))
