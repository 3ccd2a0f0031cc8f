import { ArrowDown, MessagesSquare } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Said } from "./Said";
import type { Block } from "./transcript";
import { useAnchor } from "./useAnchor";
import { useTranscript, type Source } from "./useTranscript";

const READ_AHEAD_PIXELS = 1200;
const AWAY_PIXELS = 400;

/** Messages as they arrive. The children say what is happening now. */
export function Thread({ source, children }: { source: Source; children: ComponentChildren }) {
  // The scroller is laid out from the bottom, so it follows new messages by itself, and its scrollTop is negative.
  const scroller = useRef<HTMLDivElement>(null);
  useAnchor(scroller);
  const [away, setAway] = useState(false);
  const { transcript, error, read, retry } = useTranscript(source, () => {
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
          <div class="now">{children} </div>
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
