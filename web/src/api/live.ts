// A list that is read once, when first shown, and then kept current by events.
import { effect, signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { explain } from "../ui/toasts";
import { token } from "./client";
import type { StreamEvent } from "./generated";
import { onEvent } from "./state";
import { disconnected } from "./stream";
import type { Outcome } from "./useAction";

export function live<Entry extends { id: string }>(
  list: () => Promise<Entry[]>,
  changed: (event: StreamEvent) => Entry | false,
) {
  type ById = ReadonlyMap<string, Entry>;
  const state = signal<{ result?: ById; error?: string }>({});
  let started = false;
  let meanwhile: Entry[] | undefined;

  /** What changes during the read is laid over its answer, which may be older. */
  async function reload() {
    const mine: Entry[] = (meanwhile = []);
    try {
      const entries = await list();
      if (meanwhile === mine) state.value = { result: new Map([...entries, ...mine].map((each) => [each.id, each])) };
    } catch (error) {
      if (meanwhile === mine) state.value = { result: state.peek().result, error: explain(error) };
    }
    if (meanwhile === mine) meanwhile = undefined;
  }

  function put(entry: Entry) {
    const { result } = state.peek();
    meanwhile?.push(entry);
    if (result) state.value = { result: new Map(result).set(entry.id, entry) };
  }

  function start() {
    if (started) return;
    started = true;
    effect(() => void (token.value && !disconnected.value && reload()));
    onEvent((event) => {
      const entry = changed(event);
      if (entry) put(entry);
      else if (event.type === "snapshot") void reload();
    });
  }

  return {
    use(): Outcome<ById> {
      useLayoutEffect(start, []);
      return { ...state.value, stale: false, reload };
    },
    /** For an action's answer, which can come before its event. Returns the id. */
    add(entry: Entry): string {
      if (!state.peek().result?.has(entry.id)) put(entry);
      return entry.id;
    },
  };
}
