import type { OpenProject } from "../projects";
import { runsOf } from "../state";
import { dollars, duration, joined, moment } from "../text";
import type { Run } from "../types";
import { contextOf, iconOf, succeeded } from "./status";
import { icon, type Row } from "./tree";

export function historyRows(project: OpenProject): Row[] {
  return runsOf(project).map((run) => ({
    project,
    run,
    id: `${project.path} ${run.id}`,
    label: run.name,
    description: joined(run.outcome ?? run.status, moment(run.started_at), spent(run)),
    tooltip: `${run.name}\n${joined(run.kind, run.lane, run.model, spent(run))}\n\n${run.result}`.trim(),
    icon: iconOf(run, run.outcome === "success" ? succeeded : icon("circle-slash")),
    context: contextOf(run),
    command: { title: "Show Log", command: "jarvis.showLog", arguments: [{ run }] },
  }));
}

export function spent(run: Run): string {
  if (run.ended_at === null) return "";
  return joined(duration(run.ended_at - run.started_at), run.cost_usd !== null && dollars(run.cost_usd));
}
