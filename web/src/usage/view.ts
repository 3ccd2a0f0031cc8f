// What the Usage page shows. All of it is in the address.
import { route, setView, viewOf } from "../ui/route";
import { dayOf, daysBefore, daysOf, isDay, type Days } from "./ranges";
import type { Grouping } from "./rows";
import { w } from "./words";

export const FILTERS = ["session", "project", "branch", "model", "harness"] as const;
export type Filter = (typeof FILTERS)[number];
export type UsageView = ReturnType<typeof usageView>;

export function usageView() {
  const { view } = route.value;
  const today = dayOf(new Date());
  const range = viewOf("range", w().ranges, "30d");
  const chosen: Days = { since: isDay(view.since) ? view.since : null, until: isDay(view.until) ? view.until : null };
  const days = range === "custom" ? chosen : daysOf(range, today);
  return {
    by: viewOf<Grouping>("by", w().groupings, "day"),
    measure: viewOf("measure", w().measures, "cost"),
    stack: viewOf("stack", w().stacks, "model"),
    range,
    today,
    days,
    before: daysBefore(range, days),
    filters: Object.fromEntries(FILTERS.flatMap((name) => (view[name] ? [[name, view[name]]] : []))) as Partial<
      Record<Filter, string>
    >,
  };
}

/** Looks into a day by its sessions, and into a week or a month by its days. */
export const showDays = ({ since, until }: Days) =>
  setView({ range: "custom", since, until, by: since === until ? "session" : "day" });
