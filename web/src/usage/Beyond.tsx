// What only Jarvis can know of a range: what its merged tickets cost, and how long agents waited for the user.
import { useAction, useEventCount } from "../api/useAction";
import { costOf } from "../fleet/facts";
import { tickets } from "../fleet/state";
import { baseName } from "../runs/state";
import { reveal } from "../text/reveal";
import { dollars, whole } from "../ui/numbers";
import { href } from "../ui/route";
import { timeLeft } from "../ui/time";
import { dayOf } from "./ranges";
import type { UsageView } from "./view";
import { w } from "./words";

const LISTED = 10;

export function Beyond({ view }: { view: UsageView }) {
  return (
    <div class="cards">
      <MergedTickets view={view} />
      <Waiting view={view} />
    </div>
  );
}

function MergedTickets({ view: { days, filters } }: { view: UsageView }) {
  const merged = [...(tickets.use().result?.values() ?? [])]
    .filter(({ state, since, repository }) => {
      const day = dayOf(new Date(since * 1000));
      const isInRange = day >= (days.since ?? day) && day <= (days.until ?? day);
      return state === "merged" && isInRange && [undefined, baseName(repository)].includes(filters.project);
    })
    .sort((a, b) => b.cost_usd - a.cost_usd);
  const total = merged.reduce((sum, ticket) => sum + ticket.cost_usd, 0);
  return (
    <section class="card stack" aria-label={w().merged}>
      <h2>{w().merged}</h2>
      <p class="muted">
        {merged.length ? w().mergedCost(merged.length, dollars(total / merged.length)) : w().noMerged}
      </p>
      <div>
        {merged.slice(0, LISTED).map((ticket) => (
          <a class="line entry" key={ticket.id} href={href("fleet", ticket.id)} title={ticket.branch}>
            <span class="clip grow">{reveal(ticket.title)}</span> <span>{costOf(ticket)}</span>
          </a>
        ))}
      </div>
    </section>
  );
}

function Waiting({ view: { days, filters } }: { view: UsageView }) {
  const all = useAction("inbox.waits", days, useEventCount("inbox.closed")).result ?? [];
  const waits = all.filter(({ project }) => [undefined, project].includes(filters.project));
  const seconds = waits.reduce((sum, wait) => sum + wait.seconds, 0);
  const requests = waits.reduce((sum, wait) => sum + wait.requests, 0);
  return (
    <section class="card stack" aria-label={w().waited}>
      <h2>{w().waited}</h2>
      <p class="muted">
        {requests ? w().waitedFor(timeLeft(seconds), whole(requests), timeLeft(seconds / requests)) : w().noWaits}
      </p>
      <div>
        {waits.slice(0, LISTED).map((wait) => (
          <p class="line entry" key={wait.project}>
            <span class="clip grow">{reveal(wait.project)}</span> <span>{timeLeft(wait.seconds)}</span>
          </p>
        ))}
      </div>
    </section>
  );
}
