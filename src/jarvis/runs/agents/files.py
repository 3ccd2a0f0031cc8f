"""Finding and reading agent files."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, cast, get_args

from msgspec import Struct

from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.jsonfile import mended
from jarvis.runs.documents import LineError, files_in, fill, read_document, read_each, split_front_matter
from jarvis.runs.folders import folders_of
from jarvis.runs.options import Fields, Options, mapping, text, texts
from jarvis.runs.project import Broken

Frequency = Literal["hourly", "daily", "manual"]

ORDER_FILE = ".order"
_SHORTHANDS = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}
_LISTED_PARAMETER = re.compile(r"^[ \t]*[-*+][ \t]+[`*]*([\w-]+)[`*]*[ \t]*(?::[`*]*[ \t]*(.*))?$", re.MULTILINE)


class Agent(Struct, frozen=True):
    name: str
    description: str
    file: str
    prompt: str
    tags: tuple[str, ...]
    parameters: dict[str, str]
    """Values for the prompt, which a run may replace."""
    asks: dict[str, str]
    """Parameters that the file describes but gives no value."""
    options: Options
    schedule: str | None
    on_change: Frequency | None
    watch: tuple[str, ...]
    warnings: tuple[str, ...]

    def prompt_with(self, given: dict[str, str]) -> str:
        """Return the prompt with its placeholders filled in, followed by the parameters' values."""
        values = self.parameters | given
        file = Path(self.file)
        built_in = {"agentDir": str(file.parent), "name": self.name, "title": self.name, "filename": file.name}
        return fill(self.prompt, built_in | values) + listed("Values of the parameters", values)


def listed(title: str, values: dict[str, str]) -> str:
    """Return a paragraph that lists the values under a title, to append to a prompt. It is empty if they are."""
    if not values:
        return ""
    return f"\n\n{title}:" + "".join(f"\n- {name}: {value}" for name, value in values.items())


def agent_files(project: Path) -> list[Path]:
    folder = project / folders_of(project).agents
    paths = files_in(folder, ".json", ".md")
    own = (path for path in paths if path.parent == folder or path.parent.name == "agents")
    places = _chosen_places(folder)
    agents = [path for path in own if path.name.lower() != "readme.md"]
    return sorted(agents, key=lambda path: places.get(path, len(places)))


def _chosen_places(folder: Path) -> dict[Path, int]:
    """Return the place that the user gave each agent. Without one, they go by the names of their files."""
    try:
        names = read_document(folder / ORDER_FILE).splitlines()
    except (InvalidError, OSError):
        return {}
    return {folder / name: place for place, name in enumerate(names)}


def read_agents(project: Path) -> tuple[list[Agent], list[Broken]]:
    broken: list[Broken] = []
    return list(read_each(agent_files(project), _read_agent, broken)), broken


def find_agent(project: Path, name: str) -> Agent:
    """Return the agent with this name, or whose file has it, in any letter case."""
    agents, broken = read_agents(project)
    wanted = name.strip().casefold()

    def is_its_file(file: str) -> bool:
        return wanted in (Path(file).stem.casefold(), Path(file).name.casefold(), file.casefold())

    found = [a for a in agents if a.name.casefold() == wanted] or [a for a in agents if is_its_file(a.file)]
    if len(found) > 1:
        raise InvalidError(f"{name!r} fits {' and '.join(Path(a.file).name for a in found)}. Name one by its file.")
    if not found:
        faults = [each.message for each in broken if is_its_file(each.file)] or [each.message for each in broken]
        known = "`jarvis init` makes one."
        if agents:
            known = f"There are: {', '.join(agent.name for agent in agents)}."
        raise NotFoundError(" ".join([f"{project} has no usable agent called {name!r}.", known, *faults[:3]]))
    return found[0]


def _read_agent(path: Path) -> Agent:
    return parse_agent(path, read_document(path))


def split_agent(path: Path, source: str) -> tuple[dict[str, Any], str]:
    """Return the keys of an agent's file, and the text that is left."""
    if path.suffix.lower() == ".json":
        return _parse_json(source), ""
    return split_front_matter(source)


def parse_agent(path: Path, source: str) -> Agent:
    values, body = split_agent(path, source)
    fields = Fields(values, source)
    parameters = fields.nested(fields.take(mapping, "parameters") or {})
    system_prompt = parameters.take(text, "appendsystemprompt", "systemprompt")
    prompts = [fields.take(text, "prompt"), body.strip()]
    if not any(prompts):
        raise LineError(1, "it has no prompt.")
    options = parameters.limits().over(fields.options())
    defaults, ignored = parameters.parameters()
    return Agent(
        name=fields.take(text, "name") or path.stem,
        description=fields.take(text, "description") or " ".join(_section(body, "description").split()),
        file=str(path),
        prompt="\n\n".join(part for part in (system_prompt, *prompts) if part),
        tags=fields.take(texts, "tags") or (),
        parameters=defaults,
        asks=dict(_LISTED_PARAMETER.findall(_section(body, "parameters"))),
        options=options,
        schedule=fields.take(read_schedule, "schedule", "cron"),
        on_change=fields.take(_frequency, "onchange"),
        watch=fields.take(texts, "watch") or (),
        warnings=(*ignored, *fields.unknown()),
    )


def _parse_json(source: str) -> dict[str, Any]:
    try:
        return mapping(mended(json.loads(source)))
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, f"{error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise LineError(1, "expected one JSON object.") from error


def _section(body: str, title: str) -> str:
    found = re.search(rf"(?ims)^#+[ \t]*{title}[ \t:]*$(.*?)(?=^#|\Z)", body)
    return found[1] if found else ""


def _frequency(value: Any) -> Frequency:
    frequency = text(value).lower()
    if frequency not in get_args(Frequency):
        raise ValueError("must be hourly, daily or manual")
    return cast(Frequency, frequency)


def read_schedule(value: Any) -> str:
    """Return a schedule as a cron expression."""
    from cronsim import CronSim, CronSimError

    expression = _SHORTHANDS.get(text(value).lower().lstrip("@"), text(value).partition(" #")[0].strip())
    try:
        next(CronSim(expression, datetime.now()))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"must be a cron expression, such as `0 7 * * 1-5`: {error}") from error
    return expression
