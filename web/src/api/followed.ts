// What the shell shows on every page and the snapshot does not hold: settings, power and the guide's progress.
import { computed, effect, signal, type Signal } from "@preact/signals";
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

/** One call at a time, so that an earlier answer never overwrites a later one. */
function inTurn<Value>(kept: Signal<Value | null>) {
  let last: Promise<unknown> = Promise.resolve();
  return (ask: () => Promise<Value>): Promise<void> => {
    const mine = last.then(async () => void (kept.value = await ask()));
    last = mine.catch(ignore);
    return mine;
  };
}
const updateSettings = inTurn(settings);
const updateProgress = inTurn(progress);

// A failure leaves what was known. The banner tells of a lost connection.
const ignore = () => {};
export const readSettings = () => updateSettings(() => call("settings.get", {})).catch(ignore);
export const readProgress = () => updateProgress(() => call("setup.progress", {})).catch(ignore);
const readPower = () => call("power.state", {}).then((state) => (power.value = state), ignore);

export const changeSetting = (key: string, value: unknown) =>
  updateSettings(() => call("settings.set", { key, value }));
export const closeGuide = () => updateProgress(() => call("setup.close", {}));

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
