"""Serves finished builds on a port of their own. A page there is an agent's code, so it can reach nothing else."""

import asyncio
import mimetypes
import secrets
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

_HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-scripts allow-modals allow-downloads; form-action 'none'; "
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
    ),
    "Access-Control-Allow-Origin": "null",  # the sandbox's origin, which modules and fonts need
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class BuildServer(ThreadingHTTPServer):
    """Serves each build at an address that cannot be guessed, and that lasts until the daemon stops."""

    block_on_close = False

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folders: dict[str, Path] = {}
        self.timeout = 0
        asyncio.get_running_loop().add_reader(self, self.handle_request)

    def server_bind(self) -> None:
        """Bind without looking up the host's name, which can stall the daemon and makes macOS ask for the network."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def address(self, folder: Path, artifact: str) -> str:
        key = next((key for key, known in self.folders.items() if known == folder), secrets.token_urlsafe(16))
        self.folders[key] = folder
        return f"http://127.0.0.1:{self.server_port}/{key}/{quote(artifact)}"

    def handle_error(self, request: object, client_address: object) -> None:
        """Ignore errors, since a browser that hangs up is no fault."""

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self)
        self.server_close()


class _Handler(SimpleHTTPRequestHandler):
    server: BuildServer
    timeout = 30

    def translate_path(self, path: str) -> str:
        key, _, rest = unquote(urlsplit(path).path).removeprefix("/").partition("/")
        folder = self.server.folders.get(key)
        if folder and self.headers["Host"] == f"127.0.0.1:{self.server.server_port}":
            target = (folder / rest.replace("\0", "")).resolve()
            index = (target / name for name in ("index.html", "index.htm"))
            if all(each.resolve().is_relative_to(folder.resolve()) for each in (target, *index)):
                return str(target)
        return ""

    def guess_type(self, path: object) -> str:
        kind = mimetypes.guess_type(str(path))[0] or "text/plain"
        if kind.startswith("text/"):
            return f"{kind.replace('/markdown', '/plain')}; charset=utf-8"
        return kind

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:  # noqa: A002
        pass
