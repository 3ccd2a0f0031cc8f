// The morning report: its decisions first, each with its button.
import { CircleCheck, CircleDashed, CircleDotDashed, CirclePause, CircleSlash, Gauge } from "lucide-preact";
import type { LucideIcon } from "lucide-preact";
import type { ReportRow, ReportSection, Ticket } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { withControls } from "../fleet/advice";
import { answers, retry } from "../fleet/commands";
import { tickets } from "../fleet/state";
import { w as fleetWords } from "../fleet/words";
import { language } from "../i18n";
import { Markdown } from "../text/Markdown";
import { reveal } from "../text/reveal";
import { Actions } from "../ui/Detail";
import { Loaded } from "../ui/Loaded";
import { href } from "../ui/route";
import { w } from "./words";

const LOOKS: Partial<Record<ReportSection["name"], [LucideIcon, tone: string]>> = {
  decisions: [CirclePause, "amber"],
  merged: [CircleCheck, "green"],
  parked: [CircleSlash, "red"],
  unfinished: [CircleDotDashed, "blue"],
  "never started": [CircleDashed, "muted"],
};

export function Report({ title }: { title: string }) {
  const changes = useEventCount("shift.changed", "ticket.changed", "quota.changed", "inbox.opened", "inbox.closed");
  const outcome = useAction("fleet.report_outline", { language: language.value }, changes);
  const known = tickets.use().result;
  return (
    <Loaded outcome={outcome}>
      {({ period, sections }) => (
        <section class="stack report" aria-label={title}>
          <div class="heading">
            <h2>{title}</h2>
            <p class="muted">{reveal(period)}</p>
          </div>
          {sections.map((section) => (
            <Section key={section.name} section={section} known={known} />
          ))}
        </section>
      )}
    </Loaded>
  );
}

function Section({ section, known }: { section: ReportSection; known?: ReadonlyMap<string, Ticket> }) {
  const [Icon, tone] = LOOKS[section.name] ?? [Gauge, "muted"];
  return (
    <div class="stack part">
      <h3 class="line">
        <Icon class={tone} /> {section.title}
      </h3>
      {!section.rows.length && <p class="muted">{w().noDecisions}</p>}
      <ul class="records">
        {section.rows.map((row) => (
          <li class="centred wraps">
            <div class="grow">
              <Markdown text={[withControls(row.text), ...row.quoted].join("\n")} />
            </div>
            <NextStep row={row} ticket={known?.get(row.ticket ?? "")} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function NextStep({ row, ticket }: { row: ReportRow; ticket?: Ticket }) {
  const link = (title: string, to: string, look = "") => (
    <a class={`button ${look}`} href={to}>
      {title}
    </a>
  );
  if (!ticket) return row.command ? link(w().open, href(row.command === "jarvis inbox" ? "inbox" : "fleet")) : null;
  const need = ticket.need ?? ticket.deferred;
  const diff = href("fleet", ticket.id, { view: "diff" });
  if (ticket.state === "merged") return link(fleetWords().views.diff, diff);
  if (need?.kind === "verdict") return link(w().review, diff, "primary");
  // Several rows have the same buttons, so none of them has a key.
  if (need) return <Actions offered={answers(ticket, need).map((each) => ({ ...each, keys: undefined }))} />;
  if (ticket.state === "parked" || ticket.needs_user)
    return <Actions offered={[{ title: fleetWords().retry, run: () => retry(ticket) }]} />;
  return link(w().open, href("fleet", ticket.id));
}
