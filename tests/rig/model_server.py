"""What the scripted model servers share."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    """One model response: its output, or an error body when `status` is not 200. It is withheld until `gate` is set."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    gate: threading.Event | None = None
    model: str | None = None
    """The one that answers, if not the one asked for."""
    seconds: float = 0
    """The time over which its events are spread."""


class ModelServer:
    """Serves on a free loopback port. `script(marker, *replies)` answers any prompt that holds the marker."""

    def __init__(self):
        self.requests = []
        self.headers = {}
        self.credentials = set()
        self._scripts = {}
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with contextlib.suppress(ConnectionError, ValueError):  # an interrupted turn hangs up
                    request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                    server.credentials |= set(filter(None, map(self.headers.get, ("x-api-key", "authorization"))))
                    server._send(self, *server.respond(self.path.partition("?")[0], request))

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, marker, *replies):
        self._scripts[marker] = list(replies)

    def respond(self, path, request):
        """Return the reply and its body: a list of stream events, or one JSON value."""
        raise NotImplementedError

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def _script_for(self, text):
        markers = [marker for marker in self._scripts if marker in text]
        return self._scripts[max(markers, key=text.rfind)] if markers else None

    def _send(self, http, reply, body):
        if reply.gate:
            reply.gate.wait(120)
        if isinstance(body, list):
            kind = "text/event-stream"
            parts = [_encoded(event) for event in body]
        else:
            kind = "application/json"
            parts = [json.dumps(body).encode()]
        http.send_response(reply.status)
        own = {"content-type": kind, "content-length": sum(map(len, parts)), "connection": "close"}
        for name, value in (own | self.headers | reply.headers).items():
            http.send_header(name, str(value))
        http.end_headers()
        if not reply.seconds:
            http.wfile.write(b"".join(parts))
            return
        for part in parts:
            http.wfile.write(part)
            threading.Event().wait(reply.seconds / len(parts))


def _encoded(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
