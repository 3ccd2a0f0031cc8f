import { signal } from "@preact/signals";
import { language, t } from "../i18n";

// Ages are shown to the minute, so that a panel at rest has next to nothing to redraw.
const TICK_MS = 30_000;
const tick = signal(0);
setInterval(() => document.hidden || tick.value++, TICK_MS);
document.addEventListener("visibilitychange", () => tick.value++);

export function duration(seconds: number): string {
  const { day, hour, minute, second } = t().units;
  const [size, unit] = (
    [
      [86400, day],
      [3600, hour],
      [60, minute],
    ] as const
  ).find(([size]) => seconds >= size) ?? [1, second];
  return `${Math.floor(Math.max(seconds, 0) / size)}${unit}`;
}

/** To two units, such as "2h 35m". */
export function timeLeft(seconds: number): string {
  const [large, small] = seconds >= 86400 ? [86400, 3600] : [3600, 60];
  const rest = seconds % large;
  return seconds >= large && rest >= small ? `${duration(seconds)} ${duration(rest)}` : duration(seconds);
}

/** A component that asks is redrawn as time passes. */
export function currentTime(): number {
  void tick.value;
  return Date.now() / 1000;
}

export function Age({ since }: { since: number }) {
  const age = currentTime() - since;
  return <span class="age">{age < 60 ? `<${duration(60)}` : duration(age)}</span>;
}

export const epochOf = (iso: string) => Date.parse(iso) / 1000;

/** A time within a week from now: with its weekday, unless it is today. */
export function soon(at: number): string {
  const date = new Date(at * 1000);
  const weekday = isToday(date) ? undefined : "short";
  return date.toLocaleString(language.value, { weekday, hour: "numeric", minute: "2-digit" });
}

const isToday = (date: Date) => date.toDateString() === new Date().toDateString();

/** The time of day, with the date unless it is today. */
export function moment(at: number): string {
  const date = new Date(at * 1000);
  return date.toLocaleString(language.value, { timeStyle: "short", dateStyle: isToday(date) ? undefined : "medium" });
}
