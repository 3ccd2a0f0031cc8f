import type { OpenProject } from "../projects";
import { latestRuns } from "../state";
import { joined } from "../text";
import { contextOf, iconOf, statusOf } from "./status";
import { brokenRow, icon, opening, type Row } from "./tree";

export function agentRows(project: OpenProject): Row[] {
  const runs = latestRuns(project);
  const agents = project.agents.map((agent): Row => {
    const run = runs.get(agent.file);
    return {
      project,
      agent,
      run,
      id: agent.file,
      label: agent.name,
      description: joined(statusOf(run), agent.description),
      tooltip: [agent.description, joined(...agent.tags), run?.result].filter(Boolean).join("\n\n"),
      icon: iconOf(run, icon("hubot")),
      context: `agent ${contextOf(run)}`,
      command: opening(project, agent.file),
    };
  });
  return [...agents, ...project.brokenAgents.map((broken) => brokenRow(project, broken))];
}
