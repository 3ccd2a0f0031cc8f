import { basename } from "node:path";
import { everyTodo, type OpenProject } from "../projects";
import { isActive, latestRuns } from "../state";
import { joined } from "../text";
import type { Todo } from "../types";
import { contextOf, iconOf, statusOf, succeeded } from "./status";
import { brokenRow, icon, opening, type Row } from "./tree";

const COLOURS = { high: "charts.red", medium: "charts.yellow", low: "charts.blue" };

export function todoRows(project: OpenProject): Row[] {
  const runs = latestRuns(project);
  const queued = new Set(project.queue.waiting);

  function rowOf(todo: Todo): Row {
    const run = runs.get(todo.id);
    const done = todo.done && !isActive(run);
    const status = statusOf(run) === "idle" ? null : (run?.outcome ?? run?.status);
    return {
      project,
      todo,
      run,
      id: `${project.path} ${todo.id}`,
      label: todo.text,
      description: done ? "done" : joined(queued.has(todo.id) ? "queued" : status, todo.priority),
      tooltip: [todo.text, run?.result].filter(Boolean).join("\n\n"),
      icon: done ? succeeded : iconOf(run, icon("circle-large-outline", todo.priority ? COLOURS[todo.priority] : "")),
      context: `${done ? "ticked" : "todo"} ${contextOf(run)}`,
      command: opening(project, todo.file, todo.line),
      children: todo.children.map(rowOf),
      collapsed: done,
    };
  }

  const files = [...new Set(project.todos.map((todo) => todo.file))].map((file): Row => {
    const todos = project.todos.filter((todo) => todo.file === file);
    const all = everyTodo(todos);
    const description = `${all.filter((todo) => todo.done).length} of ${all.length} done`;
    return { id: file, label: basename(file), description, icon: icon("checklist"), children: todos.map(rowOf) };
  });
  return [...files, ...project.brokenTodos.map((broken) => brokenRow(project, broken))];
}
