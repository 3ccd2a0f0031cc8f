// How a run is shown and started, wherever that is.
import { Pause, Play, Square } from "lucide-preact";
import { call } from "../api/client";
import type { Run } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import type { Field } from "../ui/ask";
import { confirm } from "../ui/confirm";
import { Part, type Offered } from "../ui/Detail";
import { dollars } from "../ui/numbers";
import { go, href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { moment, timeLeft } from "../ui/time";
import { reveal } from "../text/reveal";
import { isActive, runs } from "./state";
import { w } from "./words";

const LISTED_RUNS = 10;
const LIKE = { running: "working", waiting: "waiting", success: "done", limit: "limit", cancelled: "ended" } as const;

export const stateOf = (run: Run) => run.outcome ?? run.status;
export const costOf = ({ cost_usd }: { cost_usd: number | null }) => (cost_usd === null ? "" : dollars(cost_usd));
export const lengthOf = (run: Pick<Run, "started_at" | "ended_at">) =>
  run.ended_at ? timeLeft(run.ended_at - run.started_at) : "";
export const showRun = (run: Run) => go("runs", runs.add(run));

export function RunIcon({ run }: { run: Run }) {
  if (run.status === "paused") return <Pause class="muted" />;
  return <StatusIcon of={LIKE[stateOf(run) as keyof typeof LIKE] ?? "error"} />;
}

export function controlsOf(run: Run | undefined): Offered[] {
  if (!run || !isActive(run)) return [];
  const { id } = run;
  return [
    run.status === "paused"
      ? { title: w().carryOn, keys: ["p"], icon: Play, run: () => call("runs.continue", { id }) }
      : { title: w().pause, keys: ["p"], icon: Pause, run: () => call("runs.pause", { id }) },
    {
      title: w().stopRun,
      keys: ["x"],
      icon: Square,
      run: () => confirm(w().stopRun, reveal(w().stopRunHelp(run.name)), t().stop, () => call("runs.cancel", { id })),
    },
  ];
}

export function RunLinks({ runs }: { runs: Run[] }) {
  if (!runs.length) return null;
  return (
    <Part title={t().runs}>
      <div>
        {runs.slice(0, LISTED_RUNS).map((run) => (
          <a class="line entry" key={run.id} href={href("runs", run.id)}>
            <RunIcon run={run} /> <span>{w().states[stateOf(run)]}</span>
            <span class="clip grow muted">{reveal(run.activity ?? run.result.split("\n", 1)[0]!)}</span>
            <span class="age">{moment(run.started_at)}</span>
          </a>
        ))}
      </div>
    </Part>
  );
}

const LaneOptions = () => useLaneOptions(w().usual);

/** The options of a choice of lane. `none` names the empty one. */
export function useLaneOptions(none: string) {
  const lanes = useAction("runs.lanes", {}).result?.lanes ?? {};
  return (
    <>
      <option value="">{none}</option>
      {Object.entries(lanes).map(([name, { billing }]) => (
        <option value={name}>
          {name} · {w().billings[billing ?? "subscription"]}
        </option>
      ))}
    </>
  );
}

export const laneField = (half = false): Field => ({ label: w().laneChoice, Options: LaneOptions, half });
export const budgetField = (): Field => ({ label: w().budgetField, kind: "number", hint: w().usual, half: true });
