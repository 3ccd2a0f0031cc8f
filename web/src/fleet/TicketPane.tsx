import { useMemo } from "preact/hooks";
import type { Ticket, TicketView } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { RunLog } from "../runs/RunLog";
import { baseName } from "../runs/state";
import { FileDiffs } from "../sessions/Changes";
import { useCommands } from "../ui/commands";
import { Body, Detail, Warning } from "../ui/Detail";
import { Segments } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { setView, viewOf } from "../ui/route";
import { commandsOf } from "./commands";
import { Posts, short } from "./facts";
import { Overview } from "./Overview";
import { usePostCount } from "./state";
import { w } from "./words";

const VIEWS = ["overview", "diff", "log", "messages"] as const;
const DIFF_CHARACTERS = 1_000_000;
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
      ) : (
        <Body>
          <Loaded outcome={outcome}>
            {(read) => (view === "diff" ? <Work read={read} /> : <Posts posts={read.posts} />)}
          </Loaded>
        </Body>
      )}
    </Detail>
  );
}

function Work({ read: { ticket, diff } }: { read: TicketView }) {
  const files = useMemo(() => ticket.files.map((path) => ({ path })), [ticket]);
  if (!ticket.commit || !files.length) return <p class="nothing muted">{w().noDiff}</p>;
  return (
    <>
      <p class="muted">
        {w().commit} <code>{short(ticket.commit)}</code> · {t().changedFiles(files.length)}
      </p>
      {!diff && <Warning text={w().diffGone} />}
      {diff.length >= DIFF_CHARACTERS && <Warning text={t().changesCut} />}
      {ticket.verdict?.commit === ticket.commit && ticket.verdict.flags.map((text) => <Warning text={text} />)}
      <FileDiffs key={ticket.commit} files={files} diff={diff} />
    </>
  );
}
