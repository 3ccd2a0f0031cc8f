import { call } from "../api/client";
import type { Shift } from "../api/generated";
import { LanesChoice } from "../runs/facts";
import { ask, listOf, numberOf } from "../ui/ask";
import { stored } from "../ui/stored";
import { w } from "./words";

const lastUntil = stored("shift.until", "07:00");

/** It opens with the terms of the last shift or preflight. */
export function askTerms(last: Shift | null, checkOnly: boolean): void {
  const terms = last?.terms;
  const weekly = terms?.weekly_reserve_percent === terms?.reserve_percent ? "" : terms?.weekly_reserve_percent;
  const amount = (label: string, value: unknown, hint?: string) =>
    ({ label, kind: "number", value: String(value ?? ""), hint, required: !hint, half: true }) as const;
  ask({
    title: w().terms,
    submitTitle: checkOnly ? w().runCheck : w().begin,
    intro: <p class="muted">{checkOnly ? w().checkHelp : w().termsHelp}</p>,
    fields: {
      until: { label: w().until, value: lastUntil.value, hint: w().timeHint, required: true, half: true },
      budget: amount(w().budget, terms?.budget_usd, w().none),
      reserve: amount(w().reserve, terms?.reserve_percent ?? 20),
      weekly: amount(w().weeklyReserve, weekly, w().same),
      lanes: { label: w().lanes, value: terms?.lanes.join(", "), Control: LanesChoice },
      blind: amount(w().blindRuns, terms?.blind_runs ?? 8),
      initiative: { label: w().initiative, kind: "tick", value: terms?.initiative ? "yes" : "" },
    },
    async work(given) {
      await call("shift.start", {
        until: given.until,
        budget_usd: numberOf(given.budget),
        reserve_percent: numberOf(given.reserve),
        weekly_reserve_percent: numberOf(given.weekly),
        lanes: listOf(given.lanes),
        blind_runs: numberOf(given.blind),
        initiative: !!given.initiative,
        check_only: checkOnly,
      });
      lastUntil.value = given.until;
    },
  });
}
