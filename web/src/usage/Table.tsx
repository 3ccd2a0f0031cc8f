import { useState } from "preact/hooks";
import type { Report, Spend, SpendRow } from "../api/generated";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { compact, whole } from "../ui/numbers";
import { costOf, isTimed, kindsOf, nameOf, qualifierOf, tokensOf, type Grouping } from "./rows";
import { w } from "./words";

const ROWS_AT_ONCE = 100;

export function Table({ by, report, narrow }: { by: Grouping; report: Report; narrow: (row: SpendRow) => void }) {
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
                {isTimed(by) || row.key === "unknown" ? (
                  nameOf(by, row.key)
                ) : (
                  <button class="link" title={w().only(row.key)} onClick={() => narrow(row)}>
                    {reveal(nameOf(by, row.key))}
                  </button>
                )}{" "}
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
