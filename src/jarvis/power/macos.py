"""Sleep on macOS. A closed lid overrides every power assertion, and only root's `pmset disablesleep` prevents that."""

import asyncio
import contextlib
import os
import re
import tempfile

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.power.locks import HOLD, Lock

SUDOERS = "/etc/sudoers.d/jarvis-pmset"
_PMSET = "/usr/bin/pmset -a disablesleep"
# The marker, $0, goes only once sleep is back. The setting outlives a reboot, so the next start looks for the marker.
_RESTORE = f'sudo -n {_PMSET} 0 && rm -f "$0"'
_DISABLE = f"""trap : HUP INT TERM; touch "$0" && if sudo -n {_PMSET} 1; then {HOLD}; {_RESTORE}; else rm -f "$0"; fi"""


def sudoers_rule() -> str:
    """Return the sudo rule for pmset. It names the user by number, since a name can hold sudoers syntax."""
    return f"#{os.getuid()} ALL=(root) NOPASSWD: {_PMSET} 0, {_PMSET} 1\n"


def checked_rule_file() -> str:
    """Write the rule to a file that visudo accepts, and return its path. A broken rule would lock sudo."""
    with tempfile.NamedTemporaryFile("w", prefix="jarvis-pmset", delete=False) as file:
        file.write(sudoers_rule())
    run("/usr/sbin/visudo", "-cf", file.name)
    return file.name


class MacOS:
    def __init__(self, home: Home) -> None:
        self._marker = home.root / "sleep-disabled"

    async def awake(self) -> Lock:
        return await Lock.take("caffeinate", "-i", "/bin/sh", "-c", HOLD)

    async def closed_lid(self) -> Lock:
        await asyncio.to_thread(self.recover)
        if re.search(r"SleepDisabled\s+1", await asyncio.to_thread(run, "pmset", "-g")):
            return await Lock.take("/bin/sh", "-c", HOLD)  # the user's own setting, which is not Jarvis's to undo
        try:
            return await Lock.take("/bin/sh", "-c", _DISABLE, str(self._marker))
        except JarvisError as error:
            raise JarvisError(f"Closed-lid mode needs your consent first: run `jarvis lid on`. {error}") from error

    def recover(self) -> None:
        if self._marker.exists():
            try:
                run("/bin/sh", "-c", _RESTORE, self._marker)
            except JarvisError as error:
                raise JarvisError(f"This Mac cannot sleep. Run `sudo {_PMSET} 0`. {error}") from error

    def sleep_if_closed(self) -> None:
        """Sleep now if the lid is closed. macOS acts on the lid only as it closes, so allowing sleep is not enough."""
        with contextlib.suppress(JarvisError):
            if '"AppleClamshellState" = Yes' in run("ioreg", "-r", "-k", "AppleClamshellState", "-d", "1"):
                run("pmset", "sleepnow")

    def advice(self) -> list[str]:
        notes = []
        with contextlib.suppress(JarvisError):
            profile = run("system_profiler", "SPHardwareDataType", "SPDisplaysDataType", timeout=20)
            if profile.count("Resolution:") > len(re.findall(r"Connection Type: Internal|Built-In: Yes", profile)):
                notes.append("With an external display and power, macOS stays awake under a closed lid by itself.")
            if re.search(r"Model Name: MacBook( Air| Neo)?$", profile, re.MULTILINE):
                notes.append("This Mac may have no fan. It will slow down under a closed lid, so keep it out of bags.")
        return notes
