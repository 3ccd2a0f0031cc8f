import { call } from "../api/client";
import type { Session, Subagent } from "../api/generated";
import { t } from "../i18n";
import { headline } from "../sessions/facts";
import { rootsOf, SubagentTree, type OpenSubagent } from "../sessions/Subagents";
import { reveal } from "../text/reveal";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { Thread } from "./Thread";
import { useLooks, type Source } from "./useTranscript";

interface Props {
  session: Session;
  /** The subagent whose own conversation it is. */
  agent?: Subagent;
  openAgent: OpenSubagent;
}

export function Conversation({ session, agent, openAgent }: Props) {
  const looks = useLooks(agent);
  const source: Source = {
    page: (paging) => call("sessions.conversation", { session: session.id, agent: agent?.id, ...paging }),
    version: agent ? looks : session.transcript_size,
    sized: !agent,
  };
  const among = session.subagents.filter((each) => (agent ? each !== agent : !each.ended_at));
  return (
    <Thread source={source}>
      {agent ? (
        <p class="line">
          <StatusIcon of={agent.ended_at ? "done" : "working"} /> {t().statuses[agent.ended_at ? "done" : "working"]}
        </p>
      ) : (
        <Now session={session} />
      )}
      <SubagentTree
        agents={agent ? among.filter(({ parent }) => parent === agent.id) : rootsOf(among)}
        among={among}
        open={openAgent}
      />
    </Thread>
  );
}

function Now({ session }: { session: Session }) {
  const { status } = session;
  const doing = status === "working" ? session.activity : status === "limit" && session.resets_at && headline(session);
  return (
    <p class="line">
      <StatusIcon of={status} /> <span>{t().statuses[status]}</span> <Age since={session.since} />
      <span class="clip muted">{reveal(doing || "")}</span>
    </p>
  );
}
