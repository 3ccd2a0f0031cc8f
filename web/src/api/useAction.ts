import { useEffect, useRef, useState } from "preact/hooks";
import { explain } from "../ui/toasts";
import { call } from "./client";
import type { Actions, StreamEvent } from "./generated";
import { onEvent } from "./state";
import { disconnected } from "./stream";

export interface Outcome<Result> {
  result?: Result;
  error?: string;
  /** The result, if there is one, answers an earlier input. */
  stale: boolean;
  reload: () => void;
}

/**
 * The result of a read action, fetched again when its input or `revision` changes, and after a lost connection.
 * One call runs at a time, and only the latest waits for it. Null input fetches nothing.
 */
export function useAction<Name extends keyof Actions>(
  name: Name,
  params: Actions[Name]["params"] | null,
  revision?: unknown,
): Outcome<Actions[Name]["result"]> & { answers?: Actions[Name]["params"] } {
  const [outcome, setOutcome] = useState<{
    result?: Actions[Name]["result"];
    error?: string;
    answers?: Actions[Name]["params"];
  }>({});
  const [reloads, setReloads] = useState(0);
  const queue = useRef(Promise.resolve());
  const input = JSON.stringify(params);
  useEffect(() => {
    if (!params || disconnected.value) return;
    let wanted = true;
    queue.current = queue.current.then(async () => {
      if (!wanted) return;
      try {
        setOutcome({ result: await call(name, params), answers: params });
      } catch (error) {
        setOutcome({ error: explain(error), answers: params });
      }
    });
    return () => void (wanted = false);
  }, [name, input, revision, reloads, disconnected.value]);
  const reload = () => setReloads((count) => count + 1);
  return { ...outcome, stale: JSON.stringify(outcome.answers) !== input, reload };
}

/** Counts the events of these types. It serves as a `revision`. */
export function useEventCount(...types: StreamEvent["type"][]): number {
  const [count, setCount] = useState(0);
  useEffect(() => onEvent(({ type }) => types.includes(type) && setCount((count) => count + 1)), []);
  return count;
}
