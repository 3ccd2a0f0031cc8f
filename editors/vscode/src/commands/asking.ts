// What commands ask the user.
import { window, workspace } from "vscode";
import { call } from "../daemon";
import { definitionsOf, isDefinition, type OpenProject } from "../projects";
import { reloadProjects, state } from "../state";
import { oneLine, plain } from "../text";
import type { Row, Target } from "../views/tree";

/** The user backed out, which needs no message. */
export class Dismissed extends Error {}

export function given<T>(answer: T | undefined): T {
  if (answer === undefined) throw new Dismissed();
  return answer;
}

export async function pick<T extends Row>(rows: T[], title: string, ifNone: string): Promise<T> {
  if (!rows.length) throw new Error(ifNone);
  const items = rows.map((row) => ({ row, label: oneLine(row.label), description: oneLine(row.description ?? "") }));
  return given(await window.showQuickPick(items, { title, matchOnDescription: true })).row;
}

export async function projectOf(target: Target): Promise<OpenProject> {
  const only = target.project ?? (state.projects.length === 1 && state.projects[0]);
  const rows = state.projects.map((project) => ({ project, label: project.name, description: project.path }));
  return only || (await pick(rows, "Project", "Open a project's folder first.")).project;
}

/** What its tickets would run, copy and reach. A folder that cannot take tickets has none. */
async function findingsIn({ path }: OpenProject): Promise<string[]> {
  const found = await call("fleet.survey", { repository: path }).catch(() => undefined);
  if (found?.repository !== path) return [];
  const { rules, recipe } = found;
  const services = (rules.services ?? []).map((port) => `localhost:${port}`);
  const rows = {
    "Set-up": rules.setup || [...recipe.install, ...recipe.setup].join("; "),
    Check: rules.check || recipe.check,
    Copies: recipe.copied.join(", "),
    Reaches: [...recipe.hosts, ...(rules.registries ?? []), ...services].join(", "),
  };
  const lines = Object.entries(rows).flatMap(([label, text]) => (text ? `${label}: ${text}` : []));
  return lines.length ? ["", "For its tickets:", ...lines] : [];
}

export async function confirmTrust(project: OpenProject): Promise<void> {
  const consequence = `The agents, TODOs and MCP servers in ${oneLine(definitionsOf(project).join(" and "))} can then run, also on their schedules and after later changes. Read them first.`;
  const detail = [consequence, ...(await findingsIn(project))].join("\n");
  const question = `Let Jarvis run what is in ${oneLine(project.name)}?`;
  given(await window.showWarningMessage(question, { modal: true, detail: plain(detail) }, "Trust Project"));
  await call("projects.trust", { project: project.path });
  await reloadProjects();
}

/** What every start takes. The daemon reads files from disk, so unsaved ones are saved first. */
export async function readyToRun(project: OpenProject): Promise<{ project: string; lane: string | null }> {
  if (!(await call("projects.get", { project: project.path })).trusted) await confirmTrust(project);
  const unsaved = workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && isDefinition(project, uri));
  await Promise.all(unsaved.map((document) => document.save()));
  return { project: project.path, lane: workspace.getConfiguration("jarvis").get("lane", "") || null };
}
