"""Actions that list and run TODOs, and the ticking of their boxes."""

import asyncio
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.actions import action
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.records import Records
from jarvis.runs.documents import printable
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.runs.project import Broken, InProject, check_trusted, find_project
from jarvis.runs.todos.briefing import admits_failure, order_for
from jarvis.runs.todos.lists import Lists
from jarvis.runs.todos.parsing import Todo

_STOPS_THE_QUEUE = ("limit", "cancelled", "refused", "lost")


class TodoList(Struct, frozen=True):
    todos: list[Todo]
    broken: list[Broken]
    queued: tuple[str, ...]
    files: list[str]
    """Every list that could be read, also those with no task."""


class RunAll(InProject, frozen=True):
    lane: str | None = None


class RunTodo(RunAll, frozen=True, kw_only=True):
    id: str


class TodoQueue(Event, frozen=True, tag="todos.queue"):
    """Where running all of a project's tasks has got to. It is over when `running` is null."""

    project: str
    lane: str | None
    waiting: tuple[str, ...]
    running: str | None = None
    """The run's id."""
    failures: tuple[str, ...] = ()


class Todos(Feature):
    def __init__(self, context: Context, launcher: Launcher) -> None:
        super().__init__(context)
        self._launcher = launcher
        self._queues = Records(context.journal, "todo queue", TodoQueue)
        self._was_unique = Records(context.journal, "todo alone", bool)  # by run: no other task had the same words
        launcher.finishers.insert(0, self._tick)
        launcher.finished.connect(self._go_on)

    @action("todos.list", "read")
    async def todos(self, params: InProject) -> TodoList:
        """A project's tasks, and the files that could not be read. A run's `subject` is its task's id."""
        project = find_project(params.project, self.context.home)
        lists = await asyncio.to_thread(Lists, project)
        files = [printable(str(each.path)) for each in lists.files]
        return TodoList(lists.roots(), lists.broken, self._queue(project).waiting, files)

    @action("todos.queue", "read")
    async def queue(self, params: InProject) -> TodoQueue:
        """Where running all of a project's tasks has got to, or how it last ended."""
        return self._queue(find_project(params.project, self.context.home))

    @action("todos.run", "control")
    async def run_todo(self, params: RunTodo) -> Run:
        """Start a task. Its box is ticked if the run succeeds and its check passes."""
        project = find_project(params.project, self.context.home)
        return self._start(project, await asyncio.to_thread(Lists, project), params.id, params.lane)

    @action("todos.run_all", "control")
    async def run_all(self, params: RunAll) -> TodoQueue:
        """Run every open task, one after another, by priority. Cancelling a run, or a usage limit, ends it."""
        project = find_project(params.project, self.context.home)
        check_trusted(self.context.home, project)
        lists = await asyncio.to_thread(Lists, project)
        if self._queue(project).running:
            raise InvalidError("This project's tasks are already being run.")
        waiting = tuple(todo.id for todo in lists.open_by_priority())
        queue = self._advance(TodoQueue(str(project), params.lane, waiting), lists)
        self.context.journal.commit()
        return queue

    async def run(self) -> None:
        for queue in list(self._queues.values()):  # the daemon stopped between two of its runs
            if queue.running and queue.running not in {run.id for run in self._launcher.active()}:
                self._advance(queue)
        self.context.journal.commit()

    def _queue(self, project: Path) -> TodoQueue:
        return self._queues.get(str(project)) or TodoQueue(str(project), None, ())

    def _start(self, project: Path, lists: Lists, prefix: str, lane: str | None) -> Run:
        check_trusted(self.context.home, project)
        entry, source = lists.find(prefix)
        todo = entry.todo
        if todo.done:
            raise NotFoundError("That task is already done. Clear its box to run it again.")
        if any(run.subject == todo.id and run.project == str(project) for run in self._launcher.active()):
            raise InvalidError("That task is already running. See `jarvis runs`.")
        run = self._launcher.start(order_for(project, entry, source, lane))
        self._was_unique.put(run.id, len(lists.worded(todo.text)) == 1)
        self.context.journal.commit()
        return run

    def _tick(self, run: Run) -> Run | None:
        """Tick the box of a task whose run succeeded. Return the run if it must be amended."""
        if run.kind != "todo":
            return None
        was_alone = bool(self._was_unique.delete(run.id))
        if run.outcome == "success" and admits_failure(run.result):
            return replace(run, outcome="failed")
        try:
            if run.outcome == "success":
                Lists(Path(run.project)).tick(run.subject, run.name, was_alone)
        except JarvisError as error:
            return replace(run, result=f"{error}\n\n{run.result}".strip())
        return None

    def _go_on(self, run: Run) -> None:
        queue = self._queues.get(run.project)
        if not queue or queue.running != run.id:
            return
        if run.outcome != "success":
            queue = replace(queue, failures=(*queue.failures, f"{run.name}: {run.outcome}"))
        if run.outcome in _STOPS_THE_QUEUE:
            queue = replace(queue, waiting=())
        self._advance(queue)

    def _advance(self, queue: TodoQueue, lists: Lists | None = None) -> TodoQueue:
        """Start the next task that can be started, and save the queue."""
        waiting = list(queue.waiting)
        failures = list(queue.failures)
        running = None
        while waiting and not running:
            try:
                task = waiting.pop(0)
                lists = lists or Lists(Path(queue.project))
                running = self._start(Path(queue.project), lists, task, queue.lane).id
            except NotFoundError:
                continue  # it was ticked or removed meanwhile
            except JarvisError as error:
                failures.append(str(error))
        queue = replace(queue, waiting=tuple(waiting), running=running, failures=tuple(failures[:100]))
        self._queues.put(queue.project, queue)
        self.context.journal.emit(queue)
        return queue
