import { useState } from "preact/hooks";
import type { SpendRow } from "../api/generated";
import { reveal } from "../text/reveal";
import { compact, dollars } from "../ui/numbers";
import { Plot } from "../ui/Plot";
import {
  amountOf,
  columnsOf,
  figureOf,
  kindsOf,
  nameOf,
  qualifierOf,
  type Grouping,
  type Measure,
  type Timed,
} from "./rows";
import { w } from "./words";

const LEVELS = 4;
const MARKS = 4;
const RANKED = 8;

interface Props<By> {
  by: By;
  rows: SpendRow[];
  measure: Measure;
}

export function Timeline({ by, rows, measure }: Props<Timed>) {
  const [pointed, setPointed] = useState<SpendRow>();
  const columns = columnsOf(by, rows);
  const peak = columns
    .flatMap(({ row }) => row ?? [])
    .reduce((a, b) => (amountOf(b, measure) > amountOf(a, measure) ? b : a));
  const step = roundedUp((amountOf(peak, measure) || 1) / LEVELS);
  const level = (amount: number) =>
    measure === "tokens" ? compact(amount) : step < 1 ? dollars(amount) : `$${compact(amount)}`;
  const every = Math.ceil(columns.length / MARKS);
  const told = pointed && rows.includes(pointed) ? pointed : peak;
  const caption = [told !== pointed && w().peak, nameOf(by, told.key), qualifierOf(told)].filter(Boolean).join(" · ");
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
          {columns.map(({ row }) => (
            <div onPointerEnter={() => setPointed(row)}>
              {row && (
                <span class="amount" style={{ height: `${(amountOf(row, measure) / step / LEVELS) * 100}%` }}>
                  <Parts row={row} measure={measure} />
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
        <Legend measure={measure} />
      </p>
    </>
  );
}

export function Ranking({ by, rows, measure }: Props<Grouping>) {
  const top = rows.toSorted((a, b) => amountOf(b, measure) - amountOf(a, measure)).slice(0, RANKED);
  const most = amountOf(top[0]!, measure) || 1;
  return (
    <>
      <ol class="ranking">
        {top.map((row) => (
          <li>
            <span class="clip">
              {reveal(nameOf(by, row.key))} <span class="muted">{reveal(qualifierOf(row))}</span>
            </span>
            <span class="amount" style={{ width: `${(amountOf(row, measure) / most) * 100}%` }}>
              <Parts row={row} measure={measure} />
            </span>
            <span>{figureOf(row, measure)}</span>
          </li>
        ))}
      </ol>
      <p class="legend small muted">
        <Legend measure={measure} />
      </p>
    </>
  );
}

function Parts({ row, measure }: { row: SpendRow; measure: Measure }) {
  const parts = measure === "cost" ? { cost: 1 } : kindsOf(row);
  return (
    <>
      {Object.entries(parts).map(([kind, size]) => (
        <span class={`tint-${kind}`} style={{ flexGrow: String(size) }} />
      ))}
    </>
  );
}

function Legend({ measure }: { measure: Measure }) {
  if (measure === "cost") return null;
  return (
    <>
      {Object.entries(w().kinds).map(([kind, title]) => (
        <span>
          <i class={`tint-${kind}`} /> {title}
        </span>
      ))}
    </>
  );
}

function roundedUp(amount: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(amount, 0.01)));
  return unit * [1, 2, 3, 4, 5, 6, 8, 10].find((times) => times * unit >= amount)!;
}
