"""Gives a run in a trusted project the instructions, skills and MCP servers that a session there would have."""

import os
from pathlib import Path

from msgspec.structs import replace

from jarvis.harness import guidance
from jarvis.harness.codex import config_dir
from jarvis.harness.codex.appserver import Json
from jarvis.harness.codex.settings import read_config, table, user_config
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS

_SKILLS = ".agents/skills"


def instructions(job: Job) -> list[str]:
    """Return the project's instruction files, which Codex leaves out for a folder that it does not trust."""
    if not job.trusted_project:
        return [guidance.quoted(guidance.project_files(job, "AGENTS.md"))]
    tree = guidance.project_folders(job)
    checkout = guidance.checkout_folders(job)
    files = []
    for folder in tree:
        found = []
        for name in ("AGENTS.override.md", "AGENTS.md"):  # a folder's first one counts, and the tree's own comes first
            for root in (tree[0], checkout[0]):
                file = root / folder.relative_to(tree[0]) / name
                if os.path.isfile(file) and guidance.may_import(file.resolve(), root):
                    found.append(file.resolve())
        files += [file for file in found if not guidance.is_hidden(file, job)][:1]
    return [guidance.quoted(files), guidance.nested_note(job, "AGENTS.md")]


def untracked_skills(job: Job) -> list[str]:
    """Return the folders of the skills that only the user's checkout has. Codex finds the others by itself."""
    tree = guidance.project_folders(job)[0]
    checkout = guidance.checkout_folders(job)
    files = (file for folder in checkout for file in sorted(folder.glob(f"{_SKILLS}/*/SKILL.md")))
    lacking = (file.parent.resolve() for file in files if not (tree / file.relative_to(checkout[0])).exists())
    return [str(folder) for folder in lacking if folder.is_relative_to(checkout[0])]


def equipped(job: Job) -> Job:
    """Return the job with its skills readable, and with the MCP servers that the user allows."""
    assert job.trusted_project
    checkout = Path(job.trusted_project).resolve()
    users = table(user_config(), "mcp_servers")
    known = table(read_config(checkout / ".codex"), "mcp_servers")
    for name, server in users.items():
        known[name] = known.get(name, {}) | server
    servers = {}
    tools = []
    denied = []
    for name, server in known.items():
        if name in job.mcp_servers:
            continue
        approved = _approved_tools(name, users.get(name, {}))
        if job.mcp_tools(name) or (approved and server.get("enabled", True)):
            servers[name] = dict(server)
            if "command" in server:  # it runs outside the sandbox, so it must not find the worker's files by default
                servers[name]["cwd"] = str(checkout / server.get("cwd", ""))
            tools += approved
            denied += [f"mcp__{name}__{tool}" for tool in _withheld_tools(name, server, job)]
    own_skills = (Path.home() / _SKILLS, config_dir() / "skills")
    skills = [str(folder) for root in own_skills for folder in (root, *root.glob("*/"))]
    return replace(
        job,
        tools=(*(job.tools or READING_TOOLS), *tools),
        denied_tools=(*job.denied_tools, *denied),
        readable=(*job.readable, *skills, *untracked_skills(job)),
        mcp_servers=servers | job.mcp_servers,
    )


def _approved_tools(name: str, server: Json) -> list[str]:
    """Return the tools of a server that the user's own settings let Codex call without asking."""
    modes = {tool: settings.get("approval_mode") for tool, settings in table(server, "tools").items()}
    if server.get("default_tools_approval_mode") == "approve":
        return [f"mcp__{name}"]
    return [f"mcp__{name}__{tool}" for tool, mode in modes.items() if mode == "approve"]


def _withheld_tools(name: str, server: Json, job: Job) -> list[str]:
    """Return the tools that the user has turned off, or wants to be asked for and the job does not name."""
    tools = table(server, "tools")
    asked = [tool for tool, settings in tools.items() if settings.get("approval_mode") == "prompt"]
    return [*server.get("disabled_tools", ()), *(tool for tool in asked if not job.declares_mcp(name, tool))]
