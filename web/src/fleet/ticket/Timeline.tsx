import type { TimelineStep } from "../../api/generated";
import { reveal } from "../../text/reveal";
import { Part } from "../../ui/Detail";
import { dollars } from "../../ui/numbers";
import { href } from "../../ui/route";
import { moment } from "../../ui/time";
import { w as fleetWords } from "../words";
import { Fact, judgeName, type Tone } from "./Evidence";
import { w } from "./words";

/** Each attempt's work, checks and verdicts, oldest first. */
export function Timeline({ steps }: { steps: TimelineStep[] }) {
  if (!steps.length) return null;
  return (
    <Part title={w().timeline}>
      <ol class="observed" aria-label={w().timeline}>
        {steps.map((step, at) => (
          <>
            {step.attempt !== steps[at - 1]?.attempt && <li class="small muted">{fleetWords().round(step.attempt)}</li>}
            <Fact tone={toneOf(step)}>
              <p class="line">
                {step.run ? (
                  <a class="link" href={href("runs", step.run)}>
                    {titleOf(step)}
                  </a>
                ) : (
                  <span>{titleOf(step)}</span>
                )}
                <span class="clip grow muted">{step.kind === "verdict" ? judgeName(step.by) : reveal(step.by)}</span>
                {step.cost_usd > 0 && <span class="age">{dollars(step.cost_usd)}</span>}
                <span class="age">{moment(step.at)}</span>
              </p>
              {step.text && <p class="soft">{reveal(step.text)}</p>}
            </Fact>
          </>
        ))}
      </ol>
    </Part>
  );
}

function toneOf({ passed, kind }: TimelineStep): Tone {
  if (passed === null) return kind === "work" ? "muted" : "amber";
  return passed ? "green" : "red";
}

function titleOf({ kind, passed }: TimelineStep): string {
  if (kind === "work") return w().worked;
  if (kind === "merge") return fleetWords().states.merged;
  if (kind === "check") return passed ? w().checked : w().notChecked;
  if (passed === null) return w().passedOn;
  return fleetWords().rulings[passed ? "go" : "no_go"];
}
