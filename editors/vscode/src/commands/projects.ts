// Commands about a project's `.jarvis` folder.
import { dirname } from "node:path";
import { commands, env, Uri, window } from "vscode";
import { call } from "../daemon";
import { uriOf } from "../projects";
import { reloadProjects, runsOf } from "../state";
import type { Target } from "../views/tree";
import { confirmTrust, given, pick, projectOf } from "./asking";

export const projectCommands = {
  newAgent: (target: Target) => create(target, "agent", "The new agent's name"),
  newTodoFile: (target: Target) => create(target, "todo", "The new task list's name"),
  trust: async (target: Target) => confirmTrust(await projectOf(target)),
  refreshAgents: reloadProjects,
  refreshTodos: reloadProjects,

  async init(target: Target) {
    const project = await projectOf(target);
    const made = await call("projects.init", { project: project.path });
    if (!made.length) void window.showInformationMessage("This project has its .jarvis folder already.");
    for (const file of made) await window.showTextDocument(uriOf(project, file), { preview: false });
    await reloadProjects();
  },

  async viewLogs(target: Target) {
    const project = await projectOf(target);
    const runs = runsOf(project).filter((run) => run.kind === "agent" || run.kind === "todo");
    const latest = new Map(runs.reverse().map(({ log }) => [dirname(log), log]));
    const rows = [...latest].map(([folder, log]) => ({ label: folder.replace(`${project.path}/`, ""), log }));
    const { log } = await pick(rows, "View Logs", "No agent or TODO has run here yet.");
    await commands.executeCommand("revealInExplorer", uriOf(project, log));
  },

  async openPanel() {
    const { url } = await call("daemon.url", {});
    await env.openExternal(Uri.parse(url));
  },
};

async function create(target: Target, kind: "agent" | "todo", title: string): Promise<void> {
  const project = await projectOf(target);
  const name = given(await window.showInputBox({ title }));
  await window.showTextDocument(uriOf(project, await call("projects.create", { project: project.path, kind, name })));
  await reloadProjects();
}
