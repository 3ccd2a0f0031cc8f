// Makes rules, after showing what they would cover.
import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Actions } from "../api/generated";
import { useAction } from "../api/useAction";
import { revealAll } from "../text/reveal";
import { Confirm } from "../ui/confirm";
import { dialog } from "../ui/Dialog";
import { titles } from "./titles";
import { w } from "./words";

type Wanted = Actions["rules.add"]["params"];

export function offerRules(wanted: Wanted): void {
  dialog.value = <Allow wanted={wanted} />;
}

function Allow({ wanted }: { wanted: Wanted }) {
  const [project, setProject] = useState(wanted.project ?? "");
  const [minutes, setMinutes] = useState(0);
  const params = { ...wanted, project: project || null, minutes: minutes || null };
  const { result: coverage, error, stale } = useAction("rules.preview", params);
  const add = () => call("rules.add", params);
  return (
    <Confirm title={titles().always} submitTitle={titles().always} paused={!coverage || stale} work={add}>
      {error && <p class="red">{error}</p>}
      {wanted.preset && <p>{w().presets[wanted.preset]}</p>}
      {coverage && !wanted.preset && <Lines of={coverage.rules.map((rule) => rule.pattern)} />}
      {coverage?.rules.some((rule) => rule.pattern.endsWith(" *")) && <p class="muted">{w().anyArguments}</p>}
      <label>
        {w().where}
        <select class="field" value={project} onChange={(event) => setProject(event.currentTarget.value)}>
          {wanted.project && <option value={wanted.project}>{w().thisProject}</option>}
          <option value="">{w().everywhere}</option>
        </select>
      </label>
      <label>
        {w().howLong}
        <select class="field" value={minutes} onChange={(event) => setMinutes(Number(event.currentTarget.value))}>
          {Object.entries(w().lengths).map(([value, name]) => (
            <option value={value}>{name}</option>
          ))}
        </select>
      </label>
      {coverage && (
        <>
          <p>{w().answersNow(coverage.open.length)}</p>
          <Lines of={coverage.open} />
          <p>{w().saved(coverage.saved)}</p>
          <Lines of={coverage.examples} />
        </>
      )}
    </Confirm>
  );
}

function Lines({ of }: { of: string[] }) {
  return of.length ? <pre class="code">{revealAll(of.join("\n"))}</pre> : null;
}
