// Follows the event stream, and resumes it after a break.
import { batch, computed, effect, signal } from "@preact/signals";
import { createParser } from "eventsource-parser";
import { isRemote, request, token } from "./client";
import type { StreamEvent } from "./generated";
import { apply } from "./state";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export const disconnected = signal(false);
let position: string | undefined;

export function followEvents(): void {
  // A browser opens six connections to a host at most. So only one tab streams while hidden, to keep its count current.
  const visible = signal(!document.hidden);
  const leads = signal(false);
  document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));
  // A phone does not: its connection can die unseen while it sleeps, so it makes a new one on each return.
  if (!isRemote) void navigator.locks?.request("stream", () => new Promise(() => (leads.value = true)));

  const wanted = computed(() => visible.value || leads.value);
  effect(() => {
    if (!wanted.value || !token.value) return;
    const stop = new AbortController();
    void keepReading(stop.signal);
    return () => stop.abort();
  });
}

async function keepReading(stop: AbortSignal): Promise<void> {
  for (let delay = FIRST_RETRY_MS; !stop.aborted; delay = Math.min(delay * 2, LAST_RETRY_MS)) {
    try {
      const response = await request("events", {
        signal: stop,
        headers: position ? { "Last-Event-ID": position } : {},
      });
      disconnected.value = false;
      delay = FIRST_RETRY_MS;
      await read(response);
    } catch {
      // However it broke, the cure is to connect again.
    }
    if (stop.aborted) return;
    disconnected.value = true;
    await new Promise((resume) => setTimeout(resume, delay));
  }
}

async function read(response: Response): Promise<void> {
  const parser = createParser({
    onEvent({ id, data }) {
      position = id;
      apply(JSON.parse(data) as StreamEvent);
    },
  });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const text = chunk.value;
    batch(() => parser.feed(text));
  }
}
