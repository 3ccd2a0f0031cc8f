import { ArrowDown, MessagesSquare } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Session } from "../api/generated";
import { t } from "../i18n";
import { headline } from "../sessions/facts";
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

export function Conversation({ session }: { session: Session }) {
  // The scroller is laid out from the bottom, so it follows new messages by itself, and its scrollTop is negative.
  const scroller = useRef<HTMLDivElement>(null);
  const [away, setAway] = useState(false);
  const { transcript, error, read, retry } = useTranscript(session, () => {
    const { scrollHeight, scrollTop, clientHeight } = scroller.current!;
    return scrollHeight + scrollTop - clientHeight < READ_AHEAD_PIXELS;
  });
  const blocks = useMemo(
    () => transcript?.blocks.map((block) => <Messages key={block.key} block={block} />),
    [transcript],
  );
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
          <Now session={session} />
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
    <div class="now">
      <p class="line">
        <StatusIcon of={status} /> <span>{t().statuses[status]}</span> <Age since={session.since} />
        <span class="clip muted">{reveal(doing || "")}</span>
      </p>
      {session.subagents
        .filter((agent) => !agent.ended_at)
        .map((agent) => (
          <p key={agent.id} class="line branch">
            <span class="tag">{reveal(agent.type ?? t().subagent)}</span>
            <span class="clip muted">{reveal(agent.description ?? "")}</span>
            <Age since={agent.started_at} />
          </p>
        ))}
    </div>
  );
}
