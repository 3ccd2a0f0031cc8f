"""Fetching a model from the hub. The hub's client starts a broken download afresh, so the bytes are fetched here."""

import fcntl
import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx2
from huggingface_hub import HfFileMetadata, constants, get_hf_file_metadata, get_session, hf_hub_url

from jarvis.core.errors import JarvisError
from jarvis.voice.catalog import Model

_TIMEOUT_SECONDS = 60
_SHA256_LENGTH = 64


def download(model: Model, folder: Path, progress: Callable[[int, int], None]) -> None:
    """Download a model's files into a folder. `progress` gets the bytes done and their total, and may raise to stop."""
    if model.package:
        raise JarvisError(f"{model.name} comes with the package {model.package}, which is not installed.")
    constants.HF_HUB_DISABLE_TELEMETRY = True  # or the client looks up which agent runs it, and tells the hub
    try:
        urls = {Path(file).name: hf_hub_url(model.repository, file) for file in model.files}
        wanted = {name: get_hf_file_metadata(url, token=False, timeout=_TIMEOUT_SECONDS) for name, url in urls.items()}
        total = sum(file.size or 0 for file in wanted.values())
        done = 0
        folder.mkdir(parents=True, exist_ok=True)
        for name, file in wanted.items():
            if not (folder / name).exists():
                _fetch(urls[name], file, folder / name, lambda size: progress(done + size, total))  # noqa: B023
            done += file.size or 0
    except (httpx2.HTTPError, OSError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise JarvisError(
            f"Cannot download {model.name} from {model.repository}: {reason}. "
            "Another try goes on from where this one stopped. `jarvis models` lists the others."
        ) from error


def _fetch(url: str, file: HfFileMetadata, target: Path, progress: Callable[[int], None]) -> None:
    version = hashlib.sha256(str(file.etag).encode()).hexdigest()[:12]
    part = target.with_name(f"{target.name}.{version}.part")
    with part.open("a+b") as stored:
        try:
            fcntl.flock(stored, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise JarvisError(f"{target.parent.name} is being downloaded already.") from error
        if file.size is None or stored.tell() < file.size:
            headers = {"Accept-Encoding": "identity"}
            if stored.tell():
                headers["Range"] = f"bytes={stored.tell()}-"
            with get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS) as response:
                if response.raise_for_status().status_code != httpx2.codes.PARTIAL_CONTENT:
                    stored.truncate(stored.seek(0))
                for chunk in response.iter_bytes():
                    stored.write(chunk)
                    progress(stored.tell())
        intact = file.size in (None, stored.tell())
        if intact and len(file.etag or "") == _SHA256_LENGTH:  # the tag of a large file is its checksum
            stored.seek(0)
            intact = hashlib.file_digest(stored, "sha256").hexdigest() == file.etag
        if not intact:
            part.unlink()
            raise JarvisError(f"{target.name} arrived damaged, and was thrown away. Try again.")
        stored.flush()
        part.rename(target)
