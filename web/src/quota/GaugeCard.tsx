import { Clock } from "lucide-preact";
import type { Gauge, Spender } from "../api/generated";
import { t } from "../i18n";
import { harnessTitle } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { Meter, toneOfFill } from "../ui/inputs";
import { cost, percent } from "../ui/numbers";
import { Age, currentTime, epochOf, soon, timeLeft } from "../ui/time";
import { w } from "./words";

export const gaugeTitle = (gauge: Pick<Gauge, "harness" | "window">) =>
  `${harnessTitle(gauge)} · ${w().windows[gauge.window]}`;

export function GaugeCard({ gauge, spender }: { gauge: Gauge; spender?: Spender | null }) {
  const { used_percent: used, burn_percent_per_hour: burn, runs_out_at: runsOut } = gauge;
  const now = currentTime();
  const expired = gauge.expired || (!!gauge.resets_at && epochOf(gauge.resets_at) <= now);
  const when = (iso: string) =>
    [soon(epochOf(iso)), epochOf(iso) > now && w().within(timeLeft(epochOf(iso) - now))].filter(Boolean).join(", ");
  const peakLeft = gauge.peak_until ? epochOf(gauge.peak_until) - now : 0;
  const basis = (field: keyof Gauge) => w().bases[gauge.basis[field] ?? "estimated"];
  const forecast = used >= 100 ? w().spent : runsOut ? when(runsOut) : burn === null ? t().unknown : w().lasts;
  const secondsLeft = runsOut ? Math.max(epochOf(runsOut) - now, 0) : 0;
  const lasts =
    used >= 100 ? w().spent : runsOut ? w().lastsFor(timeLeft(secondsLeft)) : burn === null ? "" : w().lasts;
  const share = spender && (spender.share ? percent(spender.share * 100) : cost(spender.cost_usd));
  const facts: [keyof Gauge, string, string, tone?: string][] = [
    ["used_percent", w().used, percent(used)],
    ["resets_at", w().resets, gauge.resets_at ? when(gauge.resets_at) : t().unknown],
    ["burn_percent_per_hour", w().burn, burn === null ? t().unknown : w().perHour(percent(burn))],
    ["runs_out_at", w().runsOut, forecast, used >= 100 ? "red" : runsOut ? "amber" : ""],
    ["biggest_spender", w().spender, spender ? `${spender.project ?? spender.session.slice(0, 8)} · ${share}` : "—"],
  ];
  return (
    <article class="card stack" aria-label={gaugeTitle(gauge)}>
      <div class="line">
        <h2>{gaugeTitle(gauge)}</h2>
        <span class="clip grow small muted">{reveal([gauge.account, gauge.tier].filter(Boolean).join(" · "))}</span>
        <span class="gauge small muted" title={w().readAgo}>
          <Clock /> <Age since={epochOf(gauge.observed_at)} />
        </span>
      </div>
      {peakLeft > 0 && <p class="small amber">{w().peak(w().within(timeLeft(peakLeft)))}</p>}
      {expired ? (
        <p class="muted">{w().expired}</p>
      ) : (
        <>
          <p class="line baseline">
            <span class="figure">{w().left(percent(Math.max(100 - used, 0)))}</span>
            <span class={`grow ${used >= 100 ? "red" : runsOut ? "amber" : "muted"}`}>{lasts}</span>
          </p>
          <Meter fraction={used / 100} tone={toneOfFill(used / 100)} />
          <dl class="facts">
            {facts.map(([field, title, value, tone]) => (
              <div>
                <dt class="muted">{title}</dt>
                <dd class={tone} title={field === "biggest_spender" ? spender?.session : undefined}>
                  {reveal(value)}
                </dd>
                <dd class="small muted">{basis(field)}</dd>
              </div>
            ))}
          </dl>
        </>
      )}
    </article>
  );
}
