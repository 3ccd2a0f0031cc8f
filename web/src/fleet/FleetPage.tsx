import {
  CircleDot,
  FlaskConical,
  ListTodo,
  UserMinus,
  UserPlus,
  Network,
  OctagonPause,
  Plus,
  Route,
} from "lucide-preact";
import { useMemo } from "preact/hooks";
import { call } from "../api/client";
import { changeSetting, settings } from "../api/followed";
import type { Ticket } from "../api/generated";
import { t } from "../i18n";
import { useProject } from "../runs/project";
import { baseName, runs } from "../runs/state";
import { reveal } from "../text/reveal";
import { useCommands } from "../ui/commands";
import { confirm } from "../ui/confirm";
import { Actions } from "../ui/Detail";
import { Empty } from "../ui/Empty";
import { Meter } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { Split } from "../ui/Split";
import { Age } from "../ui/time";
import { useFilter } from "../ui/useFilter";
import { addIssues, addTicket, addTodos } from "./adding";
import { costOf, groupOf, GROUPS, phaseOf, standingOf, TicketIcon } from "./facts";
import { showLanes } from "./Lanes";
import { tickets } from "./state";
import { Stopped, useStopped } from "./Stopped";
import { TicketPane } from "./TicketPane";
import { w } from "./words";

const LARGEST_CAP = 50;

export function FleetPage() {
  return <Loaded outcome={tickets.use()}>{(byId) => <Board byId={byId} />}</Loaded>;
}

/** The oldest first within a group, but the latest first of those that have ended. */
function inOrder(all: Iterable<Ticket>): Ticket[] {
  const groups = Map.groupBy(all, groupOf);
  groups.get("ended")?.sort((a, b) => b.since - a.since);
  return GROUPS.flatMap((group) => groups.get(group) ?? []);
}

function Board({ byId }: { byId: ReadonlyMap<string, Ticket> }) {
  const folder = useProject().result?.path;
  const all = useMemo(() => inOrder(byId.values()), [byId]);
  const { found, field, query, nothing } = useFilter(w().filter, all, (ticket) =>
    [ticket.id, ticket.title, baseName(ticket.repository), w().states[phaseOf(ticket)]].join(" "),
  );
  const counts = Map.groupBy(found, groupOf);
  const stopped = useStopped();
  const dryRun = !!settings.value?.values.fleet?.dry_run;
  const add = { title: w().add, icon: Plus, run: () => addTicket(folder) };
  const stop = () => confirm(w().stopAll, w().stopAllHelp, t().stop, () => call("fleet.stop", {}));
  useCommands([
    { title: w().addTodos, icon: ListTodo, run: () => addTodos(folder) },
    { title: w().addIssues, icon: CircleDot, run: () => addIssues(folder) },
  ]);
  return (
    <Split
      page="fleet"
      title={t().fleet}
      tools={
        <Actions
          offered={[
            {
              title: dryRun ? w().endDryRun : w().startDryRun,
              keys: ["shift+d"],
              icon: FlaskConical,
              label: w().dryRun,
              look: "quiet square",
              run: () => changeSetting("fleet.dry_run", !dryRun),
            },
            !stopped && {
              title: w().stopAll,
              keys: ["shift+s"],
              icon: OctagonPause,
              label: w().stopLabel,
              look: "quiet square",
              run: stop,
            },
            { ...add, keys: ["c"], look: "quiet square" },
          ]}
        />
      }
      head={
        <>
          <Size all={all} />
          {field}
          {(stopped || dryRun) && (
            <div class="stack obstacles small">
              {stopped && <Stopped />}
              {dryRun && (
                <p class="callout violet">
                  <FlaskConical /> {w().dryRunHelp}
                </p>
              )}
            </div>
          )}
        </>
      }
      subject={query}
      entries={found}
      rowHeight={60}
      group={(ticket) => `${w().groups[groupOf(ticket)]} · ${counts.get(groupOf(ticket))!.length}`}
      Summary={TicketRow}
      detail={(ticket) => <TicketPane key={ticket.id} ticket={ticket} all={byId} />}
      empty={
        nothing || (
          <Empty icon={Network} title={w().noTickets} text={w().noTicketsHelp}>
            <Actions offered={[{ ...add, title: w().addFirst, look: "primary" }]} />
          </Empty>
        )
      }
    />
  );
}

function Size({ all }: { all: Ticket[] }) {
  const cap = settings.value?.values.fleet?.cap;
  if (!cap) return null;
  const working = all.filter(({ state }) => state === "working").length;
  const resize = (to: number) => ({
    look: "quiet square" as const,
    paused: to < 1 || to > LARGEST_CAP,
    run: () => changeSetting("fleet.cap", to),
  });
  return (
    <div class="line size">
      <div class="grow">
        <p class="line small">
          <b class="grow">{w().size(working, cap)}</b>
          <span class="muted">
            {costOf({
              cost_usd: all.reduce((sum, ticket) => sum + ticket.cost_usd, 0),
              unpriced: all.some((ticket) => ticket.unpriced),
            })}
          </span>
        </p>
        <Meter fraction={working / cap} tone="blue" />
      </div>
      <Actions
        offered={[
          { title: w().lanes, keys: ["shift+l"], icon: Route, look: "quiet square", run: showLanes },
          { title: w().lowerCap, keys: ["-"], icon: UserMinus, ...resize(cap - 1) },
          { title: w().raiseCap, keys: ["=", "+"], icon: UserPlus, ...resize(cap + 1) },
        ]}
      />
    </div>
  );
}

function TicketRow({ entry: ticket }: { entry: Ticket }) {
  const activity = runs.use().result?.get(ticket.run ?? "")?.activity;
  return (
    <>
      <TicketIcon ticket={ticket} />
      <span class="line">
        <b class="clip grow">{reveal(ticket.title)}</b>
        <Age since={ticket.since} />
      </span>
      <span class="line small muted">
        <span class="clip grow">
          {reveal([standingOf(ticket, tickets.use().result), activity].filter(Boolean).join(" · "))}
        </span>
        {(ticket.cost_usd > 0 || ticket.unpriced) && <span>{costOf(ticket)}</span>}
      </span>
    </>
  );
}
