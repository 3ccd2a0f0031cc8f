"""The one way to run another program: an argument list, a timeout and a process group of its own."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from jarvis.core.errors import JarvisError


def run(
    *argv: str | Path,
    stdin: str = "",
    timeout: float = 10,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a program and return its output, or fail with its error message. It blocks, so the daemon uses a thread."""
    return run_bytes(*argv, stdin=stdin.encode(), timeout=timeout, cwd=cwd, env=env).decode(errors="replace")


def run_bytes(
    *argv: str | Path,
    stdin: bytes = b"",
    timeout: float = 10,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run a program as `run` does, for input and output that need not be text."""
    program = Path(argv[0]).name
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True)
    except OSError as error:
        raise JarvisError(f"Cannot run {program}: {error.strerror}.") from error
    with child:
        try:
            output, complaint = child.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as error:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise JarvisError(f"{program} did not finish within {timeout:g} s.") from error
    if child.returncode:
        reason = (complaint or output).decode(errors="replace").strip()[-500:]
        raise JarvisError(f"{program} failed: {reason or f'exit status {child.returncode}'}")
    return output


def spawn(*argv: str | Path, cwd: str | Path | None = None, env: Mapping[str, str] | None = None) -> None:
    """Start a program that outlives Jarvis, such as a terminal window."""
    run("/bin/sh", "-c", '"$@" </dev/null >/dev/null 2>&1 &', "sh", *argv, cwd=cwd, env=env)


def browse(url: str, env: Mapping[str, str] | None = None) -> None:
    """Open an address in the browser. It is detached, or a text browser would take over the terminal."""
    spawn(sys.executable, "-P", "-m", "webbrowser", url, env=env)
