// The forms that write tasks and agents. The daemon changes only the fields that the user did.
import { ArrowDown, ArrowUp, Pencil, Trash2 } from "lucide-preact";
import { call, Refusal } from "../api/client";
import type { AgentForm, Project, TaskForm, Todo, TodoDetails } from "../api/generated";
import { useAction } from "../api/useAction";
import { reveal } from "../text/reveal";
import { ask, type Field, type Question } from "../ui/ask";
import { confirm } from "../ui/confirm";
import type { Offered } from "../ui/Detail";
import { checkField, laneField } from "./facts";
import { reread, showWhenListed } from "./project";
import { baseName } from "./state";
import { w } from "./words";

const TOOL_SETS = ["Read, Glob, Grep", "Read, Glob, Grep, Edit, Write", "Read, Glob, Grep, Edit, Write, Bash"];
const SCHEDULES = ["hourly", "daily", "weekly", "monthly", "0 7 * * 1-5"];

const optionsOf = (titles: () => [value: string, title: string][]) => () => (
  <>
    {titles().map(([value, title]) => (
      <option value={value}>{title}</option>
    ))}
  </>
);
const Priorities = optionsOf(() => [["", w().noPriority], ...Object.entries(w().priorities)]);
const ToolSets = optionsOf(() => TOOL_SETS.map((tools, at) => [tools, w().toolSets[at]!]));
const Schedules = optionsOf(() => SCHEDULES.map((schedule, at) => [schedule, w().schedules[at]!]));
const Frequencies = optionsOf(() => [
  ["", w().ignoreChanges],
  ...Object.entries(w().frequencies).filter(([value]) => value !== "file"),
]);

const toolsField = (label: string, value?: string): Field => ({
  label,
  value,
  hint: w().toolsHint,
  Suggestions: ToolSets,
});

function taskFields({ path }: Project, form?: TaskForm) {
  function Agents() {
    const names = useAction("agents.list", { project: path }).result?.agents.map(({ name }) => name) ?? [];
    const all = [...new Set([...names, form?.agent ?? ""])].filter(Boolean);
    return optionsOf(() => [["", w().noAgent], ...all.map((name): [string, string] => [name, name])])();
  }
  return {
    text: { label: w().task, value: form?.text, required: true },
    notes: { label: w().notes, kind: "lines", value: form?.notes, hint: w().notesHint },
    check: { ...checkField(), value: form?.check },
    priority: { label: w().priority, Options: Priorities, value: form?.priority ?? "", half: true },
    agent: { label: w().kinds.agent, Options: Agents, value: form?.agent, half: true },
  } satisfies Record<string, Field>;
}

function taskOf(given: Record<keyof ReturnType<typeof taskFields>, string> & { tools?: string }): TaskForm {
  const { text, notes, check, agent, tools } = given;
  return { text, notes, check, agent, tools, priority: (given.priority || null) as TaskForm["priority"] };
}

const showTask = ({ id }: Todo) => showWhenListed("todos", id);

/** `lists` are the names of the project's lists. Any other name makes a new one. */
export function addTask(project: Project, lists: string[], usual = lists[0] ?? "tasks"): void {
  const Lists = optionsOf(() => lists.map((name) => [name, ""]));
  ask({
    title: w().newTask,
    about: project.path,
    submitTitle: w().create,
    fields: {
      ...taskFields(project),
      list: { label: w().list, usual: () => usual, required: true, Suggestions: Lists },
    },
    work: (given) => call("todos.add", { project: project.path, list: given.list, task: taskOf(given) }).then(showTask),
  });
}

export function addList(project: Project): void {
  const task = taskFields(project);
  ask({
    title: w().newFiles.todo,
    about: project.path,
    submitTitle: w().create,
    fields: {
      list: { label: w().name, required: true },
      ...task,
      text: { ...task.text, label: w().firstTask },
      tools: toolsField(w().listTools),
    },
    work: (given) => call("todos.add", { project: project.path, list: given.list, task: taskOf(given) }).then(showTask),
  });
}

export function addSubtask(project: Project, parent: Todo): void {
  ask({
    title: w().newSubtask,
    about: `${project.path} ${parent.id}`,
    submitTitle: w().create,
    intro: <p class="soft">{reveal(parent.text)}</p>,
    fields: taskFields(project),
    work: (given) =>
      call("todos.add", { project: project.path, parent: parent.id, task: taskOf(given) }).then(showTask),
  });
}

/** If `read` no longer finds what is being edited, offers to keep the typed text as something new. */
async function offerAsNew(read: Promise<unknown>, agree: () => void): Promise<Question | undefined> {
  try {
    await read;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { title: w().gone, submitTitle: w().addAsNew, children: <p>{w().goneHelp}</p>, work: async () => agree() };
  }
}

async function editTask(project: Project, { id, file }: Todo): Promise<void> {
  let isNew = false;
  const which = { project: project.path, id };
  const { form } = await call("todos.get", which).finally(reread);
  ask({
    title: w().editTask,
    about: `${project.path} ${id}`,
    submitTitle: w().save,
    fields: {
      ...taskFields(project, form),
      tools: toolsField(w().listTools, form.tools),
      done: { label: w().done, kind: "tick", value: form.done ? "yes" : "" },
    },
    askFirst() {
      isNew = false;
      return offerAsNew(call("todos.get", which), () => (isNew = true));
    },
    async work(given) {
      const task = { ...taskOf(given), done: !!given.done };
      const list = file.replace(`${project.path}/${project.folders?.todos}/`, "");
      // The tools belong to the whole list, which may have been given others meanwhile.
      if (isNew) showTask(await call("todos.add", { project: project.path, list, task: { ...task, tools: "" } }));
      else showTask(await call("todos.edit", { ...which, was: form, task }));
    },
  });
}

/** The buttons that edit, move and delete a task. */
export function taskCommands(project: Project, todo: Todo, details?: TodoDetails): Offered[] {
  const which = { project: project.path, id: todo.id };
  const remove = () =>
    confirm(w().deleteTask, reveal(w().deleteTaskHelp(todo.text)), w().delete, () =>
      call("todos.delete", { ...which, version: details!.version }).finally(reread),
    );
  return writingCommands({
    edit: () => editTask(project, todo),
    move: (direction) => call("todos.move", { ...which, direction }).then(showTask),
    remove,
    isFirst: !details || details.is_first,
    isLast: !details || details.is_last,
    isRead: !!details,
  });
}

const agentFields = (form?: AgentForm) =>
  ({
    name: { label: w().name, value: form?.name, required: true, half: true },
    lane: { ...laneField(true), value: form?.lane },
    description: { label: w().description, value: form?.description },
    prompt: { label: w().prompt, kind: "lines", value: form?.prompt, hint: w().promptHint, required: true },
    tools: toolsField(w().tools, form ? form.tools : TOOL_SETS[0]),
    check: { ...checkField(), value: form?.check },
    schedule: { label: w().schedule, value: form?.schedule, hint: w().byHand, Suggestions: Schedules, half: true },
    on_change: { label: w().onChange, Options: Frequencies, value: form?.on_change ?? "", half: true },
    watch: { label: w().watch, value: form?.watch, hint: w().watchHint },
  }) satisfies Record<string, Field>;

const agentOf = (given: Record<keyof ReturnType<typeof agentFields>, string>): AgentForm => ({
  ...given,
  on_change: (given.on_change || null) as AgentForm["on_change"],
});

export function addAgent({ path }: Project): void {
  ask({
    title: w().newFiles.agent,
    about: path,
    submitTitle: w().create,
    fields: agentFields(),
    async work(given) {
      showWhenListed("agents", baseName(await call("agents.add", { project: path, agent: agentOf(given) })));
    },
  });
}

async function editAgent(which: { project: string; name: string }): Promise<void> {
  let isNew = false;
  const { form } = await call("agents.get", which).finally(reread);
  ask({
    title: w().editAgent,
    about: which.name,
    submitTitle: w().save,
    fields: agentFields(form),
    askFirst() {
      isNew = false;
      return offerAsNew(call("agents.get", which), () => (isNew = true));
    },
    async work(given) {
      const agent = agentOf(given);
      if (isNew) showWhenListed("agents", baseName(await call("agents.add", { project: which.project, agent })));
      else await call("agents.edit", { ...which, was: form, agent }).then(reread);
    },
  });
}

/** The buttons that edit, move and delete the agent in `file`, which is one of `files`. */
export function agentCommands({ path }: Project, file: string, files: string[]): Offered[] {
  const which = { project: path, name: file };
  async function remove() {
    const { form, version } = await call("agents.get", which);
    confirm(w().deleteAgent, reveal(w().deleteAgentHelp(form.name, baseName(file))), w().delete, () =>
      call("agents.delete", { ...which, version }).finally(reread),
    );
  }
  return writingCommands({
    edit: () => editAgent(which),
    move: (direction) => call("agents.move", { ...which, direction }).then(reread),
    remove,
    isFirst: file === files[0],
    isLast: file === files.at(-1),
    isRead: true,
  });
}

interface Writing {
  edit: () => unknown;
  move: (direction: "up" | "down") => unknown;
  remove: () => unknown;
  isFirst: boolean;
  isLast: boolean;
  isRead: boolean;
}

const writingCommands = ({ edit, move, remove, isFirst, isLast, isRead }: Writing): Offered[] => [
  { title: w().edit, keys: ["e"], icon: Pencil, run: edit },
  { title: w().moveUp, keys: ["["], icon: ArrowUp, look: "quiet square", paused: isFirst, run: () => move("up") },
  { title: w().moveDown, keys: ["]"], icon: ArrowDown, look: "quiet square", paused: isLast, run: () => move("down") },
  { title: w().deleteAsk, keys: ["shift+d"], icon: Trash2, look: "quiet square", paused: !isRead, run: remove },
];
