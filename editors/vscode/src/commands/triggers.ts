// Auto-execution: the daemon's triggers, and the settings that choose one.
import { Disposable, type Memento, window, workspace } from "vscode";
import { call, Refused } from "../daemon";
import type { OpenProject } from "../projects";
import { onChange, state } from "../state";
import { counted, joined, moment, oneLine, plain } from "../text";
import type { TriggerStatus } from "../types";
import type { Target } from "../views/tree";
import { pick, projectOf, readyToRun } from "./asking";

const NONE = "No agent has a schedule or follows files. Set jarvis.autoExecute, or on_change in an agent's file.";

interface Followed {
  name: string;
  on_change: TriggerStatus["on_change"];
}

export const triggerCommands = {
  async triggerManualExecute(target: Target) {
    const project = await projectOf(target);
    const rows = (await triggersOf(project)).map((each) => ({ label: each.agent, file: each.file }));
    const { file } = rows.length === 1 ? rows[0]! : await pick(rows, "Trigger Manual Execute", NONE);
    await call("agents.run", { ...(await readyToRun(project)), name: file });
  },

  async showAutoExecuteStatus(target: Target) {
    const items = (await triggersOf(await projectOf(target))).map(described);
    await window.showQuickPick(items, { title: "Auto-Execute Status" });
  },
};

/** The settings are sent only when they differ from what was sent last, so `jarvis agent follow` is not undone. */
export function autoExecution(sent: Memento): Disposable {
  const warned = new Set<string>();
  let last = Promise.resolve();

  async function send({ path: project, folder, trusted, agents }: OpenProject): Promise<void> {
    const settings = workspace.getConfiguration("jarvis.autoExecute", folder);
    const name = settings.get("enabled") === true && settings.get("agentName", "");
    const wanted =
      name && trusted && agents.length ? ({ name, on_change: settings.get("frequency") } as Followed) : undefined;
    const before = sent.get<Followed>(project);
    if (JSON.stringify(wanted) === JSON.stringify(before)) return;
    if (before) await call("agents.follow", { project, name: before.name, on_change: null }).catch(ifRefused);
    await sent.update(project, undefined);
    if (wanted) await call("agents.follow", { project, ...wanted });
    await sent.update(project, wanted);
  }

  function warn({ message }: Error): void {
    if (!warned.has(message)) void window.showWarningMessage(plain(`jarvis.autoExecute: ${message}`));
    warned.add(message);
  }

  function sendAll(): void {
    for (const project of state.projects) last = last.then(() => send(project)).catch(warn);
  }

  return Disposable.from(
    onChange(["projects"], sendAll),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("jarvis.autoExecute") && sendAll()),
  );
}

/** The agent that was followed may be gone. */
function ifRefused(error: Error): void {
  if (!(error instanceof Refused)) throw error;
}

async function triggersOf(project: OpenProject): Promise<TriggerStatus[]> {
  const triggers = await call("agents.triggers", { project: project.path });
  if (!triggers.length) throw new Error(NONE);
  return triggers;
}

function described({ agent, schedule, next_at, on_change, changes, ran_at, not_before }: TriggerStatus) {
  return {
    label: oneLine(agent),
    description: oneLine(
      joined(schedule, next_at !== null && `next ${moment(next_at)}`, on_change && `on change: ${on_change}`),
    ),
    detail: oneLine(
      joined(
        ran_at === null ? "Has not run" : `Ran ${moment(ran_at)}`,
        not_before !== null && `not before ${moment(not_before)}`,
        on_change && `${counted(changes.count, "file")} changed`,
        changes.files.join(", "),
      ),
    ),
  };
}
