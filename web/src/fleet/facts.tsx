// How a ticket and a message are shown, wherever that is.
import {
  Circle,
  CircleAlert,
  CircleDotDashed,
  CircleOff,
  CirclePause,
  FlaskConical,
  GitMerge,
  GitPullRequest,
  Pause,
  Scale,
  ShieldCheck,
  type LucideIcon,
} from "lucide-preact";
import type { Post, Ticket } from "../api/generated";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { cost } from "../ui/numbers";
import { href } from "../ui/route";
import { moment } from "../ui/time";
import { chiefs, tickets } from "./state";
import { w as ticketWords } from "./ticket/words";
import { withControls } from "./advice";
import { w } from "./words";

export const GROUPS = ["you", "parked", "working", "gate", "queued", "ended"] as const;
const LISTED_TICKETS = 100;
const LOOKS: Record<Ticket["state"], [LucideIcon, tone: string, group: (typeof GROUPS)[number]]> = {
  waiting: [CirclePause, "amber", "working"],
  parked: [CircleAlert, "red", "parked"],
  working: [CircleDotDashed, "blue", "working"],
  judging: [Scale, "violet", "gate"],
  ready: [ShieldCheck, "violet", "gate"],
  checking: [FlaskConical, "violet", "gate"],
  review: [GitPullRequest, "violet", "gate"],
  queued: [Circle, "muted", "queued"],
  merged: [GitMerge, "green", "ended"],
  cancelled: [CircleOff, "muted", "ended"],
};

export const groupOf = ({ need, needs_user, state }: Ticket) =>
  needs_user || (need && !need.with_chief) ? "you" : LOOKS[state][2];
/** A commit is checked before any judge reads it. */
export const awaitsChecks = (ticket: Ticket) => ticket.state === "judging" && ticket.verified !== ticket.commit;
export const hasEnded = (ticket: Ticket) => ["merged", "parked", "cancelled"].includes(ticket.state);
export const isPaused = (ticket: Ticket) => ticket.paused && !hasEnded(ticket);
export const short = (commit: string) => commit.slice(0, 10);
export const costOf = (ticket: Pick<Ticket, "cost_usd" | "unpriced">) =>
  cost(ticket.unpriced && !ticket.cost_usd ? null : ticket.cost_usd, ticket.unpriced);

/** Its state, as the user would name it. */
export function phaseOf(ticket: Ticket): Ticket["state"] {
  if (ticket.needs_user) return "waiting";
  if (awaitsChecks(ticket)) return ticket.job ? "checking" : "queued";
  return ticket.state;
}

/** Its reason, unless that only says in English what its phase says. */
export const reasonOf = (ticket: Ticket) =>
  awaitsChecks(ticket) && ticket.job ? "" : withControls(ticket.reason ?? "");

export function TicketIcon({ ticket }: { ticket: Ticket }) {
  const [Icon, tone] = isPaused(ticket) ? [Pause, "muted"] : LOOKS[phaseOf(ticket)];
  return <Icon class={tone} />;
}

/** Its phase, or whom it waits for. */
export function standingOf(ticket: Ticket, all?: ReadonlyMap<string, Ticket>): string {
  const { need, state } = ticket;
  // In the list, only the lane tells rivals apart.
  const lane = all && ticket.rivals.length ? `${ticket.lane} · ` : "";
  if (need) return lane + w().waitsFor(w().needs[need.kind], need.with_chief);
  if (isPaused(ticket)) return ticket.taken_over ? ticketWords().takenOver : w().paused;
  const unmet = ticket.after.flatMap((id) => all?.get(id) ?? []).filter((other) => other.state !== "merged");
  if (state === "queued" && unmet.length) return w().comesAfter(unmet.map(({ title }) => title).join(", "));
  const phase = ticket.needs_user ? w().waitsForYou : w().states[phaseOf(ticket)];
  return lane + [phase, reasonOf(ticket).split("\n")[0]!.replaceAll("`", "")].filter(Boolean).join(" · ");
}

/** The first line of its reason, which is prose with commands in backticks. */
export function Headline({ ticket }: { ticket: Ticket }) {
  const headline = reasonOf(ticket).split("\n")[0];
  if (!headline) return null;
  return (
    <p>{headline.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code>{revealAll(part)}</code> : reveal(part)))}</p>
  );
}

export function TicketLinks({ of }: { of: Ticket[] }) {
  return (
    <div>
      {of.slice(0, LISTED_TICKETS).map((ticket) => (
        <a class="line entry" key={ticket.id} href={href("fleet", ticket.id)}>
          <TicketIcon ticket={ticket} /> <span class="clip grow">{reveal(ticket.title)}</span>
          <span class="age">{w().states[phaseOf(ticket)]}</span>
        </a>
      ))}
    </div>
  );
}

/** Newest first. */
export function Posts({ posts }: { posts: Post[] }) {
  const [knownTickets, knownChiefs] = [tickets.use().result, chiefs.use().result];
  const nameOf = (id: string) =>
    id === "user" || id === "jarvis"
      ? w().speakers[id]
      : knownChiefs?.has(id)
        ? t().chief
        : (knownTickets?.get(id)?.title ?? id);
  if (!posts.length) return <p class="nothing muted">{w().noMessages}</p>;
  return (
    <ul class="records">
      {posts.toReversed().map((post) => (
        <li key={post.number}>
          <div class="grow">
            <p class="line small muted">
              <b class="clip soft">{reveal(nameOf(post.sender))}</b> <span>→</span>
              <span class="clip grow">{reveal(nameOf(post.recipient))}</span>
              {post.kind === "retask" && <span class="tag">{w().scope}</span>}
              <span>{moment(post.at)}</span>
            </p>
            <p class="verbatim">{reveal(post.text)}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}
