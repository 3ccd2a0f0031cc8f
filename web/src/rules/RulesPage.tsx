import { Pause, Play, Trash2 } from "lucide-preact";
import { call } from "../api/client";
import { useAction, useEventCount } from "../api/useAction";
import { reveal, revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { Warning } from "../ui/Detail";
import { Page } from "../ui/Page";
import { moment } from "../ui/time";
import { offerRules } from "./Allow";
import { titles } from "./titles";
import { w } from "./words";

const PRESETS = ["reads", "checks"] as const;

export function RulesPage() {
  const revision = useEventCount("rules.changed");
  const { result: book, error } = useAction("rules.list", {}, revision);
  const { result: suggestions = [] } = useAction("rules.suggest", {}, revision);
  const { rules = [], paused = false } = book ?? {};
  const unused = PRESETS.filter((name) => !rules.some((rule) => rule.preset && rule.pattern === name && !rule.project));
  const toggle = () => call("rules.pause", { paused: !paused });
  const tools = (paused || rules.length > 0) && (
    <Button title={paused ? w().resume : w().pause} icon={paused ? Play : Pause} run={toggle} />
  );
  return (
    <Page title={titles().rules} tools={tools}>
      {error && <Warning text={error} tone="red" />}
      {paused && <Warning text={w().paused} />}
      {book && !rules.length && <p class="muted">{w().none}</p>}
      <ul class="records">
        {rules.map(({ id, decision, pattern, preset, project, expires_at, reason }) => (
          <li key={id}>
            <b class={decision === "allow" ? "green" : "red"}>{w().decisions[decision]}</b>
            <div class="grow">
              {preset ? w().presets[pattern as (typeof PRESETS)[number]] : <code>{revealAll(pattern)}</code>}
              <p class="small muted">
                {reveal(
                  [project ?? w().everywhere, expires_at && w().until(moment(expires_at)), reason]
                    .filter(Boolean)
                    .join(" · "),
                )}
              </p>
            </div>
            <Button title={w().remove} icon={Trash2} look="quiet square" run={() => call("rules.remove", { id })} />
          </li>
        ))}
      </ul>
      {book && unused.length + suggestions.length > 0 && <h2>{w().suggested}</h2>}
      <ul class="records">
        {book &&
          unused.map((preset) => (
            <li key={preset}>
              <div class="grow">
                {w().presets[preset]}
                {suggestions.map(
                  (each) => each.preset === preset && <p class="small muted">{w().saved(each.saved)}</p>,
                )}
              </div>
              <Button title={w().turnOn} run={() => offerRules({ preset })} />
            </li>
          ))}
        {suggestions
          .filter(({ preset }) => !preset)
          .map(({ patterns, project, saved }) => (
            <li key={`${project} ${patterns}`}>
              <div class="grow">
                <code>{revealAll(patterns.join(", "))}</code>
                <p class="small muted">{reveal(`${project} · ${w().saved(saved)}`)}</p>
              </div>
              <Button title={titles().always} run={() => offerRules({ patterns, project })} />
            </li>
          ))}
      </ul>
    </Page>
  );
}
