import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { disconnected } from "../api/stream";
import { explain } from "../ui/toasts";
import { BLOCK_MESSAGES, opened, withEarlier, withLater, type Transcript } from "./transcript";

const CATCH_UP_MESSAGES = 500;

/** Follows a session's conversation as it grows, and reads back while `wantsEarlier` says so. */
export function useTranscript({ id: session, transcript_size: size }: Session, wantsEarlier: () => boolean) {
  const [state, setState] = useState<{ transcript?: Transcript; error?: string }>({});
  const reading = useRef(false);
  const readSize = useRef(-1);
  const { transcript } = state;

  async function next(): Promise<Transcript | undefined> {
    if (!transcript || size < readSize.current) {
      const page = await call("sessions.conversation", { session, limit: BLOCK_MESSAGES });
      readSize.current = size;
      return opened(page);
    }
    if (size !== readSize.current) {
      const page = await call("sessions.conversation", { session, after: transcript.end, limit: CATCH_UP_MESSAGES });
      // The file may end in half a line, which no page holds.
      if (page.end >= size || page.end === transcript.end) readSize.current = size;
      return withLater(transcript, page);
    }
    const page = await call("sessions.conversation", { session, before: transcript.start, limit: BLOCK_MESSAGES });
    return withEarlier(transcript, page);
  }

  /** One read at a time. Each ends in a new state, whose render starts the next if one is due. */
  function read() {
    const due = size !== readSize.current || (transcript && transcript.start > 0 && wantsEarlier());
    if (reading.current || state.error || !due) return;
    reading.current = true;
    next().then(
      (transcript) => setState({ transcript }),
      (error: unknown) => setState({ transcript, error: explain(error) }),
    );
  }
  const retry = () => setState((state) => (state.error ? { transcript: state.transcript } : state));

  useLayoutEffect(() => void (reading.current = false), [state]);
  useLayoutEffect(read, [state, size]);
  useLayoutEffect(retry, [disconnected.value, size]);
  return { ...state, read, retry };
}
