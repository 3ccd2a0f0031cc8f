// The names and measures of a report's rows.
import type { ReportParams, Spend, SpendRow } from "../api/generated";
import { language } from "../i18n";
import { harnessTitle } from "../sessions/facts";
import { compact, cost } from "../ui/numbers";
import type { Days } from "./ranges";

export type Grouping = NonNullable<ReportParams["by"]>;
export type Measure = "cost" | "tokens";
export type Timed = "day" | "week" | "month" | "block";

/** Each session's title, by its id. */
export type Titles = ReadonlyMap<string, string | null>;

const MOST_COLUMNS = 400;

export const isTimed = (by: Grouping): by is Timed => ["day", "week", "month", "block"].includes(by);

export const kindsOf = (spend: Spend) => ({
  input: spend.input,
  output: spend.output,
  cacheWrite: spend.cache_write_5m + spend.cache_write_1h,
  cacheRead: spend.cache_read,
});
export const tokensOf = (spend: Spend) => Object.values(kindsOf(spend)).reduce((sum, count) => sum + count);
export const costOf = (spend: Spend) => cost(spend.cost_usd, spend.unpriced_requests > 0);
export const amountOf = (spend: Spend, measure: Measure) =>
  measure === "cost" ? (spend.cost_usd ?? 0) : tokensOf(spend);
export const figureOf = (spend: Spend, measure: Measure) =>
  measure === "cost" ? costOf(spend) : compact(tokensOf(spend));

/** A day's key is a date, which no time zone may shift. */
export function nameOf(by: Grouping, key: string, brief = false): string {
  if (by === "harness") return harnessTitle({ harness: key });
  if (by === "session") return key.slice(0, 8);
  if (!isTimed(by)) return key;
  const date = new Date(key);
  const year = by === "month" || (!brief && date.getUTCFullYear() !== new Date().getFullYear()) ? "numeric" : undefined;
  const day = { year, month: "short", day: by === "month" ? undefined : "numeric" } as const;
  const time = brief ? {} : ({ hour: "numeric", minute: "2-digit" } as const);
  const rest = by === "block" ? time : { timeZone: "UTC" };
  return date.toLocaleString(language.value, { ...day, ...rest });
}

export const labelOf = (by: Grouping, row: SpendRow, titles: Titles) =>
  (by === "session" && titles.get(row.key)) || nameOf(by, row.key);

export const qualifierOf = (row: SpendRow) =>
  [row.project, row.harness && harnessTitle(row)].filter(Boolean).join(" · ");

/** The latest rows, with a gap for each day, week or month in which nothing was spent. */
export function columnsOf(by: Timed, rows: SpendRow[], days: Days): { key: string; row?: SpendRow }[] {
  if (by === "block") return rows.slice(-MOST_COLUMNS).map((row) => ({ key: row.key, row }));
  const byKey = new Map(rows.map((row) => [row.key, row]));
  const first = (by === "day" && days.since) || rows[0]!.key;
  const last = (by === "day" && days.until) || rows.at(-1)!.key;
  const columns = [];
  for (const date = new Date(last); date >= new Date(first) && columns.length < MOST_COLUMNS;) {
    const key = date.toISOString().slice(0, last.length);
    columns.unshift({ key, row: byKey.get(key) });
    if (by === "month") date.setUTCMonth(date.getUTCMonth() - 1);
    else date.setUTCDate(date.getUTCDate() - (by === "week" ? 7 : 1));
  }
  return columns;
}
