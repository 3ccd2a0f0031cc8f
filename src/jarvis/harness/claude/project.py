"""Gives a run in a trusted project the tools that a session there would have."""

from pathlib import Path

from msgspec.structs import replace

from jarvis.harness.claude import servers, skills
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS


def equipped(job: Job, helpers: Path) -> Job:
    """Return the job with the project's skills and subagents, and the MCP servers that the user allows."""
    folders = skills.skill_folders(job)
    allowed, server_tools = servers.for_project(job)
    tools = [*server_tools]
    if folders:
        tools.append("Skill")
    if skills.subagents(job):
        tools.append("Agent")
    if not job.tools:  # which stands for the tools that read
        tools += READING_TOOLS
    return replace(
        job,
        tools=tuple(dict.fromkeys([*job.tools, *tools])),
        # A subagent that is isolated gets a worktree or a cloud machine of its own, outside the sandbox.
        denied_tools=(*job.denied_tools, "Agent(isolation:*)"),
        readable=(*job.readable, str(helpers), *map(str, folders.values())),
        mcp_servers=allowed | job.mcp_servers,
    )
