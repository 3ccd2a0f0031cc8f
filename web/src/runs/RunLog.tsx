import { call } from "../api/client";
import type { Run } from "../api/generated";
import { Thread } from "../conversation/Thread";
import { t } from "../i18n";
import { Code } from "../text/Code";
import { reveal } from "../text/reveal";
import { Age, soon } from "../ui/time";
import { lengthOf, RunIcon, stateOf } from "./facts";
import { runs } from "./state";
import { w } from "./words";

export function RunLog({ id }: { id: string | null }) {
  const { result, error } = runs.use();
  const run = result?.get(id ?? "");
  if (run) return <Log key={id} run={run} />;
  return <p class="empty">{!id ? w().noRunYet : result ? w().runGone : (error ?? t().loading)}</p>;
}

function Log({ run }: { run: Run }) {
  // A supervisor that was lost wrote no last line, and a box that was not ticked is told of only in the result.
  const untold = run.outcome === "lost" || !run.log_size || (run.kind === "todo" && run.outcome === "success");
  return (
    <Thread
      source={{ page: (paging) => call("runs.log", { id: run.id, ...paging }), version: run.log_size, sized: true }}
    >
      {run.structured != null && <Code text={JSON.stringify(run.structured, null, 2)} language="json" />}
      <p class="line">
        <RunIcon run={run} /> <span>{w().states[stateOf(run)]}</span>
        {run.ended_at ? <span class="age">{lengthOf(run)}</span> : <Age since={run.started_at} />}
        <span class="clip muted" title={untold ? run.result : undefined}>
          {reveal(run.resets_at ? t().resetsAt(soon(run.resets_at)) : (run.activity ?? (untold ? run.result : "")))}
        </span>
      </p>
    </Thread>
  );
}
