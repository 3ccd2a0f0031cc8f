"""Looks for a newer Jarvis in the source that this installation came from."""

import os
import re
import shutil
from importlib.metadata import Distribution
from pathlib import Path
from typing import NamedTuple

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.installation import DISTRIBUTION, Folder, Origin, Vcs, origin_of
from jarvis.core.plural import counted

_LOOK_SECONDS = 120


class Offer(NamedTuple):
    message: str
    url: str | None = None
    """What to install. None if there is nothing newer."""
    editable: Path | None = None
    behind: Path | None = None
    """A clone that must first catch up with its upstream."""


def look(installed: Distribution) -> Offer:
    """Return what the installation's own source offers. It asks no other source, and installs nothing."""
    origin = origin_of(installed)
    if origin.vcs_info and origin.vcs_info.vcs == "git":
        return _from_git(origin, origin.vcs_info)
    if not origin.url.startswith("file:") or origin.vcs_info:
        raise JarvisError(f"Jarvis came from {origin.url}, which names one release. Install a newer one the same way.")
    if origin.dir_info:
        return _from_folder(origin.path, origin.dir_info)
    return _from_wheels(origin.path.parent, installed.version)


def _from_git(origin: Origin, vcs: Vcs) -> Offer:
    revision = vcs.requested_revision or "HEAD"
    have = vcs.commit_id
    if re.fullmatch("[0-9a-f]{7,}", revision) and have.startswith(revision):
        return Offer(f"Jarvis is pinned to commit {have[:10]} of {origin.url}.")
    listed = _git("ls-remote", "--", origin.url, revision, f"{revision}^{{}}")
    commits = {name: commit for commit, name in (line.split("\t") for line in listed.splitlines())}
    names = (f"refs/heads/{revision}", f"refs/tags/{revision}^{{}}", f"refs/tags/{revision}", revision)
    newest = next((commits[name] for name in names if name in commits), None)
    if not newest:
        raise JarvisError(f"{origin.url} no longer has {revision}, from which Jarvis came.")
    if newest == have:
        return Offer(f"Jarvis is up to date with {origin.url}, at {have[:10]}.")
    return Offer(f"{origin.url} has moved from {have[:10]} to {newest[:10]}.", origin.address)


def _from_folder(folder: Path, kind: Folder) -> Offer:
    if not (folder / "src/jarvis/__init__.py").is_file():
        raise JarvisError(f"Jarvis came from {folder}, which no longer holds it.")
    offer = Offer(f"Jarvis came from {folder}.", folder.as_uri(), folder if kind.editable else None)
    upstream = _upstream(folder)
    if upstream:
        _git("-C", folder, "fetch", "--quiet")
        count = int(_git("-C", folder, "rev-list", "--count", "HEAD..@{upstream}"))
        if count:
            news = f"It is {counted(count, 'commit')} behind {upstream}: an upgrade pulls, then installs it."
            return offer._replace(message=f"{offer.message} {news}", behind=folder)
    return offer._replace(message=f"{offer.message} There is nothing to pull: an upgrade installs it as it stands.")


def _upstream(folder: Path) -> str | None:
    """Return the branch that a clone follows, if the folder is such a clone."""
    if not (folder / ".git").exists() or not shutil.which("git"):
        return None
    try:
        return _git("-C", folder, "rev-parse", "--abbrev-ref", "@{upstream}").strip()
    except JarvisError:
        return None


def _from_wheels(folder: Path, have: str) -> Offer:
    wheels = {}
    for path in folder.glob(f"{DISTRIBUTION.replace('-', '_')}-*.whl"):
        try:
            wheels[parse_wheel_filename(path.name)[1]] = path
        except InvalidWheelFilename:
            continue
    newest = max(wheels, default=Version(have))
    if newest <= Version(have):
        return Offer(f"Jarvis {have} came from {folder}, which has no newer wheel.")
    if wheels[newest].stat().st_uid not in (os.getuid(), 0):  # the folder may be one that all can write to
        raise JarvisError(f"{wheels[newest]} belongs to another user, so it was not installed.")
    return Offer(f"{folder} has Jarvis {newest}, and {have} is installed.", wheels[newest].as_uri())


def _git(*arguments: str | Path) -> str:
    return commands.run("git", *arguments, timeout=_LOOK_SECONDS)
