"""An HTTP proxy that lets a sandboxed command reach the listed hosts, and answers 403 for any other."""

import asyncio
import base64
import contextlib
import re
import urllib.request
from collections.abc import Sequence
from urllib.parse import SplitResult, unquote, urlsplit

from jarvis.harness.services import Connection, copy, splice

ANY_HOST = "*"

_CONNECT_SECONDS = 30
_AUTHORITY = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_HOP_HEADERS = ("connection:", "proxy-connection:", "proxy-authorization:", "keep-alive:")


def is_listed(hosts: Sequence[str], name: str, port: int) -> bool:
    """Return whether one of the hosts, each given as `name`, `*.name` or `name:port`, covers this address.

    With no port, it stands for the two ports of the web.
    """
    if ANY_HOST in hosts:
        return True
    for host in hosts:
        listed = urlsplit(f"//{host}")
        pattern = listed.hostname or ""
        fits = name == pattern or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        ports: tuple[int, ...] = (80, 443)
        if listed.port:
            ports = (listed.port,)
        if fits and port in ports:
            return True
    return False


async def serve(hosts: Sequence[str], reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Serve one connection. It goes by way of the user's own proxy, if the environment names one."""
    with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
        head = await reader.readuntil(b"\r\n\r\n")
        try:
            method, address, headers = _parse(head)
            name = address.hostname or ""
            port = address.port or 80
        except ValueError:
            return _refuse(writer, "400 Bad Request", "This is no request for a proxy.")
        if not is_listed(hosts, name, port):
            return _refuse(writer, "403 Forbidden", f"{name}:{port} is not among the hosts that this run may reach.")
        upstream = _upstream(address)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                far = await _connect(name, port, upstream)
        except (OSError, ValueError) as error:
            return _refuse(writer, "502 Bad Gateway", f"{name}:{port} cannot be reached: {error!r}")
        with contextlib.closing(far.writer):
            if method == "CONNECT" and not upstream:
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                far.writer.write(_passed_on(method, address, headers, upstream))
            if upstream:
                await _relay_one_request(method, headers, Connection(reader, writer), far)
            else:
                await splice(Connection(reader, writer), far)
    return None


async def _relay_one_request(method: str, headers: list[str], near: Connection, far: Connection) -> None:
    """Pass one request on to the user's proxy. A second on the same connection could name any host."""
    if method == "CONNECT":
        answer = await far.reader.readuntil(b"\r\n\r\n")
        near.writer.write(answer)
        if answer.partition(b" ")[2].startswith(b"2"):
            await splice(near, far)
        return
    lengths = [line.partition(":")[2].strip() for line in headers if line.lower().startswith("content-length:")]
    if lengths and lengths[0].isdecimal():
        far.writer.write(await near.reader.readexactly(int(lengths[0])))
    await copy(far.reader, near.writer)


def _parse(head: bytes) -> tuple[str, SplitResult, list[str]]:
    first, *headers = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    method, target, _ = first.split(" ")
    if method == "CONNECT":
        address = urlsplit(f"https://{target}")
    else:
        address = urlsplit(target)
        if address.scheme != "http":
            raise ValueError(target)
    if not _AUTHORITY.fullmatch(address.netloc):
        raise ValueError(target)
    return method, address, [line for line in headers if not line.lower().startswith(_HOP_HEADERS)]


def _upstream(address: SplitResult) -> SplitResult | None:
    """Return the user's own proxy for this address, if the environment names one."""
    proxies = urllib.request.getproxies_environment()
    url = proxies.get(address.scheme) or proxies.get("all")
    if not url or urllib.request.proxy_bypass(address.netloc):
        return None
    if "://" not in url:
        url = f"http://{url}"
    upstream = urlsplit(url)
    if upstream.scheme not in ("http", "https"):
        return None
    return upstream


async def _connect(name: str, port: int, upstream: SplitResult | None) -> Connection:
    if not upstream:
        return Connection(*await asyncio.open_connection(name, port))
    is_secure = upstream.scheme == "https"
    usual_port = 443 if is_secure else 80
    return Connection(*await asyncio.open_connection(upstream.hostname, upstream.port or usual_port, ssl=is_secure))


def _passed_on(method: str, address: SplitResult, headers: list[str], upstream: SplitResult | None) -> bytes:
    """Return the head of the request, as the host or the user's proxy must get it."""
    if method == "CONNECT":
        lines = [f"CONNECT {address.netloc} HTTP/1.1", *headers]
    elif upstream:
        lines = [f"{method} {address.geturl()} HTTP/1.1", *headers, "Connection: close"]
    else:
        path = address._replace(scheme="", netloc="").geturl() or "/"
        lines = [f"{method} {path} HTTP/1.1", *headers, "Connection: close"]
    if upstream and upstream.username:
        login = f"{unquote(upstream.username)}:{unquote(upstream.password or '')}"
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def _refuse(writer: asyncio.StreamWriter, status: str, reason: str) -> None:
    body = f"{reason}\n".encode()
    writer.write(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)
