import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Session, Subagent } from "../api/generated";
import { disconnected } from "../api/stream";
import { explain } from "../ui/toasts";
import { BLOCK_MESSAGES, opened, withEarlier, withLater, type Transcript } from "./transcript";

const CATCH_UP_MESSAGES = 500;
const SUBAGENT_LOOK_MS = 1000;

/** Follows a session's or a subagent's conversation as it grows, and reads back while `wantsEarlier` says so. */
export function useTranscript(session: Session, agent: Subagent | undefined, wantsEarlier: () => boolean) {
  const whose = { session: session.id, agent: agent?.id };
  const looks = useLooks(agent);
  const version = agent ? looks : session.transcript_size;
  const [state, setState] = useState<{ transcript?: Transcript; error?: string }>({});
  const reading = useRef(false);
  const readVersion = useRef(-1);
  const { transcript } = state;

  async function next(): Promise<Transcript | undefined> {
    if (!transcript || version < readVersion.current) {
      const page = await call("sessions.conversation", { ...whose, limit: BLOCK_MESSAGES });
      readVersion.current = version;
      return opened(page);
    }
    if (version !== readVersion.current) {
      const page = await call("sessions.conversation", { ...whose, after: transcript.end, limit: CATCH_UP_MESSAGES });
      // The file may end in half a line, which no page holds.
      if ((!agent && page.end >= version) || page.end === transcript.end) readVersion.current = version;
      return withLater(transcript, page);
    }
    const page = await call("sessions.conversation", { ...whose, before: transcript.start, limit: BLOCK_MESSAGES });
    return withEarlier(transcript, page);
  }

  /** One read at a time. Each ends in a new state, whose render starts the next if one is due. */
  function read() {
    const due = version !== readVersion.current || (transcript && transcript.start > 0 && wantsEarlier());
    if (reading.current || state.error || !due) return;
    reading.current = true;
    next().then(
      (transcript) => setState({ transcript }),
      (error: unknown) => setState({ transcript, error: explain(error) }),
    );
  }
  const retry = () => setState((state) => (state.error ? { transcript: state.transcript } : state));

  useLayoutEffect(() => void (reading.current = false), [state]);
  useLayoutEffect(read, [state, version]);
  useLayoutEffect(retry, [disconnected.value, version]);
  return { ...state, read, retry };
}

/** No event tells that a subagent's transcript has grown. So it is looked at while it runs, and once more at its end. */
function useLooks(agent: Subagent | undefined): number {
  const [looks, setLooks] = useState(0);
  const running = !!agent && !agent.ended_at;
  useEffect(() => {
    if (!running) return;
    const look = () => setLooks((count) => count + 1);
    const timer = setInterval(() => document.hidden || look(), SUBAGENT_LOOK_MS);
    return () => {
      clearInterval(timer);
      look();
    };
  }, [running]);
  return looks;
}
