// The panel's copy of the daemon's state, kept current by the event stream.
import { computed, signal } from "@preact/signals";
import type { InboxItem, Session, StreamEvent } from "./generated";

const STATUS_ORDER: Session["status"][] = ["waiting", "error", "limit", "done", "working", "idle", "ended"];
const URGENCY: Record<InboxItem["kind"], number> = { permission: 0, question: 0, plan: 0, failure: 1, result: 2 };
const urgency = (item: InboxItem) => URGENCY[item.asks ? "question" : item.kind];

export const loaded = signal(false);
export const sessionsById = signal<ReadonlyMap<string, Session>>(new Map());
const itemsById = signal<ReadonlyMap<string, InboxItem>>(new Map());

export const sessions = computed(() =>
  [...sessionsById.value.values()].sort(
    (a, b) =>
      STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) ||
      (a.status === "waiting" ? a.since - b.since : b.since - a.since),
  ),
);
export const inbox = computed(() =>
  [...itemsById.value.values()].sort((a, b) => urgency(a) - urgency(b) || a.opened_at - b.opened_at),
);
export const isRequest = (item: InboxItem) => URGENCY[item.kind] === 0;
export const isDemo = computed(() => sessions.value.some((session) => session.abilities.reply.via === "demo"));

const listeners = new Set<(event: StreamEvent) => void>();

/** Returns the undo. */
export function onEvent(listener: (event: StreamEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function apply(event: StreamEvent): void {
  switch (event.type) {
    case "snapshot":
      sessionsById.value = new Map(event.sessions.map((session) => [session.id, session]));
      itemsById.value = new Map(event.inbox.map((item) => [item.id, item]));
      loaded.value = true;
      break;
    case "session.changed":
      sessionsById.value = new Map(sessionsById.value).set(event.session.id, event.session);
      break;
    case "session.removed":
      sessionsById.value = without(sessionsById.value, event.id);
      break;
    case "inbox.opened":
    case "inbox.changed":
      itemsById.value = new Map(itemsById.value).set(event.item.id, event.item);
      break;
    case "inbox.closed":
      itemsById.value = without(itemsById.value, event.id);
  }
  for (const listener of listeners) listener(event);
}

function without<Value>(map: ReadonlyMap<string, Value>, key: string) {
  const rest = new Map(map);
  rest.delete(key);
  return rest;
}
