import { Database, History, MessagesSquare, SearchX } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { Hit } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { harnessTitle, projectOf } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Split } from "../ui/Split";
import { Age } from "../ui/time";
import { Filters } from "./Filters";
import { openIndex } from "./IndexDialog";
import { PastPane } from "./PastPane";
import { indexChanges, useQuery, type Found } from "./query";
import { w } from "./words";

const LIMIT = 100;
const LEAD_CHARACTERS = 40;

export function SearchPage() {
  const { harness, project, role, since, every, beforeReboot, session: only, text: typed } = useQuery();
  const text = only ? "" : typed.trim();
  const scope = { harness: harness || null, project: project || null, limit: LIMIT };
  const wanted = { ...scope, text, role: role || null, since: since || null, every };
  const hits = useAction("history.search", text ? wanted : null, indexChanges.value);
  const past = useAction(
    "history.list",
    text ? null : { ...scope, before_reboot: beforeReboot, sessions: only ? [only] : [] },
    indexChanges.value,
  );
  const entries = useMemo<Found[]>(
    () =>
      (text
        ? hits.result?.map((hit) => ({ ...hit, hit, id: [hit.session, hit.subagent, hit.position].join(":") }))
        : past.result?.map((session) => ({ ...session, id: session.session }))) ?? [],
    [!text, hits.result, past.result],
  );
  const outcome = text ? hits : past;
  // Each of these reads the index in turn, so the projects wait for the first answer.
  const answered = hits.answers ?? past.answers;
  const projects = useAction("history.projects", answered ? {} : null, indexChanges.value).result ?? [];

  const heading = text
    ? entries.length < LIMIT
      ? w().matches
      : w().newest(LIMIT)
    : beforeReboot
      ? w().beforeReboot
      : w().recent;
  const nothing = text ? (
    <Empty icon={SearchX} title={w().noHits} text={w().noHitsHelp} />
  ) : beforeReboot ? (
    <Empty icon={History} title={w().noneOpen} text={w().noneOpenHelp} />
  ) : (
    <Empty icon={MessagesSquare} title={w().noPast} text={w().noPastHelp} />
  );
  return (
    <Split
      page="search"
      title={t().search}
      tools={<Button title={w().index} label={w().short.index} icon={Database} look="quiet square" run={openIndex} />}
      head={<Filters projects={projects} />}
      subject={JSON.stringify(outcome.answers)}
      loading={outcome.stale}
      entries={entries}
      group={() => heading}
      Summary={FoundRow}
      detail={(found) => <PastPane key={found.id} found={found} typed={text} />}
      empty={
        <div class="empty">
          <Loaded<unknown> outcome={outcome} waiting={w().indexing}>
            {() => nothing}
          </Loaded>
        </div>
      }
    />
  );
}

function FoundRow({ entry }: { entry: Found }) {
  const { hit } = entry;
  return (
    <>
      <MessagesSquare class="muted" />
      <span class="line">
        <b class="clip">{reveal(projectOf(entry))}</b>
        <span class="clip grow muted">
          {[harnessTitle(entry), hit && w().roles[hit.role]].filter(Boolean).join(" · ")}
        </span>
        {entry.kept_only && <span class="tag">{w().deleted}</span>}
        <Age since={hit?.at ?? entry.active_at} />
      </span>
      {hit ? <Excerpt hit={hit} /> : <span class="clip soft">{reveal(entry.title ?? t().noPromptYet)}</span>}
    </>
  );
}

/** It starts close to its first match, which a narrow list would otherwise cut off. */
function Excerpt({ hit: { excerpt, matches } }: { hit: Hit }) {
  const points = [...excerpt];
  const lead = Math.max((matches[0]?.[0] ?? 0) - LEAD_CHARACTERS, 0);
  const wordStart = points.slice(lead, lead + LEAD_CHARACTERS / 2).indexOf(" ") + 1;
  const edges = [lead && lead + wordStart, ...matches.flat()];
  return (
    <span class="soft lines">
      {edges[0]! > 0 && "…"}
      {edges.map((edge, index) => {
        const part = reveal(points.slice(edge, edges[index + 1]).join(""));
        return index % 2 ? <b class="match">{part}</b> : part;
      })}
    </span>
  );
}
