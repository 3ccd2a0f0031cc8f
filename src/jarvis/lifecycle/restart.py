"""Stopping the daemon for a change, and starting it again the way that it was started."""

import contextlib
import time
from collections.abc import Iterator

from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.install.service import Service, login_service

_START_SECONDS = 20


@contextlib.contextmanager
def restarted(client: Client) -> Iterator[None]:
    """Stop the daemon for the block, and start it again even if that fails. Agents and runs carry on meanwhile."""
    login = login_service(client.home)
    as_service = login.is_installed() and login.is_active()
    was_running = client.stop_daemon()
    try:
        yield
    finally:
        if was_running and as_service:
            start_service(client, login)
        elif was_running:
            client.start_daemon()


def start_service(client: Client, login: Service, *, anew: bool = False) -> None:
    """Start the login service and wait for its daemon. With `anew`, its file is first written from this environment."""
    if anew:
        login.install()
    else:
        login.start()
    deadline = time.monotonic() + _START_SECONDS
    while not client.is_running():
        if time.monotonic() > deadline:
            raise JarvisError(f"{login.path} is installed, but the daemon did not start. See {client.home.log}.")
        time.sleep(0.05)
