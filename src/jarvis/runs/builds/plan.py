"""A build as a tree of steps."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.errors import InvalidError
from jarvis.harness.runner import Job, record
from jarvis.runs.agents.files import listed
from jarvis.runs.builds.primitives import Primitive, PrimitiveList, StepRecipe
from jarvis.runs.documents import fill
from jarvis.runs.model import Proof

StepStatus = Literal["pending", "running", "done", "failed"]

DEPTH = 4
PARTS = 8
STEPS = 100
_FILE_TOOLS = ("Read", "Write", "Edit")


class Work(Struct, frozen=True):
    """The instructions for one step's run."""

    job: Job
    proof: Proof
    lane: str | None
    timeout_seconds: float | None
    splits_into: str | None


class Step(Struct):
    """A step. Its own run comes first, if it has one, and then its `steps`: in order, or all at once if `together`."""

    title: str
    steps: list["Step"]
    together: bool = False
    status: StepStatus = "pending"
    run: str | None = None
    note: str = ""
    work: int | None = None
    """Where the daemon keeps its instructions."""

    def fail(self, note: str) -> None:
        self.status = "failed"
        self.note = note

    def walk(self) -> Iterator["Step"]:
        yield self
        for step in self.steps:
            yield from step.walk()


class Planner:
    """Turns building blocks into steps. It appends the instructions of each step that it plans to `works`."""

    def __init__(self, primitives: PrimitiveList, project: str | None, works: list[Work]) -> None:
        self._primitives = primitives
        self._project = project
        self._works = works

    def plan(self, name: str, given: dict[str, str], folder: Path, title: str = "", depth: int = 1) -> Step:
        primitive = self._primitives.find(name)
        if depth > DEPTH:
            raise InvalidError(f"Builds are nested more than {DEPTH} deep at {name}.")
        if primitive.reads_project and not self._project:
            raise InvalidError(f"{name} reads a project. Start it in one.")
        answers = _answers(primitive, given)
        steps = [self._step(primitive, recipe, answers, folder, depth) for recipe in primitive.steps]
        if len(steps) == 1:
            steps[0].title = title or primitive.name
            return steps[0]
        return Step(title or primitive.name, steps)

    def split(self, work: Work, structured: Any, depth: int) -> list[Step]:
        """Plan one inner build for each part that a run's answer names."""
        assert work.splits_into
        parts = {f"{number}-{slug(part['name'])}": part for number, part in enumerate(structured["parts"], 1)}
        return [
            self.plan(work.splits_into, part["answers"], Path(work.job.cwd, name), part["name"], depth + 1)
            for name, part in parts.items()
        ]

    def _step(
        self, primitive: Primitive, recipe: StepRecipe, answers: dict[str, str], folder: Path, depth: int
    ) -> Step:
        if recipe.build:
            given = {name: fill(value, answers) for name, value in recipe.answers.items()}
            return self.plan(recipe.build, given, folder / slug(recipe.name), recipe.name, depth + 1)
        if len(self._works) >= STEPS:
            raise InvalidError(f"The build has more than {STEPS} steps.")
        readable: tuple[str, ...] = ()
        if primitive.reads_project and self._project:
            readable = (self._project,)
        values = {"project": self._project or "", "folder": str(folder)} | answers
        parts = [fill(primitive.instructions, values) + listed("The user's answers", answers)]
        if recipe.prompt:
            parts.append(f"Do only this step now: {fill(recipe.prompt, values)}")
        if recipe.artifact:
            parts.append(f"Write {recipe.artifact} in the current folder. Nobody can answer questions.")
        options = recipe.options
        job = options.job("\n\n".join(parts), folder, attended=False, readable=readable)
        job = replace(job, tools=job.tools or _FILE_TOOLS)
        if recipe.splits_into:
            job = replace(job, schema=_parts_schema(self._primitives.find(recipe.splits_into)))
        proof = Proof(options.check, recipe.artifact, recipe.contains)
        self._works.append(Work(job, proof, options.lane, options.timeout_seconds, recipe.splits_into))
        return Step(recipe.name, [], together=True, work=len(self._works) - 1)


def slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower()).strip("-")[:40] or "part"


def _answers(primitive: Primitive, given: dict[str, str]) -> dict[str, str]:
    names = [question.name for question in primitive.questions]
    unknown = given.keys() - names
    if unknown:
        raise InvalidError(
            f"{primitive.name} does not ask for {min(unknown)}. It asks for: {', '.join(names) or 'nothing'}."
        )
    for question in primitive.questions:
        if question.default is None and not given.get(question.name, "").strip():
            raise InvalidError(f"{primitive.name} needs an answer to {question.name}: {question.ask}")
    return {each.name: given.get(each.name, "").strip() or each.default or "" for each in primitive.questions}


def _parts_schema(primitive: Primitive) -> dict[str, Any]:
    answers = record({each.name: {"type": "string", "description": each.ask} for each in primitive.questions})
    part = record({"name": {"type": "string"}, "answers": answers})
    return record({"parts": {"type": "array", "items": part, "minItems": 1, "maxItems": PARTS}})
