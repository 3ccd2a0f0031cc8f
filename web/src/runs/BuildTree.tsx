import type { Step } from "../api/generated";
import { reveal } from "../text/reveal";
import { href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { costOf, lengthOf } from "./facts";
import { runs } from "./state";
import { w } from "./words";

const LIKE = { pending: "idle", running: "working", done: "done", failed: "error" } as const;

export const StepIcon = ({ step }: { step: Step }) => <StatusIcon of={LIKE[step.status]} />;

/** A build's progress, with what each step is doing now. A step that has a run links to its log. */
export function BuildTree({ tree }: { tree: Step }) {
  return (
    <ul aria-label={w().progress}>
      <Branch step={tree} />
    </ul>
  );
}

function Branch({ step }: { step: Step }) {
  const run = runs.use().result?.get(step.run ?? "");
  const line = (
    <>
      <StepIcon step={step} /> <span class="unseen">{w().steps[step.status]}</span>
      <span class="clip">{reveal(step.title)}</span>
      <span class="clip grow muted">{reveal(run?.activity ?? "")}</span>
      {run && <span class="age">{[lengthOf(run), costOf(run)].filter(Boolean).join(" · ")}</span>}
    </>
  );
  const isCause = step.note && !step.steps.some((inner) => inner.status === "failed");
  return (
    <li>
      {run ? (
        <a class="line entry" href={href("runs", run.id)}>
          {line}
        </a>
      ) : (
        <p class="line entry">{line}</p>
      )}
      {isCause && <p class="small red verbatim cause">{reveal(step.note)}</p>}
      {step.steps.length > 0 && (
        <ul class="tree">
          {step.steps.map((inner) => (
            <Branch step={inner} />
          ))}
        </ul>
      )}
    </li>
  );
}
