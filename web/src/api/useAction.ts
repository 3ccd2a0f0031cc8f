import { useEffect, useState } from "preact/hooks";
import { explain } from "../ui/toasts";
import { call } from "./client";
import type { Actions } from "./generated";

/** The result of a read action, fetched again when its input or `revision` changes. Null input fetches nothing. */
export function useAction<Name extends keyof Actions>(
  name: Name,
  params: Actions[Name]["params"] | null,
  revision?: unknown,
) {
  const [outcome, setOutcome] = useState<{ result?: Actions[Name]["result"]; error?: string }>({});
  useEffect(() => {
    if (!params) return;
    let current = true;
    call(name, params).then(
      (result) => current && setOutcome({ result }),
      (error: unknown) => current && setOutcome({ error: explain(error) }),
    );
    return () => void (current = false);
  }, [name, JSON.stringify(params), revision]);
  return outcome;
}
