"""Runs Codex headless, on an app-server of the run's own: unlike `codex exec`, that can ask for approvals."""

import asyncio
import contextlib
import os
import sys
from pathlib import Path

from jarvis.harness import helpers, shell
from jarvis.harness.codex import config_dirs, project, releases, sandbox
from jarvis.harness.codex.appserver import AppServer, Json, RefusedError, spawn_private
from jarvis.harness.codex.quota import LANE_PROVIDER
from jarvis.harness.codex.settings import table, user_config
from jarvis.harness.codex.turns import Turns
from jarvis.harness.installer import is_older
from jarvis.harness.providers import KEY_VARIABLE, provider_in
from jarvis.harness.rules import patterns_of
from jarvis.harness.runner import Ending, Job, Reporter
from jarvis.harness.toolnames import EDITING_TOOLS, READING_TOOLS

ALSO_GUARDED = (".aws",)
"""What Codex's sandbox itself guards, in any folder that it may write."""

_SERVER_START_SECONDS = 60
_SERVER_KEYS = (
    *("command", "args", "env", "env_vars", "cwd", "url", "http_headers", "env_http_headers", "bearer_token_env_var"),
    *("enabled_tools", "startup_timeout_sec", "tool_timeout_sec"),
)
_UNATTENDED = {
    "features.apps": False,
    "features.plugins": False,
    "features.unbounded_connection_retries": False,  # or it waits in silence for a provider that is out of reach
}
_NO_FORCE = "Delete with `rm -r`, as `rm -f` and `rm -rf` need an approval that nobody is there to give."


def variables() -> tuple[str, ...]:
    return "CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_BASE_URL"


def paid_variables() -> tuple[str, ...]:
    providers = table(user_config(), "model_providers").values()
    keys = [provider["env_key"] for provider in providers if isinstance(provider.get("env_key"), str)]
    return "OPENAI_API_KEY", "CODEX_API_KEY", *keys


def uses_gateway() -> bool:
    theirs = user_config()
    provider = table(theirs, "model_providers").get(str(theirs.get("model_provider")), {})
    return "env_key" in provider


def logins() -> tuple[str, ...]:
    return tuple(str(folder / "auth.json") for folder in config_dirs())


def project_settings() -> tuple[str, ...]:
    return ".codex", ".agents"


def judges() -> tuple[tuple[str | None, str | None], ...]:
    return (None, "medium"), (None, "high")


async def run(job: Job, reporter: Reporter) -> Ending:
    commands = patterns_of(job.denied_tools, ("Bash",))
    if commands:
        return Ending("refused", f"Codex cannot be kept from one command, such as {commands[0]}. Deny all of Bash.")
    if job.trusted_project:
        job = project.equipped(job)
    heard: asyncio.Queue[Json] = asyncio.Queue()
    provider = provider_in(os.environ)
    async with (
        spawn_private(*(job.command or ["codex"]), on_message=heard.put_nowait) as server,
        _sandbox_config(job, reporter, server) as confined,
    ):
        sandboxed = _has_shell(job) or job.declares(*EDITING_TOOLS)
        if sandboxed and sys.platform == "linux" and is_older(server.version, releases.FIRST_WITH_LINUX_SANDBOX):
            return Ending("refused", releases.NO_SANDBOX)
        account = (await server.request("account/read")).get("account") or {}
        if job.billing == "subscription" and not provider and account.get("type") not in (None, "chatgpt"):
            return Ending("refused", "Codex is signed in with an API key, and this lane bills a subscription.")
        skills = project.untracked_skills(job)
        if skills:
            with contextlib.suppress(RefusedError):  # an older release has no such request
                await server.request("skills/extraRoots/set", extraRoots=skills)
        started = await _start_thread(server, job, confined)
        if (started.get("activePermissionProfile") or {}).get("id") != sandbox.PROFILE:
            return Ending("refused", "This Codex did not take the run's sandbox profile. Upgrade Codex.")
        thread = started["thread"]["id"]
        reporter.began(thread, started["model"])
        return await Turns(job, reporter, server, thread, started["model"]).follow(heard)


async def _start_thread(server: AppServer, job: Job, sandbox_config: Json) -> Json:
    """Start the run's thread, where possible in a way that keeps it out of the user's own list of sessions.

    `codex resume --last` would otherwise pick it, and fail on a profile that only the run has. Codex hides a fork that
    is attached to its source from its first moment, so this holds during the run and after a crash too.
    """
    params: Json = {
        "cwd": job.cwd,
        "model": job.model,
        "approvalPolicy": "on-request",
        "approvalsReviewer": "user",
        "permissions": sandbox.PROFILE,
        "config": sandbox_config | _config(job),
        "developerInstructions": _instructions(job),
    }
    provider = provider_in(os.environ)
    if provider:
        params["modelProvider"] = LANE_PROVIDER
        params["config"] |= _provider_config(provider.url)
    seconds = _SERVER_START_SECONDS + 20  # it waits for the required MCP servers
    if server.version >= releases.FIRST_WITH_ATTACHED_THREADS and not job.dialogue:
        with contextlib.suppress(RefusedError):  # as when the user's settings choose the older form of history
            return await _start_attached_thread(server, params, seconds)
    return dict(await server.request("thread/start", seconds, **params))


async def _start_attached_thread(server: AppServer, params: Json, seconds: float) -> Json:
    """Fork the run's thread from an empty one. Codex lists no thread that has never had a prompt."""
    no_servers = {name: {"enabled": False} for name in table(user_config(), "mcp_servers")}
    empty = params | {"config": params["config"] | {"mcp_servers": no_servers}, "developerInstructions": None}
    source = (await server.request("thread/start", seconds, **empty))["thread"]["id"]
    await server.request("thread/name/set", threadId=source, name="Jarvis run")  # which saves it, as a fork requires
    try:
        return dict(await server.request("thread/fork", seconds, threadId=source, attachToSource=True, **params))
    finally:
        await server.request("thread/archive", threadId=source)


async def put_away(job: Job, session: str) -> None:
    """Archive the run's thread. On older releases, only this keeps `codex resume --last` from picking it."""
    async with spawn_private(*(job.command or ["codex"])) as server:
        await server.request("thread/archive", threadId=session)


def _sandbox_config(job: Job, reporter: Reporter, server: AppServer) -> contextlib.AbstractAsyncContextManager[Json]:
    if not job.sandbox:
        return contextlib.nullcontext(sandbox.open_config(job))
    withheld = shell.withheld(os.environ, (*variables(), *paid_variables()))
    return sandbox.closed_config(job, job.sandbox, helpers.folder_for(reporter.folder), withheld, server.pid)


def _has_shell(job: Job) -> bool:
    return (job.attended or not job.tools or job.declares("Bash", *READING_TOOLS)) and "Bash" not in job.denied_tools


def _config(job: Job) -> Json:
    theirs = user_config()
    known = table(theirs, "mcp_servers")
    servers = {name: _server(name, server, job, known.get(name, {})) for name, server in job.mcp_servers.items()}
    config: Json = {
        # Or Codex would mark the folder as trusted in the user's settings, and run the servers of its .codex.
        "projects": {str(path): {"trust_level": "untrusted"} for path in (job.cwd, *Path(job.cwd).parents)},
        "features.hooks": False,
        "features.shell_tool": _has_shell(job),
        "mcp_servers": {name: {"enabled": False} for name in known} | servers,
    }
    if job.context_window:
        config["model_context_window"] = job.context_window
    if not job.declares("WebSearch"):
        config["web_search"] = "disabled"
    if not job.attended:
        config |= _UNATTENDED
    return config


def _provider_config(url: str) -> Json:
    entry = {"name": LANE_PROVIDER, "base_url": url, "env_key": KEY_VARIABLE, "wire_api": "responses"}
    return {f"model_providers.{LANE_PROVIDER}": entry}


def _instructions(job: Job) -> str | None:
    parts = [user_config().get("developer_instructions"), *project.instructions(job)]
    if job.sandbox and job.declares("Bash"):
        parts.append(f"{shell.briefing(job.sandbox)} {_NO_FORCE}")
    return "\n\n".join(filter(None, parts)) or None


def _server(name: str, server: Json, job: Job, namesake: Json) -> Json:
    """Return Codex's settings for a server in Claude Code's layout. Codex merges them with the user's `namesake`."""
    prefix = f"mcp__{name}__"
    denied = [tool.removeprefix(prefix) for tool in job.denied_tools if tool.startswith(prefix)]
    kept: Json = {key: server[key] for key in _SERVER_KEYS if key in server}
    kept |= {"enabled": f"mcp__{name}" not in job.denied_tools and "*" not in denied, "disabled_tools": denied}
    if not job.declares_mcp(name, None):  # Codex would not ask for what the server calls read-only, or the user allows
        asked = {tool: {"approval_mode": "prompt"} for tool in table(namesake, "tools")}
        kept |= {"default_tools_approval_mode": "prompt", "tools": asked}
    if name == "jarvis":  # Codex would start the turn without a slow server, and a chief would have no tools
        kept |= {"required": True, "startup_timeout_sec": _SERVER_START_SECONDS}
    if "headers" in server:
        kept["http_headers"] = server["headers"]
    return kept
