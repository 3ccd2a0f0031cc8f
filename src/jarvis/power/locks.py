"""Locks against sleep. Each lives in a child that ends when its pipe from the daemon closes, so a crash releases it."""

import asyncio
import os
import shutil
from typing import Protocol

from jarvis.core.errors import JarvisError

HOLD = "echo held; cat"
_TAKE_SECONDS = 10


class Lock:
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        self._child = child

    @classmethod
    async def take(cls, *argv: str) -> "Lock":
        """Run a command that takes a lock and then runs HOLD, and return once it has the lock."""
        pipe = asyncio.subprocess.PIPE
        try:  # with no terminal, on which a recent systemd-inhibit would ask for a password
            child = await asyncio.create_subprocess_exec(
                *argv, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise JarvisError(f"Cannot run {argv[0]}: {error.strerror}.") from error
        assert child.stdout
        try:
            if await asyncio.wait_for(child.stdout.readline(), _TAKE_SECONDS) == b"held\n":
                return cls(child)
        except TimeoutError:
            child.terminate()
        complaint = (await child.communicate(b""))[1].decode(errors="replace").strip()
        raise JarvisError(f"{os.path.basename(argv[0])} did not get the lock. {complaint}")

    @property
    def held(self) -> bool:
        return self._child.returncode is None

    async def release(self) -> None:
        assert self._child.stdin
        self._child.stdin.close()
        await self._child.wait()


class System(Protocol):
    async def awake(self) -> Lock: ...
    async def closed_lid(self) -> Lock: ...

    def recover(self) -> None:
        """Undo a closed-lid lock that outlived its holder. It blocks."""

    def sleep_if_closed(self) -> None:
        """Put the machine to sleep if its lid is closed, once a low battery has ended that lock. It blocks."""

    def advice(self) -> list[str]:
        """Return what to know before closing the lid. It blocks."""


class Logind:
    """Locks on Linux. They are file descriptors, so nothing outlives their holder."""

    async def awake(self) -> Lock:
        return await self._inhibit("idle:sleep")

    async def closed_lid(self) -> Lock:
        return await self._inhibit("handle-lid-switch")

    def recover(self) -> None:
        pass

    def sleep_if_closed(self) -> None:
        """Do nothing, since logind checks the lid again by itself."""

    def advice(self) -> list[str]:
        return ["Keep a closed laptop on a hard surface and out of bags: it may be unable to cool itself."]

    async def _inhibit(self, what: str) -> Lock:
        if shutil.which("elogind-inhibit"):
            program = "elogind-inhibit"
        else:
            program = "systemd-inhibit"
        about = ("--who=Jarvis", "--why=Coding agents are at work", "--mode=block")
        return await Lock.take(program, f"--what={what}", *about, "/bin/sh", "-c", HOLD)
