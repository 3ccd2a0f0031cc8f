// The subagents of a session, each under the one that started it.
import type { Session, Subagent } from "../api/generated";
import { reveal } from "../text/reveal";
import { StatusIcon } from "../ui/status";
import { Age, duration } from "../ui/time";
import { shortModel } from "./facts";

export type OpenSubagent = (id: string) => void;

export const subagentTitle = (agent: Subagent) => agent.description ?? agent.type ?? agent.id;

/** Those that the session started itself, and those whose parent is not among them. */
export const rootsOf = (agents: Session["subagents"]) =>
  agents.filter(({ id, parent }) => !agents.some((other) => other.id === parent && other.id !== id));

interface Props {
  agents: Subagent[];
  /** Where their children are looked for. */
  among: Subagent[];
  open: OpenSubagent;
}

export function SubagentTree({ agents, among, open }: Props) {
  if (!agents.length) return null;
  const rest = among.filter((agent) => !agents.includes(agent));
  return (
    <ul class="tree">
      {agents.map((agent) => (
        <li key={agent.id}>
          <button type="button" class="small" onClick={() => open(agent.id)}>
            <StatusIcon of={agent.ended_at ? "done" : "working"} />
            <span class="clip">{reveal(subagentTitle(agent))}</span>
            <SubagentFacts agent={agent} />
          </button>
          <SubagentTree agents={rest.filter(({ parent }) => parent === agent.id)} among={rest} open={open} />
        </li>
      ))}
    </ul>
  );
}

export function SubagentFacts({ agent }: { agent: Subagent }) {
  return (
    <span class="line small muted">
      <span class="clip">{reveal([agent.type, shortModel(agent.model ?? "")].filter(Boolean).join(" · "))}</span>
      <span>{agent.ended_at ? duration(agent.ended_at - agent.started_at) : <Age since={agent.started_at} />}</span>
    </span>
  );
}
