// What is being looked for. The address holds it, and it outlasts a visit to another page.
import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Hit, PastSession } from "../api/generated";
import { route, setView, viewOf } from "../ui/route";
import { w } from "./words";

const PAUSE_MS = 150;

export type Found = PastSession & { id: string; hit?: Hit };

function addressed() {
  const { q = "", harness = "", project = "", session = "", every, reboot } = route.value.view;
  return {
    text: q,
    harness,
    project,
    /** Only this one is listed, as from a row on the Usage page. */
    session,
    role: viewOf("role", w().roles, ""),
    since: viewOf("since", w().times, ""),
    every: !!every,
    beforeReboot: !!reboot,
  };
}
type Query = ReturnType<typeof addressed>;

export const query = signal<Query>({
  text: "",
  harness: "",
  project: "",
  session: "",
  role: "",
  since: "",
  every: false,
  beforeReboot: false,
});
export const refine = (change: Partial<Query>) => void (query.value = { ...query.value, session: "", ...change });

/** Keeps the query and the address in step. Returns the query, whose text follows the typing after a pause. */
export function useQuery(): Query {
  const [, redraw] = useState({});
  const settled = useRef<Query>(undefined);
  const inAddress = JSON.stringify(addressed());
  useMemo(() => {
    const isBareVisit = !settled.current && !route.value.id && !Object.keys(route.value.view).length;
    if (isBareVisit) refine({});
    else if (inAddress !== JSON.stringify(settled.current)) query.value = addressed();
    else return;
    settled.current = query.value;
  }, [inAddress]);
  useEffect(() => {
    function settle() {
      const { text, every, beforeReboot, ...rest } = (settled.current = query.value);
      if (route.value.page !== "search") return;
      setView({ q: text, ...rest, every: every ? "1" : "", reboot: beforeReboot ? "1" : "" }, "replaceState");
      redraw({});
    }
    const timer = setTimeout(settle, query.value.text === settled.current!.text ? 0 : PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query.value]);
  return settled.current!;
}

/** Counts the changes made to the index from here. */
export const indexChanges = signal(0);
export const changeIndex = (work: Promise<unknown>) => work.then(() => indexChanges.value++);
