import { useState } from "preact/hooks";
import type { Report, Spend, SpendRow } from "../api/generated";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { compact, whole } from "../ui/numbers";
import { href } from "../ui/route";
import { isPartial, spanOf } from "./ranges";
import { costOf, isTimed, kindsOf, labelOf, nameOf, qualifierOf, tokensOf, type Titles } from "./rows";
import { showDays, type UsageView } from "./view";
import { w } from "./words";

const ROWS_AT_ONCE = 100;

interface Props {
  view: UsageView;
  report: Report;
  titles: Titles;
  narrow: (row: SpendRow) => void;
}

export function Table({ view, report, titles, narrow }: Props) {
  const { by } = view;
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const rows = isTimed(by) ? report.rows.toReversed() : report.rows;
  return (
    <>
      <table class="figures" aria-label={t().usage}>
        <thead>
          <tr>
            <th>{w().groupings[by]}</th>
            <th class="detailed">{w().requests}</th>
            {Object.values(w().kinds).map((title) => (
              <th class="detailed">{title}</th>
            ))}
            <th>{w().measures.tokens}</th>
            <th>{report.api_equivalent ? w().apiEquivalent : w().measures.cost}</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row) => (
            <tr>
              <th scope="row">
                <Name view={view} row={row} titles={titles} narrow={narrow} />{" "}
                <span class="muted">{reveal(qualifierOf(row))}</span> {row.active && <span class="tag">{w().now}</span>}
              </th>
              <Figures spend={row} />
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">{w().total}</th>
            <Figures spend={report.total} />
          </tr>
        </tfoot>
      </table>
      {rows.length > shown && <Button title={w().more} run={() => setShown(shown + ROWS_AT_ONCE)} />}
    </>
  );
}

/** A day leads to its sessions, a session to its conversation, and anything else to its own days. */
function Name({ view: { by, days, today }, row, titles, narrow }: Omit<Props, "report"> & { row: SpendRow }) {
  const name = reveal(labelOf(by, row, titles));
  if (by === "block" || row.key === "unknown") return <>{name}</>;
  if (by === "day" || by === "week" || by === "month")
    return (
      <>
        <button class="link" onClick={() => showDays(spanOf(by, row.key))}>
          {name}
        </button>{" "}
        {isPartial(by, row.key, days, today) && <span class="tag">{w().partial}</span>}
      </>
    );
  const only = (
    <button class="link" title={w().only(row.key)} onClick={() => narrow(row)}>
      {reveal(nameOf(by, row.key))}
    </button>
  );
  if (!titles.has(row.key) || by !== "session") return only;
  return (
    <>
      <a class="link" href={href("search", undefined, { session: row.key })}>
        {name}
      </a>{" "}
      <span class="muted">{only}</span>
    </>
  );
}

function Figures({ spend }: { spend: Spend }) {
  return (
    <>
      <td class="detailed">{whole(spend.requests)}</td>
      {Object.values(kindsOf(spend)).map((count) => (
        <td class="detailed" title={whole(count)}>
          {compact(count)}
        </td>
      ))}
      <td title={whole(tokensOf(spend))}>{compact(tokensOf(spend))}</td>
      <td>{costOf(spend)}</td>
    </>
  );
}
