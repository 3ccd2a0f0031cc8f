"""Changing an agent's file, in Markdown or in JSON."""

from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import FieldError, InvalidError
from jarvis.core.jsontext import JsonText
from jarvis.runs.agents.files import Frequency, parse_agent, read_schedule, split_agent
from jarvis.runs.editing import Document, Value
from jarvis.runs.options import Fields, bare, text, texts, typed_tools

_OTHER_NAMES = {"tools": ("allowedtools",), "schedule": ("cron",)}


class AgentForm(Struct, frozen=True, forbid_unknown_fields=True):
    """What can be edited of an agent."""

    name: str
    prompt: str
    description: str = ""
    tools: str = ""
    check: str = ""
    lane: str = ""
    schedule: str = ""
    on_change: Frequency | None = None
    watch: str = ""

    def tidied(self) -> "AgentForm":
        """Return the form as it would be read back from a file."""
        for name in ("name", "prompt"):
            if not getattr(self, name).strip():
                raise FieldError(f"An agent needs a {name}.", name, "required")
        schedule = self.schedule.strip()
        if schedule:
            try:
                read_schedule(schedule)
            except ValueError as error:
                raise FieldError(f"The schedule {error}.", "schedule", "schedule") from error
        return replace(
            self,
            name=self.name.strip(),
            prompt=self.prompt.strip(),
            description=self.description.strip(),
            tools=", ".join(typed_tools(self.tools)),
            check=self.check.strip(),
            schedule=schedule,
            watch=", ".join(texts(self.watch)),
        )


def form_of(document: Document) -> AgentForm:
    source = _source(document)
    agent = parse_agent(document.path, source)
    values, body = split_agent(document.path, source)
    fields = Fields(values, source)
    return AgentForm(
        name=agent.name,
        prompt=_body(document).strip() if body.strip() else fields.take(text, "prompt"),
        description=fields.take(text, "description") or "",
        tools=", ".join(agent.options.tools),
        check=agent.options.check or "",
        lane=agent.options.lane or "",
        schedule=fields.take(text, "schedule", "cron") or "",
        on_change=agent.on_change,
        watch=", ".join(agent.watch),
    )


def new_document(path: Path, form: AgentForm) -> Document:
    """Return the document of an agent that has only its name, and a prompt that is to be replaced."""
    document = Document(path, None)
    document.put_setting(("name",), form.name)
    end = len(document.lines)
    document.replace(end, end, ["", "?"])
    return document


def change(document: Document, changes: dict[str, Any]) -> None:
    """Change some fields of an agent. It is an error if its file would then say something else."""
    for name, typed in changes.items():
        wanted = replace(form_of(document), **{name: typed})
        value: Value = typed or ""
        if name == "tools":
            value = typed_tools(typed)
        elif name == "watch":
            value = texts(typed)
        try:
            _put(document, name, value)
            is_faithful = form_of(document) == wanted
        except InvalidError:
            is_faithful = False
        if not is_faithful:
            raise FieldError("That would be read as part of the file's own markup. Reword it.", name, "markup")


def _source(document: Document) -> str:
    return document.text.removeprefix("\ufeff").replace("\r\n", "\n")


def _body_start(document: Document) -> int:
    span = document.front_matter()
    return span[1] if span else 0


def _body(document: Document) -> str:
    """Return the text under the front matter. A title above it stays where it is."""
    return "\n".join(document.plain(_body_start(document), len(document.lines)))


def _put(document: Document, name: str, value: Value) -> None:
    names = (name, *_OTHER_NAMES.get(name, ()))
    if document.path.suffix.lower() == ".json":
        _put_in_json(document, names, value)
    elif name == "prompt" and split_agent(document.path, _source(document))[1].strip():
        start = _body_start(document)
        while start < len(document.lines) and not document.lines[start].strip():
            start += 1
        document.replace(start, len(document.lines), str(value).split("\n"))
    else:
        document.put_setting(names, value)


def _put_in_json(document: Document, names: tuple[str, ...], value: Value) -> None:
    edited = JsonText(_source(document))
    keys = [key for key in edited.expect(dict) if bare(key) in map(bare, names)] or [names[0]]
    for key in keys[:-1]:
        edited.remove(key)
    if not value:
        edited.remove(keys[-1])
    elif isinstance(value, str):
        edited.put(keys[-1], value=value)
    elif isinstance(edited.get(keys[-1]), str):
        edited.put(keys[-1], value=", ".join(value))
    else:
        edited.put(keys[-1], value=list(value))
    document.replace(0, len(document.lines), edited.text.removesuffix("\n").split("\n"))
