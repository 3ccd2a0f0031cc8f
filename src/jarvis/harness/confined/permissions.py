"""Answers an agent that asks whether it may use a tool, from what its job declares or else from the user."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from jarvis.harness.model import Request
from jarvis.harness.reach import is_covered, is_within
from jarvis.harness.runner import Job, Reporter
from jarvis.harness.toolnames import server_of

_OF_PROCESSES = ("/proc", "/dev")  # they hold the agent's own variables and open files
_MOST_LINKS = 64

Kind = Literal["read", "edit", "execute", "fetch", "search the web", "other"]


class Call(NamedTuple):
    """What a tool call would do. It never comes from the call's title, as that can be the model's own words."""

    kind: Kind
    paths: Sequence[str] = ()
    name: str = ""
    """Of an MCP tool, as `mcp__SERVER__TOOL`."""


async def is_allowed(call: Call, request: Request, job: Job, reporter: Reporter) -> bool:
    """Return whether a call may go ahead. The user is asked about one that the job does not declare."""
    if is_declared(call, job):
        return True
    return (await reporter.ask(request)).choice != "deny"


def is_declared(call: Call, job: Job) -> bool:
    if call.name.startswith("mcp__"):
        server = server_of(call.name, job.mcp_servers) or call.name.split("__")[1]
        return job.declares_mcp(server, call.name.removeprefix(f"mcp__{server}__"))
    if call.kind == "read":
        return bool(call.paths) and all(_may_read(path, job) for path in call.paths)
    if call.kind == "edit":
        return bool(call.paths) and all(_may_edit(path, job) for path in call.paths)
    if call.kind == "execute":
        return bool(job.sandbox) and job.declares("Bash")
    if call.kind == "search the web":
        return job.declares("WebSearch")
    return call.kind == "fetch" and "WebFetch" in job.tools


def _may_read(path: str, job: Job) -> bool:
    """Return whether a file is one that the job's commands could read, or without a sandbox one in its folders."""
    shown = _real([job.cwd, *job.readable])
    hidden = _real(job.hidden)
    if not job.sandbox:
        return all(is_covered(f"{target}/.", shown, hidden) for target in _targets(path, job))
    shown += _real([*job.sandbox.readable, *job.sandbox.writable])
    hidden += [*_real(job.sandbox.hidden), *_OF_PROCESSES]
    return all(_is_shown(target, shown, hidden) for target in _targets(path, job))


def _is_shown(target: str, shown: list[str], hidden: list[str]) -> bool:
    """Return whether a sandbox shows a path. What is hidden is so in any letter case, and so is a folder above it."""
    folded = [each.casefold() for each in hidden]
    if is_within(target, shown):
        return is_covered(f"{target.casefold()}/.", [each.casefold() for each in shown], folded)
    return not is_within(target.casefold(), folded) and not any(is_within(each, [target.casefold()]) for each in folded)


def _may_edit(path: str, job: Job) -> bool:
    return all(_is_editable(target, job) for target in _targets(path, job))


def _is_editable(target: str, job: Job) -> bool:
    """Return whether the job covers an edit. Without a sandbox no dot-file is, as it could be the agent's settings."""
    if job.sandbox and job.editable() and not is_within(target, _real([job.cwd])):
        return is_within(target, _real(job.sandbox.writable))
    if not job.sandbox and os.path.relpath(target, os.path.realpath(job.cwd)).startswith("."):
        return False
    return is_within(target, _real(job.editable())) and job.is_inside(target)


def _targets(path: str, job: Job) -> set[str]:
    """Return each file that an agent may mean by a path. Some expand `~`, and some drop `link/..` unread."""
    spellings = {os.path.join(job.cwd, each) for each in (path, os.path.expanduser(path))}
    return {_followed(each) for each in (*spellings, *map(os.path.normpath, spellings))}


def _followed(path: str) -> str:
    """Return where a path leads. It stops at /proc and /dev, whose links lead elsewhere for each process."""
    reached = Path("/")
    ahead = list(Path(path).parts)
    links = 0
    while ahead and str(reached) not in _OF_PROCESSES:
        step = Path(os.path.normpath(reached / ahead.pop(0).replace("//", "/")))
        if not os.path.islink(step):
            reached = step
            continue
        links += 1
        if links > _MOST_LINKS:
            return _OF_PROCESSES[0]
        ahead = [*step.readlink().parts, *ahead]
    return str(reached)


def _real(paths: Sequence[str]) -> list[str]:
    return [os.path.realpath(os.path.expanduser(path)) for path in paths]
