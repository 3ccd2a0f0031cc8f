"""Installing what the source offers, with the installer and the extras that Jarvis already has."""

import contextlib
import json
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution
from pathlib import Path

from jarvis.client import Client
from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.installation import (
    DISTRIBUTION,
    PIPX_RECORD,
    UV_RECORD,
    Origin,
    extras_of,
    installation,
    is_from_uv,
    origin_of,
    requirement,
)
from jarvis.desktop import control
from jarvis.lifecycle.origin import Offer
from jarvis.lifecycle.restart import restarted

_INSTALL_SECONDS = 1800


def upgrade_to(offer: Offer, client: Client) -> str:
    """Install the offer, and return the new code's report. Nothing runs meanwhile that could load half of each."""
    with _without_tray(client.home), restarted(client):
        try:
            if offer.behind:
                _run("git", "-C", str(offer.behind), "merge", "--ff-only", "@{upstream}")
            _install(offer)
        except JarvisError as error:
            raise JarvisError(f"Jarvis was not upgraded. {error}") from error
        # In this folder, as JARVIS_HOME may be relative.
        return commands.run(sys.executable, "-P", "-m", "jarvis.lifecycle.settle", timeout=_INSTALL_SECONDS).strip()


def _install(offer: Offer) -> None:
    installed = installation()
    before = origin_of(installed)
    wanted = requirement(offer.url, offer.editable, set(extras_of(installed)))
    if offer.editable:  # as `make run` does
        wanted += ["--constraint", str(offer.editable / "constraints.txt")]
    if is_from_uv(installed):
        if not shutil.which("uv"):
            raise JarvisError("It was installed by uv, which is not on PATH.")
        _run("uv", "pip", "install", "--python", sys.executable, "--reinstall-package", DISTRIBUTION, *wanted)
    else:
        pip = (sys.executable, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        _run(*pip, *wanted)
        if before.vcs_info and origin_of(installation()) == before:  # pip passes over a new commit of one version
            _run(*pip, "--force-reinstall", "--no-deps", *wanted)
    update_records(Path(sys.prefix), before, installation())


def update_records(environment: Path, before: Origin, installed: Distribution) -> None:
    """Update uv's or pipx's record of the installation, or their own upgrade would put the old wheel back.

    Installing through those two instead would drop the plugins and options that their records hold.
    """
    for record in filter(Path.exists, (environment / UV_RECORD, environment / PIPX_RECORD)):
        text = record.read_text()
        if before.path.suffix == ".whl":
            text = text.replace(before.path.name, origin_of(installed).path.name)
        if record.name == PIPX_RECORD:
            known = json.loads(text)
            known["main_package"]["package_version"] = installed.version
            text = json.dumps(known, indent=4)
        write_text(record, text)


@contextlib.contextmanager
def _without_tray(home: Home) -> Iterator[None]:
    was_running = control.stop(home)
    try:
        yield
    finally:
        if was_running:
            with contextlib.suppress(JarvisError):  # this terminal has no display, as over SSH
                control.start(home)


def _run(*argv: str) -> str:
    """Run a command outside the user's folder, where uv would take its indexes from that project's settings."""
    return commands.run(*argv, timeout=_INSTALL_SECONDS, cwd="/")
