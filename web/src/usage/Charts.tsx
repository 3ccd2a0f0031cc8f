import { useState } from "preact/hooks";
import type { SpendRow } from "../api/generated";
import { reveal } from "../text/reveal";
import { compact, dollars } from "../ui/numbers";
import { Plot } from "../ui/Plot";
import { daysBetween, isPartial, plusDays, spanOf } from "./ranges";
import { amountOf, columnsOf, figureOf, kindsOf, labelOf, nameOf, qualifierOf } from "./rows";
import type { Measure, Timed, Titles } from "./rows";
import { showDays, type UsageView } from "./view";
import { w } from "./words";

const LEVELS = 4;
const MARKS = 4;
const RANKED = 8;
const TINTS = ["cost", "input", "output", "cacheWrite", "fifth"];

/** One layer of the bars. */
interface Series {
  name: string;
  tint: string;
  amountIn: (row: SpendRow) => number;
}

interface TimelineProps {
  view: UsageView;
  by: Timed;
  rows: SpendRow[];
  earlier?: SpendRow[];
}

export function Timeline({ view, by, rows, earlier }: TimelineProps) {
  const { measure, days, before, today } = view;
  const [pointed, setPointed] = useState<SpendRow>();
  const columns = columnsOf(by, rows, days);
  const series = seriesOf(rows, measure);
  // Only days line up one to one with those of the period before.
  const shift = by === "day" && before?.since && days.since ? daysBetween(days.since, before.since) : 0;
  const earlierAmounts = new Map(shift ? earlier?.map((row) => [row.key, amountOf(row, measure)]) : []);
  const peak = rows.reduce((a, b) => (amountOf(b, measure) > amountOf(a, measure) ? b : a));
  const step = roundedUp((Math.max(amountOf(peak, measure), ...earlierAmounts.values()) || 1) / LEVELS);
  const height = (amount: number) => ({ height: `${(amount / step / LEVELS) * 100}%` });
  const level = (amount: number) =>
    measure === "tokens" ? compact(amount) : step < 1 ? dollars(amount) : `$${compact(amount)}`;
  const every = Math.ceil(columns.length / MARKS);
  const isCut = (row: SpendRow) => (by === "block" ? !!row.active : isPartial(by, row.key, days, today));
  const told = pointed && rows.includes(pointed) ? pointed : peak;
  const caption = [told !== pointed && w().peak, nameOf(by, told.key), qualifierOf(told), isCut(told) && w().partial]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Plot
        label={`${w().measures[measure]}. ${caption}: ${figureOf(told, measure)}`}
        levels={Array.from({ length: LEVELS + 1 }, (_, index) => level(index * step))}
        marks={columns.flatMap(({ key }, index) =>
          index % every === Math.floor(every / 3)
            ? [[(index + 0.5) / columns.length, nameOf(by, key, true)] as [number, string]]
            : [],
        )}
      >
        <div class="columns" onPointerLeave={() => setPointed(undefined)}>
          {columns.map(({ key, row }) => (
            <div
              onPointerEnter={() => setPointed(row)}
              onClick={row && by !== "block" ? () => showDays(spanOf(by, key)) : undefined}
              class={row && by !== "block" ? "opens" : undefined}
            >
              {earlierAmounts.size > 0 && (
                <span class="earlier" style={height(earlierAmounts.get(plusDays(key, shift)) ?? 0)} />
              )}
              {row && (
                <span class={isCut(row) ? "amount partial" : "amount"} style={height(amountOf(row, measure))}>
                  <Layers row={row} series={series} />
                </span>
              )}
            </div>
          ))}
        </div>
      </Plot>
      <p class="legend small muted">
        <span class="grow">
          {caption} <b class="strong">{figureOf(told, measure)}</b>
        </span>
        <Legend series={series} />
        {earlierAmounts.size > 0 && (
          <span>
            <i class="tint-earlier" /> {w().periodBefore}
          </span>
        )}
      </p>
    </>
  );
}

export function Ranking({
  view: { by, measure },
  rows,
  titles,
}: {
  view: UsageView;
  rows: SpendRow[];
  titles: Titles;
}) {
  const top = rows.toSorted((a, b) => amountOf(b, measure) - amountOf(a, measure)).slice(0, RANKED);
  const most = amountOf(top[0]!, measure) || 1;
  const series = seriesOf(top, measure);
  return (
    <>
      <ol class="ranking">
        {top.map((row) => (
          <li>
            <span class="clip">
              {reveal(labelOf(by, row, titles))} <span class="muted">{reveal(qualifierOf(row))}</span>
            </span>
            <span class="amount" style={{ width: `${(amountOf(row, measure) / most) * 100}%` }}>
              <Layers row={row} series={series} />
            </span>
            <span>{figureOf(row, measure)}</span>
          </li>
        ))}
      </ol>
      <p class="legend small muted">
        <Legend series={series} />
      </p>
    </>
  );
}

/** The largest models or projects and the rest, if the rows are stacked. Otherwise the kinds of token, or one layer. */
function seriesOf(rows: SpendRow[], measure: Measure): Series[] {
  const totals = new Map<string, number>();
  for (const [name, spend] of rows.flatMap((row) => Object.entries(row.parts ?? {})))
    totals.set(name, (totals.get(name) ?? 0) + amountOf(spend, measure));
  if (!totals.size && measure === "cost") return [{ name: "", tint: "cost", amountIn: () => 1 }];
  if (!totals.size)
    return (Object.entries(w().kinds) as [keyof ReturnType<typeof kindsOf>, string][]).map(([kind, name]) => ({
      name,
      tint: kind,
      amountIn: (row) => kindsOf(row)[kind],
    }));
  const names = [...totals.keys()].filter((name) => totals.get(name)).sort((a, b) => totals.get(b)! - totals.get(a)!);
  const sumOf = (some: string[]) => (row: SpendRow) =>
    Object.entries(row.parts ?? {}).reduce(
      (sum, [name, part]) => sum + (some.includes(name) ? amountOf(part, measure) : 0),
      0,
    );
  const rest = names.slice(TINTS.length);
  return [
    ...names.slice(0, TINTS.length).map((name, at) => ({ name, tint: TINTS[at]!, amountIn: sumOf([name]) })),
    ...(rest.length ? [{ name: w().others, tint: "others", amountIn: sumOf(rest) }] : []),
  ];
}

function Layers({ row, series }: { row: SpendRow; series: Series[] }) {
  const total = series.reduce((sum, { amountIn }) => sum + amountIn(row), 0) || 1;
  return (
    <>
      {series.map(({ tint, amountIn }) => (
        <span class={`tint-${tint}`} style={{ flexGrow: String(amountIn(row) / total) }} />
      ))}
    </>
  );
}

const Legend = ({ series }: { series: Series[] }) => (
  <>
    {series.map(
      ({ name, tint }) =>
        name && (
          <span>
            <i class={`tint-${tint}`} /> {reveal(name)}
          </span>
        ),
    )}
  </>
);

function roundedUp(amount: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(amount, 0.01)));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((times) => times * unit >= amount)!;
}
