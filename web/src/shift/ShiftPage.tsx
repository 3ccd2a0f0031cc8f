import { CircleStop, ListChecks, Moon } from "lucide-preact";
import { call } from "../api/client";
import type { Shift } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { Stopped, useStopped } from "../fleet/Stopped";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { confirm } from "../ui/confirm";
import { Actions } from "../ui/Detail";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { moment } from "../ui/time";
import { Lessons } from "./Lessons";
import { Preflight } from "./Preflight";
import { Progress } from "./Progress";
import { Report } from "./Report";
import { askTerms } from "./terms";
import { Timers } from "./Timers";
import { w } from "./words";

const TONES = { preflight: "blue", checked: "green", refused: "red", on: "violet", closing: "amber", over: "muted" };
const isAtWork = (shift?: Shift | null) => shift?.state === "on" || shift?.state === "closing";

export function ShiftPage() {
  const outcome = useAction("shift.state", {}, useEventCount("shift.changed"));
  const isStopped = useStopped();
  return (
    <Page title={t().shift}>
      <Loaded outcome={outcome}>{(shift) => <Standing shift={shift} />}</Loaded>
      {isStopped && <Stopped />}
      <Report title={isAtWork(outcome.result) ? w().reportSoFar : w().report} />
      <Timers />
      <Lessons />
    </Page>
  );
}

function Standing({ shift }: { shift: Shift | null }) {
  const state = shift?.state;
  const works = isAtWork(shift);
  const idle = !works && state !== "preflight";
  const stop = () => confirm(w().stopTitle, w().stopHelp, w().end, () => call("shift.stop", {}));
  return (
    <>
      <div class="card standing">
        <Moon class={state ? TONES[state] : "muted"} />
        <div class="grow" aria-live="polite">
          <h2>{state ? w().states[state] : w().off}</h2>
          <p class="muted">
            {shift
              ? reveal([moment(shift.ended_at ?? shift.started_at), shift.reason].filter(Boolean).join(" · "))
              : w().offHelp}
          </p>
        </div>
        <div class="buttons">
          <Actions
            offered={[
              idle && { title: w().check, keys: ["p"], icon: ListChecks, run: () => askTerms(shift, true) },
              idle && { title: w().start, keys: ["s"], look: "primary", run: () => askTerms(shift, false) },
              !idle && state !== "closing" && { title: w().stop, keys: ["x"], icon: CircleStop, run: stop },
            ]}
          />
        </div>
      </div>
      {shift && works && <Progress shift={shift} />}
      {shift && state !== "over" && <Preflight findings={shift.findings} brief={works} />}
    </>
  );
}
