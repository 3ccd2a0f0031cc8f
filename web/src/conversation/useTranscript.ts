import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Page, Subagent } from "../api/generated";
import { disconnected } from "../api/stream";
import { explain } from "../ui/toasts";
import { BLOCK_MESSAGES, opened, withEarlier, withLater, type Transcript } from "./transcript";

const CATCH_UP_MESSAGES = 500;
const SUBAGENT_LOOK_MS = 1000;

export interface Source {
  page: (paging: { before?: number; after?: number; limit: number }) => Promise<Page>;
  /** It rises when there is more to read. */
  version: number;
  /** The version is the file's size. */
  sized: boolean;
}

/** Follows a conversation or a log as it grows, and reads back while `wantsEarlier` says so. */
export function useTranscript({ page: readPage, version, sized }: Source, wantsEarlier: () => boolean) {
  const [state, setState] = useState<{ transcript?: Transcript; error?: string }>({});
  const reading = useRef(false);
  const readVersion = useRef(-1);
  const { transcript } = state;

  async function next(): Promise<Transcript | undefined> {
    if (!transcript || version < readVersion.current) {
      const page = await readPage({ limit: BLOCK_MESSAGES });
      readVersion.current = version;
      return opened(page);
    }
    if (version !== readVersion.current) {
      const page = await readPage({ after: transcript.end, limit: CATCH_UP_MESSAGES });
      // The file may end in half a line, which no page holds.
      if ((sized && page.end >= version) || page.end === transcript.end) readVersion.current = version;
      return withLater(transcript, page);
    }
    const page = await readPage({ before: transcript.start, limit: BLOCK_MESSAGES });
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
export function useLooks(agent: Subagent | undefined): number {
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
