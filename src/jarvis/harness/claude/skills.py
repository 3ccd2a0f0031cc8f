"""The skills and subagents of a trusted project, and the user's own, as flags for a run.

Their front matter can grant tools, and start hooks and servers. So a run gets copies with only what describes them.
"""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

from jarvis.harness import guidance
from jarvis.harness.claude import config_dir
from jarvis.harness.runner import Job

_SKILL_KEYS = ("name", "description", "when_to_use", "argument-hint", "arguments", "disable-model-invocation")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?:[ \t-].*)?)*)", re.MULTILINE)
_ARGUMENT_BYTES = 100_000


def skill_folders(job: Job) -> dict[str, Path]:
    """Return the real folder of each skill, by its name. The user's own win over the project's."""
    found = {}
    for folder, root in _sources(job):
        for file in sorted(folder.glob("skills/*/SKILL.md")):
            real = file.resolve()
            if real.is_file() and real.is_relative_to(root) and not guidance.is_hidden(real, job):
                found[file.parent.name] = real.parent
    return found


def subagents(job: Job) -> dict[str, dict[str, Any]]:
    """Return each subagent's definition, by its name. The project's win over the user's own."""
    found = {}
    for folder, root in reversed(_sources(job)):
        for file in guidance.markdown_in(folder / "agents", root):
            settings, prompt = _split(guidance.text_of(file))
            name = settings.get("name")
            if not (isinstance(name, str) and settings.get("description") and prompt.strip()):
                continue
            agent: dict[str, Any] = {"description": str(settings["description"]), "prompt": prompt}
            if settings.get("model"):
                agent["model"] = str(settings["model"])
            for key in ("tools", "disallowedTools"):
                if settings.get(key):
                    agent[key] = _as_list(settings[key])
            found[name] = agent
    return found


def flags(job: Job, helpers: Path) -> list[str]:
    """Write the copies to the helpers' folder, and return the flags that load them."""
    result = []
    plugin = helpers / "project"
    for name, folder in skill_folders(job).items():
        _copy_skill(folder, plugin / "skills" / name)
    if plugin.exists():
        result.append(f"--plugin-dir={plugin}")
    agents = subagents(job)
    if agents:
        given = json.dumps(agents)
        if len(given) > _ARGUMENT_BYTES:  # only newer releases take a file
            (helpers / "agents.json").write_text(given)
            given = str(helpers / "agents.json")
        result.append(f"--agents={given}")
    return result


def _sources(job: Job) -> list[tuple[Path, Path]]:
    """Return each settings folder, the project's first, with the folder that its links may not lead out of."""
    checkout = guidance.checkout_folders(job)
    if not checkout:
        return []
    return [*((folder / ".claude", checkout[0]) for folder in checkout), (config_dir(), Path("/"))]


def _copy_skill(source: Path, target: Path) -> None:
    settings, body = _split(guidance.text_of(source / "SKILL.md"))
    kept = [f"{key}: {json.dumps(settings[key], ensure_ascii=False)}" for key in _SKILL_KEYS if key in settings]
    target.mkdir(parents=True)
    (target / "SKILL.md").write_text("\n".join(["---", *kept, "---", body]), "utf-8", errors="replace")
    for entry in source.iterdir():
        if entry.name.casefold() != "skill.md" and not entry.name.startswith("."):
            (target / entry.name).symlink_to(entry)


def _split(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter and the body. A value that is not YAML, such as prose with a colon, is taken as text."""
    import yaml

    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    settings: dict[str, Any] = {}
    for key, written in _ENTRY.findall(found[1]):
        settings[key] = written.strip()
        with contextlib.suppress(yaml.YAMLError, RecursionError, TypeError, ValueError):
            value = yaml.load(f"value:{written}", yaml.BaseLoader)["value"]
            if isinstance(value, str) or (isinstance(value, list) and all(isinstance(each, str) for each in value)):
                settings[key] = value
    return settings, text[found.end() :]


def _as_list(tools: str | list[str]) -> list[str]:
    if isinstance(tools, list):
        return tools
    return re.findall(r"[^\s,(]+(?:\([^)]*\))?", tools)
