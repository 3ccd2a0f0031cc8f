// Commands that start, steer and show runs.
import { window } from "vscode";
import { call } from "../daemon";
import { showLog } from "../documents/logs";
import { isActive, state } from "../state";
import { oneLine } from "../text";
import type { Run } from "../types";
import { agentRows } from "../views/agents";
import { historyRows } from "../views/history";
import { todoRows } from "../views/todos";
import type { Row, Target } from "../views/tree";
import { given, pick, projectOf, readyToRun } from "./asking";

export const runCommands = {
  async startAgent(target: Target) {
    const { project, agent } = await agentOf(target);
    await call("agents.run", { ...(await readyToRun(project!)), name: agent!.file });
  },

  async startAgentWithParameters(target: Target) {
    const { project, agent } = await agentOf(target);
    const parameters: Record<string, string> = {};
    const names = Object.keys({ ...agent!.parameters, ...agent!.asks });
    if (!names.length) throw new Error(`${agent!.name} has no parameters.`);
    for (const name of names) {
      const asked = { title: oneLine(name), prompt: oneLine(agent!.asks[name] ?? ""), value: agent!.parameters[name] };
      const value = given(await window.showInputBox({ ...asked, ignoreFocusOut: true }));
      if (value || asked.value) parameters[name] = value;
    }
    await call("agents.run", { ...(await readyToRun(project!)), name: agent!.file, parameters });
  },

  async executeTodo(target: Target) {
    const open = () =>
      flattened(state.projects.flatMap(todoRows)).filter(({ todo, run }) => todo && !todo.done && !isActive(run));
    const { project, todo } = target.todo ? target : await pick(open(), "Execute TODO", "No TODO is open.");
    await call("todos.run", { ...(await readyToRun(project!)), id: todo!.id });
  },

  async runAllTodos(target: Target) {
    const { running, failures } = await call("todos.run_all", await readyToRun(await projectOf(target)));
    if (!running || failures.length) throw new Error(failures[0] ?? "No TODO is open.");
  },

  stopAgent: async (target: Target) => call("runs.cancel", await runOf(target, "stop", isActive)),
  pauseRun: async (target: Target) =>
    call("runs.pause", await runOf(target, "pause", (run) => isActive(run) && run.status !== "paused")),
  continueRun: async (target: Target) =>
    call("runs.continue", await runOf(target, "continue", (run) => run.status === "paused")),
  showLog: async (target: Target) => showLog(await call("runs.get", await runOf(target, "show", () => true))),
};

async function agentOf(target: Target): Promise<Target> {
  const rows = state.projects.flatMap(agentRows).filter((row) => row.agent);
  return target.agent ? target : pick(rows, "Start Agent", "There is no agent. “Jarvis: New Agent” makes one.");
}

async function runOf(target: Target, verb: string, fits: (run: Run) => boolean): Promise<{ id: string }> {
  const rows = state.projects.flatMap(historyRows).filter((row) => fits(row.run!));
  return { id: (target.run ?? (await pick(rows, `The run to ${verb}`, `There is no run to ${verb}.`)).run!).id };
}

function flattened(rows: Row[]): Row[] {
  return rows.flatMap((row) => [row, ...flattened(row.children ?? [])]);
}
