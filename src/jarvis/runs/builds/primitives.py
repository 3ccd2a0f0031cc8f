"""Reading primitives, which users know as building blocks: one Markdown file for each kind of build."""

from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import NotFoundError
from jarvis.core.home import Home
from jarvis.runs.documents import LineError, files_in, read_document, read_each, split_front_matter
from jarvis.runs.options import Fields, Options, mapping, text, texts
from jarvis.runs.project import Broken, is_trusted

SHIPPED = Path(__file__).with_name("shipped")


class Ask(Struct, frozen=True):
    """A question to put before a build. Without a default it needs an answer."""

    name: str
    ask: str
    default: str | None = None


class StepRecipe(Struct, frozen=True):
    """One step: a run, or with `build` another building block. With `splits_into`, the run names builds of that one."""

    name: str
    prompt: str
    options: Options
    artifact: str | None
    contains: tuple[str, ...]
    build: str | None = None
    answers: dict[str, str] = {}
    splits_into: str | None = None


class Primitive(Struct, frozen=True):
    name: str
    description: str
    file: str
    questions: tuple[Ask, ...]
    instructions: str
    artifact: str | None
    reads_project: bool
    steps: tuple[StepRecipe, ...]
    warnings: tuple[str, ...]


class PrimitiveList(Struct, frozen=True):
    primitives: list[Primitive]
    broken: list[Broken]

    def find(self, name: str) -> Primitive:
        for primitive in self.primitives:
            if primitive.name.casefold() == name.casefold():
                return primitive
        known = ", ".join(each.name for each in self.primitives)
        faults = (each.message for each in self.broken[:3])
        raise NotFoundError(" ".join([f"There is no building block called {name!r}. There are: {known}.", *faults]))


def read_primitives(home: Home, project: Path | None) -> PrimitiveList:
    """Read every primitive. A trusted project's own override the user's, and those override the shipped ones."""
    folders = [SHIPPED, home.root / "primitives"]
    if project and is_trusted(home, project):
        folders.append(project / ".jarvis" / "primitives")
    paths = [path for folder in folders for path in files_in(folder, ".md") if not path.name.startswith("_")]
    broken: list[Broken] = []
    by_name = {each.name.casefold(): each for each in read_each(paths, read_primitive, broken)}
    return PrimitiveList(list(by_name.values()), broken)


def read_primitive(path: Path) -> Primitive:
    source = read_document(path)
    values, body = split_front_matter(source)
    if not body.strip():
        raise LineError(1, "it has no instructions.")
    fields = Fields(values, source)
    name = fields.take(text, "name") or path.stem
    description = fields.take(text, "description") or ""
    questions = [fields.nested(each) for each in fields.take(_mappings, "questions") or ()]
    stages = [fields.nested(each) for each in fields.take(_mappings, "steps") or ()]
    whole = _recipe(fields, name)
    reads_project = (fields.take(text, "readsproject") or "").lower() in ("true", "yes", "on")
    steps = [_recipe(each, f"Step {number}") for number, each in enumerate(stages, 1)]
    steps = [_within(step, whole, step is steps[-1]) for step in steps] or [whole]
    asked = tuple(_ask(each, number) for number, each in enumerate(questions, 1))
    warnings = tuple(warning for each in (fields, *questions, *stages) for warning in each.unknown())
    return Primitive(
        name, description, str(path), asked, body.strip(), whole.artifact, reads_project, tuple(steps), warnings
    )


def _recipe(fields: Fields, name: str) -> StepRecipe:
    return StepRecipe(
        name=fields.take(text, "name") or name,
        prompt=fields.take(text, "prompt") or "",
        options=fields.options(),
        artifact=fields.take(_inner_path, "artifact"),
        contains=fields.take(_phrases, "contains") or (),
        build=fields.take(text, "build"),
        answers=fields.take(lambda value: {key: text(each) for key, each in mapping(value).items()}, "answers") or {},
        splits_into=fields.take(text, "splitsinto"),
    )


def _within(step: StepRecipe, whole: StepRecipe, is_last: bool) -> StepRecipe:
    """Return a step with the settings that it inherits from its primitive. The last also takes on its proof."""
    if not is_last or step.build or step.splits_into:
        return replace(step, options=step.options.over(replace(whole.options, check=None)))
    options = step.options.over(whole.options)
    return replace(
        step, options=options, artifact=step.artifact or whole.artifact, contains=step.contains or whole.contains
    )


def _ask(fields: Fields, number: int) -> Ask:
    name = fields.take(text, "name", "id") or f"answer{number}"
    optional = any(key.lower() == "default" for key in fields.rest)
    default = fields.take(text, "default")
    if optional and not default:
        default = ""
    return Ask(name, fields.take(text, "ask", "question") or name, default)


def _phrases(value: Any) -> tuple[str, ...]:
    """Read one phrase or a list of them. A single one is not split at its commas."""
    if isinstance(value, list):
        return texts(value)
    return texts([value])


def _mappings(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        raise ValueError("must be a list")
    return [mapping(each) for each in value]


def _inner_path(value: Any) -> str:
    path = Path(text(value))
    if path.is_absolute() or ".." in path.parts:
        raise ValueError("must be a path inside the build's folder")
    return str(path)
