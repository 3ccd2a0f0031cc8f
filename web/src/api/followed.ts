// What the shell shows on every page and the snapshot does not hold: settings, power and the guide's progress.
import { computed, effect, signal } from "@preact/signals";
import { languageSetting } from "../i18n";
import { call, token } from "./client";
import type { PowerState, Progress, SettingsView } from "./generated";
import { onEvent } from "./state";
import { disconnected } from "./stream";

export const settings = signal<SettingsView | null>(null);
export const power = signal<PowerState | null>(null);
export const progress = signal<Progress | null>(null);

export const steps = computed(() => {
  const reached = Object.values(progress.value?.reached ?? {});
  const done = reached.filter(Boolean).length;
  return { done, all: reached.length, open: done < reached.length && !progress.value?.closed };
});

// A failure leaves what was known. The banner tells of a lost connection.
const ignore = () => {};
export const readSettings = () => call("settings.get", {}).then((view) => (settings.value = view), ignore);
export const readProgress = () => call("setup.progress", {}).then((now) => (progress.value = now), ignore);
const readPower = () => call("power.state", {}).then((state) => (power.value = state), ignore);

export async function changeSetting(key: string, value: unknown): Promise<void> {
  settings.value = await call("settings.set", { key, value });
}

export function follow(): void {
  effect(() => {
    if (token.value && !disconnected.value) for (const read of [readSettings, readProgress, readPower]) void read();
  });
  effect(() => {
    if (settings.value?.values.language) languageSetting.value = settings.value.values.language;
  });
  // An edit by hand raises no event unless it is a mistake.
  addEventListener("focus", () => token.value && readSettings());
  onEvent((event) => {
    if (event.type === "settings.changed" || event.type === "problem") void readSettings();
    if (event.type === "power.changed") power.value = event.state;
    const firstSession = event.type === "session.changed" && !progress.value?.reached.session;
    if (steps.value.open && (firstSession || event.type === "inbox.closed")) void readProgress();
  });
}
