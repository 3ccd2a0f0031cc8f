"""Reads that would block."""

import asyncio
import os
import threading
from pathlib import Path

import pytest

from jarvis.core import reading
from tests.rig.waiting import until


def test_only_a_regular_file_is_read(tmp_path):
    (tmp_path / "file").write_text("words")
    os.mkfifo(tmp_path / "pipe")
    assert reading.read_bytes(tmp_path / "file") == b"words"
    assert reading.read_bytes(tmp_path / "file", limit=2) == b"wo"
    for path in (tmp_path / "pipe", Path("/dev/zero")):
        with pytest.raises(OSError, match="Not a regular file"):
            reading.read_bytes(path)
    with pytest.raises(IsADirectoryError):
        reading.read_bytes(tmp_path)


def test_the_loop_gives_up_on_a_blocked_path_until_its_read_returns(tmp_path):
    answered = threading.Event()
    calls = []

    def read():
        calls.append("read")
        answered.wait()
        return "words"

    async def attempt():
        return reading.bounded(tmp_path, read)

    for _ in range(3):
        with pytest.raises(TimeoutError, match="privacy prompt"):
            asyncio.run(attempt())
    assert calls == ["read"]
    assert reading.blocked_paths() == [str(tmp_path)]

    answered.set()
    until(lambda: not reading.blocked_paths(), "the read to return")
    assert asyncio.run(attempt()) == "words"
