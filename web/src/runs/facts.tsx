// How a run is shown and started, wherever that is.
import { Pause, Play, Square } from "lucide-preact";
import { call } from "../api/client";
import type { Run } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { listOf, type Field } from "../ui/ask";
import { confirm } from "../ui/confirm";
import { Part, type Offered } from "../ui/Detail";
import { dollars } from "../ui/numbers";
import { go, href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { stored } from "../ui/stored";
import { moment, timeLeft } from "../ui/time";
import { reveal } from "../text/reveal";
import { isActive, runs } from "./state";
import { w } from "./words";

export { folderField, Folders } from "../ui/folders";

const LISTED_RUNS = 10;
const REMEMBERED_CHECKS = 30;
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

/** The last check that was given in each folder, the latest first. */
const lastChecks = stored<[folder: string, check: string][]>("checks", []);

export function rememberCheck(folder: string, check: string): void {
  const others = lastChecks.value.filter(([each]) => each !== folder).slice(0, REMEMBERED_CHECKS);
  lastChecks.value = check.trim() ? [[folder, check], ...others] : others;
}

const LastChecks = () => (
  <>
    {[...new Set(lastChecks.value.map(([, check]) => check))].map((check) => (
      <option value={check} />
    ))}
  </>
);

/** With the name of the form's field for a folder, it starts as the last check that was given in that folder. */
export function checkField(folderField?: string): Field {
  const field = { label: w().check, hint: w().checkHint, Suggestions: LastChecks };
  if (!folderField) return field;
  return { ...field, usual: (given) => lastChecks.value.find(([folder]) => folder === given[folderField])?.[1] };
}

/** Chooses any number of lanes. Its value is their names, with commas. */
export function LanesChoice({ value, set }: { value: string; set: (value: string) => void }) {
  const chosen = listOf(value);
  const names = new Set([...Object.keys(useAction("runs.lanes", {}).result?.lanes ?? {}), ...chosen]);
  const toggled = (name: string) =>
    chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name];
  return (
    <div class="stack picked">
      <span class="soft">{w().lanes}</span>
      <div class="chips">
        {[...names].map((name) => (
          <button type="button" aria-pressed={chosen.includes(name)} onClick={() => set(toggled(name).join(", "))}>
            {name}
          </button>
        ))}
      </div>
    </div>
  );
}

export const laneField = (half = false): Field => ({ label: w().laneChoice, Options: LaneOptions, half });
export const budgetField = (): Field => ({ label: w().budgetField, kind: "number", hint: w().usual, half: true });
