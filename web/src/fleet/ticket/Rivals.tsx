import type { Ticket } from "../../api/generated";
import { reveal } from "../../text/reveal";
import { Part } from "../../ui/Detail";
import { href } from "../../ui/route";
import { costOf, phaseOf } from "../facts";
import { w as fleetWords } from "../words";
import { VERDICT_TONES } from "./Evidence";
import { w } from "./words";

/** The attempts of several lanes at one ticket, side by side. */
export function Rivals({ ticket, all }: { ticket: Ticket; all: ReadonlyMap<string, Ticket> }) {
  const tickets = [...all.values()].filter(({ id }) => id === ticket.id || ticket.rivals.includes(id));
  if (tickets.length < 2) return null;
  return (
    <Part title={w().rivals}>
      <table class="figures" aria-label={w().rivals}>
        <thead>
          <tr>
            {w().rivalColumns.map((title, at) => (
              <th class={at === 1 || at === 4 ? "detailed" : undefined}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {tickets.map((each) => (
            <Row key={each.id} ticket={each} isShown={each.id === ticket.id} />
          ))}
        </tbody>
      </table>
      <p class="small muted">{w().rivalsHelp}</p>
    </Part>
  );
}

function Row({ ticket, isShown }: { ticket: Ticket; isShown: boolean }) {
  const { checked, lane } = ticket;
  const ruling = ticket.verdict?.commit === ticket.commit ? ticket.verdict?.ruling : undefined;
  return (
    <tr>
      <th scope="row">
        {isShown ? (
          <b>{reveal(lane)}</b>
        ) : (
          <a class="link" href={href("fleet", ticket.id)}>
            {reveal(lane)}
          </a>
        )}
      </th>
      <td class="detailed">{fleetWords().states[phaseOf(ticket)]}</td>
      <td>
        {checked ? (
          <span class={checked.passed ? "green" : "red"}>{fleetWords()[checked.passed ? "passed" : "notPassed"]}</span>
        ) : (
          "—"
        )}
      </td>
      <td>{ruling ? <span class={VERDICT_TONES[ruling]}>{fleetWords().rulings[ruling]}</span> : "—"}</td>
      <td class="detailed">{ticket.files.length}</td>
      <td>{costOf(ticket)}</td>
    </tr>
  );
}
