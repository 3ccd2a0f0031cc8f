"""Installing what the source offers, with the installer and the extras that Jarvis already has."""

import contextlib
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, PackageNotFoundError, distribution, distributions

from packaging.requirements import Requirement

from jarvis.client import Client
from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.desktop import control
from jarvis.lifecycle.origin import DISTRIBUTION, Offer, origin_of
from jarvis.lifecycle.restart import restarted

_INSTALL_SECONDS = 1800


def installation() -> Distribution:
    try:
        return distribution(DISTRIBUTION)
    except PackageNotFoundError as error:
        raise JarvisError("This Jarvis runs from its source files, and was never installed.") from error


def upgrade_to(offer: Offer, client: Client) -> str:
    """Return the new code's own report. Nothing runs meanwhile that could load half of each version."""
    with _without_tray(client.home), restarted(client):
        try:
            if offer.behind:
                _run("git", "-C", str(offer.behind), "merge", "--ff-only", "@{upstream}")
            _install(offer)
        except JarvisError as error:
            raise JarvisError(f"Jarvis was not upgraded. {error}") from error
        return _run(sys.executable, "-P", "-m", "jarvis.lifecycle.settle").strip()


def _install(offer: Offer) -> None:
    installed = installation()
    before, extras = origin_of(installed), ",".join(_extras(installed))
    chosen = f"[{extras}]" if extras else ""
    wanted = [f"{DISTRIBUTION}{chosen} @ {offer.url}"]
    if offer.editable:  # as `make run` does
        wanted = ["--constraint", str(offer.editable / "constraints.txt"), "--editable", f"{offer.editable}{chosen}"]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        if not shutil.which("uv"):
            raise JarvisError("It was installed by uv, which is not on PATH.")
        _run("uv", "pip", "install", "--python", sys.executable, "--reinstall-package", DISTRIBUTION, *wanted)
        return
    pip = (sys.executable, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    _run(*pip, *wanted)
    if before.vcs_info and origin_of(installation()) == before:  # pip passes over a new commit of the same version
        _run(*pip, "--force-reinstall", "--no-deps", *wanted)


def _extras(installed: Distribution) -> Iterator[str]:
    """No installer records them, so an extra counts as chosen if all of its packages are there."""
    requirements = [Requirement(line) for line in installed.requires or ()]
    for extra in installed.metadata.get_all("Provides-Extra") or ():
        needed = (each.name for each in requirements if each.marker and each.marker.evaluate({"extra": extra}))
        if all(any(distributions(name=name)) for name in needed):
            yield extra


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
    return commands.run(*argv, timeout=_INSTALL_SECONDS)
