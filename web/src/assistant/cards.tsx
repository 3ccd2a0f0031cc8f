// What waits for the user, and the build under way.
import { Check, ExternalLink, Hammer, CircleStop, X } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../api/client";
import type { AssistantBuild, Pending, PendingSpan } from "../api/generated";
import { t } from "../i18n";
import { BuildTree } from "../runs/BuildTree";
import { reveal } from "../text/reveal";
import { Button, Keys } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { useSettled } from "../ui/useSettled";
import { hush } from "./speaker";
import { dismissedBuild } from "./state";
import { w } from "./words";

export function PendingCard({ pending: { id, kind, title, detail, options, until, spans } }: { pending: Pending }) {
  const paused = !useSettled(false);
  const labels = [...new Set(spans.map(labelOf))].filter(Boolean);
  function decide(accept: boolean, option = 0) {
    hush();
    return call("assistant.decide", { id, accept, option });
  }
  return (
    <section class="pending card stack" aria-label={w().waits}>
      <h2>{reveal(title)}</h2>
      {detail && (
        <pre class="verbatim" tabIndex={0}>
          {spans.length ? spans.map((span, at) => <Span key={at} span={span} labels={labels} />) : reveal(detail)}
        </pre>
      )}
      {labels.length > 0 && (
        <ol class="sources small">
          {labels.map((label, at) => (
            <li key={label} data-number={at + 1}>
              {reveal(label)}
            </li>
          ))}
        </ol>
      )}
      {options.length > 0 && (
        <div class="picks">
          {options.map((option, at) => {
            const keys = at < 9 ? [`${at + 1}`] : [];
            return (
              <Button key={at} title={option.label} keys={keys} paused={paused} run={() => decide(true, at)}>
                <b>{reveal(option.label)}</b> <span class="grow muted">{reveal(option.detail)}</span>
                <Keys keys={keys[0]} />
              </Button>
            );
          })}
        </div>
      )}
      <div class="buttons">
        {kind !== "picker" && (
          <Button
            title={kind === "staged" ? w().sendNow : w().confirm}
            keys={["a"]}
            deliberate
            icon={Check}
            look="primary"
            paused={paused}
            run={() => decide(true)}
          />
        )}
        <Button title={t().cancel} keys={["d"]} run={() => decide(false)} />
        {kind === "staged" && until && <Countdown until={until} />}
      </div>
    </section>
  );
}

const labelOf = ({ source, copied }: PendingSpan) => (source ? w()[copied ? "copiedFrom" : "swayedBy"](source) : "");

/** Its number is drawn by the style sheet, so that it is never taken for part of the text. */
function Span({ span, labels }: { span: PendingSpan; labels: string[] }) {
  if (!span.source) return <>{reveal(span.text)}</>;
  const words = span.text.trimStart();
  return (
    <>
      {reveal(span.text.slice(0, -words.length))}
      <span class={span.copied ? "traced copied" : "traced"} data-number={labels.indexOf(labelOf(span)) + 1}>
        {reveal(words)}
      </span>
    </>
  );
}

function Countdown({ until }: { until: number }) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  return (
    <span class="small amber" role="timer">
      {w().sendsIn(Math.max(Math.ceil(until - Date.now() / 1000), 0))}
    </span>
  );
}

export function BuildCard({ building: { build, url } }: { building: AssistantBuild }) {
  const stop = () => confirm(w().stopBuild, w().stopBuildHelp, t().stop, () => call("builds.cancel", { id: build.id }));
  return (
    <section class="hud card" aria-label={w().build}>
      <div class="line">
        <Hammer class="muted" />
        <h2 class="clip grow">{reveal(build.primitive)}</h2>
        {url && (
          <a class="button primary" href={url} target="_blank" rel="noopener noreferrer">
            <ExternalLink /> {w().openBuild}
          </a>
        )}
        {build.ended_at ? (
          <Button title={t().close} icon={X} look="quiet square" run={() => (dismissedBuild.value = build.id)} />
        ) : (
          <Button title={w().stopBuild} icon={CircleStop} look="quiet square" run={stop} />
        )}
      </div>
      <BuildTree tree={build.tree} />
    </section>
  );
}
