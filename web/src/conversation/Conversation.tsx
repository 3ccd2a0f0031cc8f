import { ArrowDown, MessagesSquare } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Session, Subagent } from "../api/generated";
import { t } from "../i18n";
import { headline } from "../sessions/facts";
import { rootsOf, SubagentTree, type OpenSubagent } from "../sessions/Subagents";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { Said } from "./Said";
import type { Block } from "./transcript";
import { useTranscript } from "./useTranscript";

const READ_AHEAD_PIXELS = 1200;
const AWAY_PIXELS = 400;

interface Props {
  session: Session;
  /** The subagent whose own conversation it is. */
  agent?: Subagent;
  openAgent: OpenSubagent;
}

export function Conversation({ session, agent, openAgent }: Props) {
  // The scroller is laid out from the bottom, so it follows new messages by itself, and its scrollTop is negative.
  const scroller = useRef<HTMLDivElement>(null);
  const [away, setAway] = useState(false);
  const { transcript, error, read, retry } = useTranscript(session, agent, () => {
    const { scrollHeight, scrollTop, clientHeight } = scroller.current!;
    return scrollHeight + scrollTop - clientHeight < READ_AHEAD_PIXELS;
  });
  const blocks = useMemo(
    () => transcript?.blocks.map((block) => <Messages key={block.key} block={block} />),
    [transcript],
  );
  const among = session.subagents.filter((each) => (agent ? each !== agent : !each.ended_at));
  const silent = transcript && !transcript.blocks.length && !transcript.start;
  return (
    <div class="conversation">
      <div
        class="scroll"
        ref={scroller}
        role="region"
        aria-label={t().conversation}
        tabIndex={0}
        onScroll={(event) => {
          setAway(event.currentTarget.scrollTop < -AWAY_PIXELS);
          read();
        }}
      >
        <div class="thread">
          {!error && transcript?.start !== 0 && <p class="note waits">{t().loading}</p>}
          {silent && <Empty icon={MessagesSquare} title={t().noMessages} text={t().noMessagesHelp} />}
          {blocks}
          {error && (
            <p class="notice red" role="alert">
              {error} <Button title={t().retry} run={retry} />
            </p>
          )}
          <div class="now">
            {agent ? (
              <p class="line">
                <StatusIcon of={agent.ended_at ? "done" : "working"} />{" "}
                {t().statuses[agent.ended_at ? "done" : "working"]}
              </p>
            ) : (
              <Now session={session} />
            )}
            <SubagentTree
              agents={agent ? among.filter(({ parent }) => parent === agent.id) : rootsOf(among)}
              among={among}
              open={openAgent}
            />
          </div>
        </div>
      </div>
      {away && (
        <Button
          title={t().latest}
          keys={["shift+g"]}
          icon={ArrowDown}
          run={() => scroller.current!.scrollTo({ top: 0 })}
        />
      )}
    </div>
  );
}

function Messages({ block }: { block: Block }) {
  return useMemo(
    () => (
      <div class="block">
        {block.entries.map((entry) => (
          <Said key={entry.message} entry={entry} />
        ))}
      </div>
    ),
    [block],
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
