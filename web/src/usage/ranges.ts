// Ranges of days. A day is its ISO date, and is calculated with at midnight UTC so that no clock change shifts it.
export type Range = "today" | "week" | "lastWeek" | "month" | "lastMonth" | "7d" | "30d" | "90d" | "365d" | "all";
export interface Days {
  since: string | null;
  until: string | null;
}

const DAY_MS = 86_400_000;
const iso = (date: Date) => date.toISOString().slice(0, 10);

export const isDay = (text?: string): text is string =>
  /^\d{4}-\d\d-\d\d$/.test(text ?? "") && !isNaN(Date.parse(text!));
export const plusDays = (day: string, days: number) => iso(new Date(Date.parse(day) + days * DAY_MS));
export const daysBetween = (from: string, to: string) => Math.round((Date.parse(to) - Date.parse(from)) / DAY_MS);
const mondayOf = (day: string) => plusDays(day, -((new Date(day).getUTCDay() + 6) % 7));
const firstOfMonth = (day: string) => `${day.slice(0, 7)}-01`;
const lastOfMonth = (day: string) => plusDays(firstOfMonth(plusDays(firstOfMonth(day), 31)), -1);

/** The day on this browser's clock. */
export function dayOf(date: Date): string {
  return iso(new Date(date.getTime() - date.getTimezoneOffset() * 60_000));
}

export function daysOf(range: Range, today: string): Days {
  const endOfLastMonth = plusDays(firstOfMonth(today), -1);
  if (range === "all") return { since: null, until: null };
  if (range === "week") return { since: mondayOf(today), until: today };
  if (range === "lastWeek") return { since: plusDays(mondayOf(today), -7), until: plusDays(mondayOf(today), -1) };
  if (range === "month") return { since: firstOfMonth(today), until: today };
  if (range === "lastMonth") return { since: firstOfMonth(endOfLastMonth), until: endOfLastMonth };
  return { since: plusDays(today, range === "today" ? 0 : 1 - parseInt(range)), until: today };
}

/** The days to compare with. A week or a month so far is held against the same days of the one before. */
export function daysBefore(range: Range | "custom", { since, until }: Days): Days | null {
  if (!since || !until || since > until) return null;
  const length = daysBetween(since, until) + 1;
  if (range === "week") return { since: plusDays(since, -7), until: plusDays(until, -7) };
  if (range !== "month" && range !== "lastMonth")
    return { since: plusDays(since, -length), until: plusDays(since, -1) };
  const end = plusDays(since, -1);
  const sameDay = plusDays(firstOfMonth(end), length - 1);
  return { since: firstOfMonth(end), until: range === "month" && sameDay < end ? sameDay : end };
}

/** The days that a row of a day, a week or a month stands for. */
export function spanOf(by: "day" | "week" | "month", key: string): { since: string; until: string } {
  if (by === "month") return { since: `${key}-01`, until: lastOfMonth(key) };
  return { since: key, until: by === "week" ? plusDays(key, 6) : key };
}

/** Whether a row has not ended yet, or the range leaves some of its days out. */
export function isPartial(by: "day" | "week" | "month", key: string, shown: Days, today: string): boolean {
  const { since, until } = spanOf(by, key);
  return until >= today || (!!shown.since && since < shown.since) || (!!shown.until && until > shown.until);
}
