// A shift that is on, against its terms.
import type { Gauge, Shift } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { gaugeTitle } from "../quota/GaugeCard";
import { runs } from "../runs/state";
import { Meter, toneOfFill } from "../ui/inputs";
import { cost, dollars, percent } from "../ui/numbers";
import { currentTime, soon, timeLeft } from "../ui/time";
import { w } from "./words";

export function Progress({ shift }: { shift: Shift }) {
  const { stop_at: stopAt, budget_usd: budget, reserve_percent, weekly_reserve_percent } = shift.terms;
  const gauges = useAction("quota.list", { spenders: false }, useEventCount("quota.changed")).result ?? [];
  const active = [...(runs.use().result?.values() ?? [])].filter((run) => run.trigger === "fleet" && !run.ended_at);
  const remote = useAction("fleet.machines", {}, useEventCount("fleet.visit")).result;
  const spent = active.reduce((sum, run) => sum + (run.cost_usd ?? 0), shift.cost_usd + (remote?.cost_usd ?? 0));
  const now = currentTime();
  return (
    <>
      <ul class="tiles three">
        <Tile title={w().timeLeft} figure={timeLeft(stopAt - now)} note={w().till(soon(stopAt))}>
          {(now - shift.started_at) / (stopAt - shift.started_at)}
        </Tile>
        <Tile
          title={w().spent}
          figure={cost(spent, shift.unpriced_runs > 0)}
          note={budget ? w().of(dollars(budget)) : w().noBudget}
        >
          {budget ? spent / budget : undefined}
        </Tile>
        <Tile title={w().atWork} figure={String(active.length + (remote?.runs ?? 0))} note={w().started(shift.runs)} />
      </ul>
      <ul class="cards">
        {gauges.map((gauge) => (
          <Reserve gauge={gauge} reserve={gauge.window === "seven_day" ? weekly_reserve_percent : reserve_percent} />
        ))}
      </ul>
    </>
  );
}

function Tile({ title, figure, note, children }: { title: string; figure: string; note: string; children?: number }) {
  return (
    <li class="card">
      <p class="small muted">{title}</p>
      <p class="line baseline">
        <span class="figure">{figure}</span> <span class="clip muted">{note}</span>
      </p>
      {children !== undefined && <Meter fraction={Math.max(children, 0)} />}
    </li>
  );
}

function Reserve({ gauge, reserve }: { gauge: Gauge; reserve: number }) {
  const used = gauge.expired ? 0 : gauge.used_percent;
  const room = 100 - reserve - used;
  return (
    <li class="card stack reserve">
      <p class="line">
        <b class="clip grow">{gaugeTitle(gauge)}</b> {!gauge.expired && <span>{percent(used)}</span>}
      </p>
      <div class="track">
        <Meter fraction={used / 100} tone={toneOfFill(used / (100 - reserve))} />
        <i style={{ width: `${reserve}%` }} />
      </div>
      <p class="line small muted">
        <span class={`clip grow ${room > 0 ? "" : "red"}`}>
          {gauge.expired ? w().unread : room > 0 ? w().room(percent(room)) : w().inReserve}
        </span>
        <span>{w().keeps(percent(reserve))}</span>
      </p>
    </li>
  );
}
