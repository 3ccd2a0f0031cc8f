import { Eye, EyeOff, FastForward, Inbox, ListPlus, ListTodo, Play, Plus, Square, SquareCheck } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Project, Todo, TodoList, TodoQueue } from "../api/generated";
import { inbox, isRequest } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { tickets } from "../fleet/state";
import { w as fleetWords } from "../fleet/words";
import { t } from "../i18n";
import { Markdown } from "../text/Markdown";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { Actions, Body, Detail, Facts, Part, Warning } from "../ui/Detail";
import { Empty } from "../ui/Empty";
import { go, href } from "../ui/route";
import { shownEntry, Split } from "../ui/Split";
import { useFilter } from "../ui/useFilter";
import { controlsOf, laneField, RunIcon, RunLinks } from "./facts";
import { Chooser, FirstFile, FromFiles, InProject, Obstacles, useAwaitedEntry, whyNot } from "./project";
import { RunLog } from "./RunLog";
import { isActive, runs, useRunsOf } from "./state";
import { w } from "./words";
import { addList, addSubtask, addTask, taskCommands } from "./writing";

const TONES = { high: "red", medium: "amber", low: "muted" };
const [INDENT_PIXELS, DEEPEST_INDENT, LISTED_SUBTASKS] = [18, 6, 50];
type Listed = Todo & { depth: number; project: string; queued: boolean };

export function TodosPage() {
  return (
    <InProject>{(project, revision) => <Reading key={project.path} project={project} revision={revision} />}</InProject>
  );
}

function Reading({ project, revision }: { project: Project; revision: number }) {
  const outcome = useAction("todos.list", { project: project.path }, revision);
  const queue = useAction("todos.queue", { project: project.path }, useEventCount("todos.queue")).result;
  return (
    <FromFiles title={t().todos} project={project} outcome={outcome}>
      {(list) => <Todos project={project} list={list} queue={queue} />}
    </FromFiles>
  );
}

function Todos({ project, list, queue }: { project: Project; list: TodoList; queue?: TodoQueue }) {
  const [withDone, setWithDone] = useState(true);
  const all = useMemo(() => {
    const queued = new Set(queue?.waiting);
    const flatten = (todos: Todo[], depth: number): Listed[] =>
      todos.flatMap((todo) => {
        const inner = flatten(todo.children, depth + 1);
        const shown = withDone || !todo.done || inner.length;
        return shown ? [{ ...todo, depth, project: project.path, queued: queued.has(todo.id) }, ...inner] : [];
      });
    return flatten(list.todos, 0);
  }, [list, queue, withDone]);
  const { found, field, query, nothing } = useFilter(
    w().filterTodos,
    all,
    (todo) => `${todo.text} ${todo.priority ? w().priorities[todo.priority] : ""}`,
  );
  useAwaitedEntry(found);
  const nameOf = (file: string) => file.replace(`${project.path}/${project.folders?.todos}/`, "");
  function add() {
    const shown = all.find(({ id }) => id === shownEntry());
    addTask(project, list.files.map(nameOf), shown && nameOf(shown.file));
  }
  useCommands([{ title: w().newFiles.todo, keys: ["shift+c"], icon: ListPlus, run: () => addList(project) }]);
  const open = list.todos.filter((todo) => !todo.done).length;
  const runAll = () =>
    ask({
      title: w().runAll,
      submitTitle: t().run,
      intro: <p>{w().runAllHelp(open)}</p>,
      fields: { lane: laneField() },
      work: ({ lane }) => call("todos.run_all", { project: project.path, lane: lane || null }),
    });
  return (
    <Split
      page="todos"
      title={t().todos}
      tools={
        <>
          <Chooser project={project} />
          <Actions
            offered={[
              {
                title: w().newTask,
                keys: ["c"],
                icon: Plus,
                look: "quiet square",
                run: add,
              },
            ]}
          />
        </>
      }
      head={
        <>
          {field}
          <div class="buttons list-tools">
            <Button
              title={withDone ? w().hideDone : w().showDone}
              keys={["h"]}
              icon={withDone ? EyeOff : Eye}
              look="quiet"
              run={() => setWithDone(!withDone)}
            >
              {withDone ? w().hideDone : w().showDone}
            </Button>
            {open > 0 && !queue?.running && (
              <Button
                title={w().runAll}
                keys={["shift+a"]}
                icon={FastForward}
                look="quiet"
                unavailable={whyNot(project)}
                run={runAll}
              >
                {w().runAll}
              </Button>
            )}
          </div>
          <Obstacles project={project} broken={list.broken} />
          {queue && <Queue queue={queue} />}
        </>
      }
      subject={query}
      entries={found}
      rowHeight={38}
      group={(todo) => nameOf(todo.file)}
      Summary={TodoRow}
      detail={(todo) => <TodoPane key={todo.id} project={project} todo={todo} />}
      empty={
        nothing || (
          <Empty
            icon={ListTodo}
            title={list.todos.length ? w().allDone : w().noTodos}
            text={w().noTodosHelp(project.folders?.todos ?? "")}
          >
            <FirstFile project={project} title={w().writeTask} run={add} />
          </Empty>
        )
      }
    />
  );
}

function Queue({ queue }: { queue: TodoQueue }) {
  const run = runs.use().result?.get(queue.running ?? "");
  if (!run && !queue.failures.length) return null;
  return (
    <div class="stack obstacles small" tabIndex={0}>
      {run && (
        <a class="callout blue entry" href={href("todos", run.subject)}>
          <RunIcon run={run} /> <span class="clip grow">{reveal(run.name)}</span> {w().waiting(queue.waiting.length)}
        </a>
      )}
      {queue.failures.length > 0 && <Warning text={[w().queueFailures, ...queue.failures].join("\n")} />}
    </div>
  );
}

const useTodoRuns = (todo: Listed) => useRunsOf((run) => run.subject === todo.id && run.project === todo.project);

const Box = ({ done }: { done: boolean }) => (
  <span role="img" aria-label={done ? w().done : w().open}>
    {done ? <SquareCheck class="green" /> : <Square class="muted" />}
  </span>
);

function TodoRow({ entry: todo }: { entry: Listed }) {
  const [last] = useTodoRuns(todo);
  return (
    <span class="line whole-row" style={{ paddingLeft: `${Math.min(todo.depth, DEEPEST_INDENT) * INDENT_PIXELS}px` }}>
      {last && isActive(last) ? <RunIcon run={last} /> : <Box done={todo.done} />}
      <span class={`clip grow ${todo.done ? "muted" : ""}`}>{reveal(todo.text)}</span>
      {todo.queued && <span class="tag">{w().queued}</span>}
      {todo.priority && !todo.done && (
        <span class={`small ${TONES[todo.priority]}`}>{w().priorities[todo.priority]}</span>
      )}
    </span>
  );
}

function TodoPane({ project, todo }: { project: Project; todo: Listed }) {
  const history = useTodoRuns(todo);
  const active = history.find(isActive);
  const { result: details, error } = useAction("todos.get", { project: project.path, id: todo.id }, todo);
  const ticket = [...(tickets.use().result?.values() ?? [])]
    .filter(({ source, repository }) => source === `todo:${todo.id}` && `${project.path}/`.startsWith(`${repository}/`))
    .sort((a, b) => b.created_at - a.created_at)[0];
  const request = inbox.value.find(
    (item) => isRequest(item) && ((active && item.run === active.id) || (ticket && item.ticket === ticket.id)),
  );
  const check = details?.check ? <code>{reveal(details.check)}</code> : <span class="amber">{w().noTaskCheck}</span>;
  const facts = (
    <Facts
      of={[
        [w().check, details && check],
        [w().kinds.agent, details?.form.agent],
        [w().tools, details?.form.tools],
        [
          w().ticket,
          ticket && (
            <a href={href("fleet", ticket.id)}>{reveal(`${ticket.id} · ${fleetWords().states[ticket.state]}`)}</a>
          ),
        ],
      ]}
    />
  );
  const start = () =>
    ask({
      title: w().runTodo,
      about: todo.id,
      submitTitle: t().run,
      intro: <p>{reveal(todo.text)}</p>,
      fields: { lane: laneField() },
      work: ({ lane }) => call("todos.run", { project: project.path, id: todo.id, lane: lane || null }),
    });
  return (
    <Detail
      page="todos"
      title={todo.text}
      facts={[
        todo.done ? w().done : w().open,
        todo.priority && w().priorities[todo.priority],
        `${todo.file.replace(`${project.path}/`, "")}:${todo.line}`,
      ]}
      actions={[
        !todo.done &&
          !active && {
            title: w().runAsk,
            keys: ["r"],
            icon: Play,
            look: "primary",
            unavailable: whyNot(project),
            run: start,
          },
        ...controlsOf(active),
        !active && { title: w().newSubtask, keys: ["s"], icon: Plus, run: () => addSubtask(project, todo) },
        ...(active ? [] : taskCommands(project, todo, details)),
      ]}
    >
      {active && <div class="stack reading task-facts">{facts}</div>}
      {request && (
        <p class="callout amber awaited">
          <Inbox /> <span class="grow lines">{reveal(`${w().waitsOn}: ${request.summary}`)}</span>
          <Button title={w().toRequest} keys={["a"]} run={() => go("inbox", request.id)} />
        </p>
      )}
      {active ? (
        <RunLog id={active.id} />
      ) : (
        <Body>
          <p class="prose verbatim">{reveal(todo.text)}</p>
          {error && <Warning tone="red" text={error} />}
          {facts}
          {details?.form.notes && (
            <Part title={w().notes}>
              <Markdown text={details.form.notes} />
            </Part>
          )}
          {todo.children.length > 0 && (
            <Part title={w().subtasks}>
              <div>
                {todo.children.slice(0, LISTED_SUBTASKS).map(({ id, done, text }) => (
                  <a class="line entry" href={href("todos", id)}>
                    <Box done={done} /> <span class="clip">{reveal(text)}</span>
                  </a>
                ))}
              </div>
            </Part>
          )}
          <RunLinks runs={history} />
          {!todo.done && details?.check && <p class="small muted">{w().tickHelp}</p>}
        </Body>
      )}
    </Detail>
  );
}
