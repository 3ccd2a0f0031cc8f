"""Sets up Claude Code's sandbox and shell for a job that lists all that its commands may reach."""

import contextlib
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jarvis.core.sandbox import Sandbox
from jarvis.harness import shell
from jarvis.harness.reach import Reach, hidden_piecemeal, is_within, reach_of
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import EDITING_TOOLS

_SYSTEM_SOURCES = ("/usr", "/opt")
_MESSAGING_VARIABLES = ("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN")

# Claude Code asks its shell for a snapshot of the user's start-up files, which would run them in the worker's folder
# with no sandbox. When it gets none, it asks for a login shell for each command. This shell reads no such file.
_SHELL = """\
#!/bin/sh
for script do :; done
if [ -z "${{SANDBOX_RUNTIME-}}" ]; then
  case $script in
    *SANDBOX_RUNTIME*) ;;
    *SNAPSHOT_FILE=*/shell-snapshots/snapshot-*) exit 1 ;;
  esac
fi
if [ "$1" = -c ] && [ "$2" = -l ]; then
  shift 2
  set -- -c "$@"
fi
exec {bash} --noprofile --norc "$@"
"""


class Setup(NamedTuple):
    """What is added to the settings and the environment of a run."""

    sandbox: dict[str, Any]
    variables: dict[str, str]
    may_read: list[str]
    """For the tools that read files, which run outside the sandbox."""
    may_not_read: list[str]
    may_edit: list[str]


@contextlib.asynccontextmanager
async def prepared(job: Job, sandbox: Sandbox, helpers: Path, withheld: Iterable[str]) -> AsyncIterator[Setup]:
    """Write the shell's scripts to the helpers' folder, and serve the run's network meanwhile."""
    reach = reach_of(job, sandbox, [str(helpers)])
    async with shell.prologue(sandbox, reach, helpers) as prologue:
        bash = shutil.which("bash", path=os.defpath) or shutil.which("bash") or "bash"
        (helpers / "bash").write_text(_SHELL.format(bash=shlex.quote(bash)), "utf-8")
        (helpers / "bash").chmod(0o700)
        lines = [f"export SHELL={shlex.quote(bash)}", *_linking_lines(reach), prologue]
        (helpers / "prologue").write_text("\n".join(lines), "utf-8")
        (helpers / "tmp").mkdir()
        variables = {
            "CLAUDE_CODE_SHELL": str(helpers / "bash"),
            "CLAUDE_ENV_FILE": str(helpers / "prologue"),
            "CLAUDE_CODE_TMPDIR": str(helpers / "tmp"),  # the usual one holds the output of the user's own sessions
            "TMPDIR": str(helpers / "tmp"),  # for the socket of its proxy
            "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",  # or it leaves stand-ins wherever a command has gone
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        }
        system = [path for path in _SYSTEM_SOURCES if not any(is_within(each, [path]) for each in reach.hidden)]
        may_read = [*reach.readable, *reach.writable, *reach.aliases, *system]
        shown = [os.path.realpath(job.cwd), *reach.readable, *reach.writable]
        may_not_read = [path for path in reach.hidden if is_within(path, shown)]
        settings = _settings(job, reach, helpers / "tmp")
        names = [name for name in (*withheld, *_MESSAGING_VARIABLES) if not shell.is_proxy(name)]
        settings["credentials"] = {"envVars": [{"name": name, "mode": "deny"} for name in dict.fromkeys(names)]}
        may_edit = []
        if job.declares("Bash") and job.declares(*EDITING_TOOLS):
            may_edit = reach.writable
        yield Setup(settings, variables, may_read, may_not_read, may_edit)


def _linking_lines(reach: Reach) -> list[str]:
    """Return shell lines that put back the links in hidden folders, which on Linux are empty ones of the sandbox's."""
    if sys.platform != "linux":
        return []
    steps = (step for alias in map(Path, reach.aliases) for step in (alias, *alias.parents))
    links = {step.parent.resolve() / step.name for step in steps if step.is_symlink()}
    lines = []
    for link in sorted(links):
        folder = shlex.join(["mkdir", "-p", str(link.parent)])
        made = shlex.join(["ln", "-sT", str(link.resolve()), str(link)])
        lines.append(f"{{ {folder} && {made}; }} 2>/dev/null || true")
    return lines


def _settings(job: Job, reach: Reach, temporary: Path) -> dict[str, Any]:
    cwd = os.path.realpath(job.cwd)
    network: dict[str, Any] = {"allowedDomains": [], "strictAllowlist": True, "allowLocalBinding": True}
    if sys.platform == "linux":  # it cannot tell sockets apart by path, but those in hidden folders are out of reach
        network["allowAllUnixSockets"] = True
    else:
        network["allowUnixSockets"] = [cwd, *reach.writable]
    # By itself it lets a worktree's commands write the repository. A ban would also cover all that lies inside it.
    own = (cwd, str(temporary), *reach.writable)
    read_only = [path for path in reach.readable if not any(is_within(folder, [path]) for folder in own)]
    hidden = reach.hidden
    if sys.platform == "darwin":
        hidden = hidden_piecemeal(job, reach)
    return {
        "filesystem": {
            "denyRead": hidden,
            "allowRead": [cwd, *reach.readable, *reach.writable],
            "allowWrite": reach.writable,
            "denyWrite": read_only,
        },
        "network": network,
        # On macOS, Go and other programs that use the system's TLS ask trustd to verify a certificate.
        "enableWeakerNetworkIsolation": sys.platform == "darwin" and bool(reach.hosts),
    }
