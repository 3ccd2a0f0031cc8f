import { everyTodo, type OpenProject } from "../projects";
import { isActive, runsOf } from "../state";
import { counted, dollars, duration, joined } from "../text";
import type { Tally } from "../types";
import { icon, type Row } from "./tree";

const BAR = 10;

export function statisticsRows(project: OpenProject): Row[] {
  if (!project.initialised && !project.statistics.total.runs) return [];
  const { total, by_name, by_lane, by_day } = project.statistics;
  const todos = everyTodo(project.todos);
  const done = todos.filter((todo) => todo.done).length;
  const filled = Math.floor((BAR * done) / (todos.length || 1));
  const running = runsOf(project).filter((run) => run.kind === "agent" && isActive(run)).length;
  const outcomes = Object.entries(total.outcomes).map(([outcome, count]) => `${count} ${outcome}`);
  return [
    {
      label: "TODOs",
      description: `${"▰".repeat(filled).padEnd(BAR, "▱")} ${done} of ${todos.length}`,
      icon: icon("checklist"),
    },
    { label: "Agents", description: `${running} of ${project.agents.length} running`, icon: icon("hubot") },
    { label: "Runs", description: joined(...outcomes) || "none has finished", icon: icon("history") },
    {
      label: "Cost",
      description: joined(cost(total), duration(total.seconds)),
      tooltip: "At API prices, whatever the lane's billing.",
      icon: icon("credit-card"),
    },
    ...breakdown("By name", by_name),
    ...breakdown("By lane", by_lane),
    ...breakdown("By day", [...by_day].reverse()),
  ];
}

function breakdown(label: string, tallies: Tally[]): Row[] {
  const children = tallies.map((tally) => ({
    label: tally.key,
    description: joined(`${tally.outcomes.success ?? 0} of ${tally.runs} succeeded`, cost(tally)),
  }));
  return children.length ? [{ label, children, collapsed: true, icon: icon("graph") }] : [];
}

function cost({ cost_usd, unpriced }: Tally): string {
  return dollars(cost_usd) + (unpriced ? `, and ${counted(unpriced, "run")} with no price` : "");
}
