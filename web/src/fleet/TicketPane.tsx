import type { Ticket } from "../api/generated";
import { useAction } from "../api/useAction";
import { Review } from "../review/Review";
import { RunLog } from "../runs/RunLog";
import { baseName } from "../runs/state";
import { useCommands } from "../ui/commands";
import { Body, Detail } from "../ui/Detail";
import { Segments } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { setView, viewOf } from "../ui/route";
import { commandsOf } from "./commands";
import { Posts } from "./facts";
import { Overview } from "./Overview";
import { usePostCount } from "./state";
import { w } from "./words";

const VIEWS = ["overview", "diff", "log", "messages"] as const;
const show = (view: string) => setView({ view }, "replaceState");

export function TicketPane({ ticket, all }: { ticket: Ticket; all: ReadonlyMap<string, Ticket> }) {
  const { id } = ticket;
  const view = viewOf("view", w().views, "overview");
  const progress = [ticket.commit, ticket.base, ticket.state, ticket.job, ticket.verdict?.judge];
  const revision = [...progress, usePostCount(id)].join();
  const outcome = useAction("fleet.get", { id }, revision);
  useCommands(VIEWS.map((name, at) => ({ title: w().views[name], keys: [String(at + 1)], run: () => show(name) })));
  return (
    <Detail
      page="fleet"
      title={ticket.title}
      facts={[id, baseName(ticket.repository), ticket.lane, w().round(ticket.round)]}
      actions={commandsOf(ticket, outcome.result?.ticket.commit)}
    >
      <div class="views">
        <Segments label={w().view} titles={w().views} value={view} set={show} />
      </div>
      {view === "overview" ? (
        <Overview ticket={ticket} all={all} timeline={outcome.stale ? [] : (outcome.result?.timeline ?? [])} />
      ) : view === "log" ? (
        <RunLog id={ticket.run} />
      ) : view === "diff" ? (
        <Review name={id} revision={progress.join()} />
      ) : (
        <Body>
          <Loaded outcome={outcome}>{(read) => <Posts posts={read.posts} />}</Loaded>
        </Body>
      )}
    </Detail>
  );
}
