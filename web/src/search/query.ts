// What is being looked for. It outlasts a visit to another page.
import { signal } from "@preact/signals";
import type { Hit, PastSession } from "../api/generated";

export type Found = PastSession & { id: string; hit?: Hit };

export const query = signal({
  text: "",
  harness: "",
  project: "",
  role: "" as Hit["role"] | "",
  since: "" as "" | "today" | "7d" | "30d",
  every: false,
  beforeReboot: false,
});
export const refine = (change: Partial<typeof query.value>) => void (query.value = { ...query.value, ...change });

/** Counts the changes made to the index from here. */
export const indexChanges = signal(0);
export const changeIndex = (work: Promise<unknown>) => work.then(() => indexChanges.value++);
