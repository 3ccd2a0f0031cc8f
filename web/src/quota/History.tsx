import { signal } from "@preact/signals";
import type { Series } from "../api/generated";
import { useAction } from "../api/useAction";
import { language } from "../i18n";
import { harnessTitle } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { useCommands } from "../ui/commands";
import { nextOf, Segments } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { percent } from "../ui/numbers";
import { Plot } from "../ui/Plot";
import { w } from "./words";

const DAY = 86400;
const WINDOW_SECONDS = { five_hour: 5 * 3600, seven_day: 7 * DAY };
const MARKS = [0.125, 0.375, 0.625, 0.875];

const span = signal<"1" | "7" | "30">("7");

export function History({ revision }: { revision: number }) {
  const outcome = useAction("quota.history", { days: Number(span.value) }, revision);
  useCommands([{ title: w().nextSpan, keys: ["d"], run: () => (span.value = nextOf(w().spans, span.value)) }]);
  return (
    <>
      <div class="line heading">
        <h2 class="grow">{w().history}</h2>
        <Segments label={w().span} titles={w().spans} value={span.value} set={(next) => (span.value = next)} />
      </div>
      <Loaded outcome={outcome}>
        {(all) => (
          <div class="cards">
            {[...Map.groupBy(all, (series) => `${harnessTitle(series)} · ${series.account}`)].map(
              ([title, windows]) => (
                <Account title={title} windows={windows} seconds={outcome.answers!.days! * DAY} />
              ),
            )}
            {!all.length && <p class="muted">{w().noHistory}</p>}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Account({ title, windows, seconds }: { title: string; windows: Series[]; seconds: number }) {
  const start = Date.now() / 1000 - seconds;
  const format = seconds > DAY ? ({ month: "short", day: "numeric" } as const) : ({ timeStyle: "short" } as const);
  const mark = (place: number) => new Date((start + place * seconds) * 1000).toLocaleString(language.value, format);
  return (
    <div class="card stack">
      <h3 class="clip">{reveal(title)}</h3>
      <Plot
        label={`${w().history}: ${title}`}
        levels={[0, 50, 100].map(percent)}
        marks={MARKS.map((place) => [place, mark(place)])}
      >
        <svg viewBox="0 0 1000 100" preserveAspectRatio="none">
          {windows.map((series) => (
            <Curve series={series} placeOf={(at) => ((at - start) / seconds) * 1000} />
          ))}
        </svg>
      </Plot>
      <p class="legend small muted">
        {windows.map(({ window }) => (
          <span>
            <i class={`tint-${window}`} /> {w().windows[window]}
          </span>
        ))}
      </p>
    </div>
  );
}

/** One stretch for each filling of the window. It ends at a reset, or where a whole window went by with no reading. */
function Curve({ series: { points, window }, placeOf }: { series: Series; placeOf: (at: number) => number }) {
  const stretches: [number, number][][] = [];
  points.forEach(([at, used], index) => {
    const [before, usedBefore] = points[index - 1] ?? [-Infinity, 0];
    if (used < usedBefore || at - before > WINDOW_SECONDS[window]) stretches.push([]);
    stretches.at(-1)!.push([placeOf(at), 100 - Math.min(used, 100)]);
  });
  return (
    <g class={`tint-${window}`}>
      <path class="area" d={stretches.map((each) => `M${each.join("L")}V100H${each[0]![0]}Z`).join("")} />
      <path d={stretches.map((each) => `M${each.join("L")}h0`).join("")} />
    </g>
  );
}
