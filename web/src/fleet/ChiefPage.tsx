import { Compass, Plus, ScrollText, Square } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../api/client";
import type { Chief } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { showRun } from "../runs/facts";
import { useProject } from "../runs/project";
import { baseName, useRunsOf } from "../runs/state";
import { w as runWords } from "../runs/words";
import { reveal } from "../text/reveal";
import { confirm } from "../ui/confirm";
import { Actions, Body, Detail, Warning } from "../ui/Detail";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { dollars } from "../ui/numbers";
import { Split } from "../ui/Split";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { startChief } from "./adding";
import { ChiefTalk, TellChief } from "./ChiefTalk";
import { chiefs, tickets, usePostCount } from "./state";
import { Stopped, useStopped } from "./Stopped";
import { TicketGraph } from "./TicketGraph";
import { w } from "./words";

const LIKE = { thinking: "working", listening: "idle", done: "done", stopped: "ended" } as const;

export function ChiefPage() {
  const folder = useProject().result?.path;
  const isStopped = useStopped();
  const start = { title: w().newChief, icon: Plus, run: () => startChief(folder) };
  return (
    <Loaded outcome={chiefs.use()}>
      {(byId) => (
        <Split
          page="chief"
          title={t().chief}
          tools={<Actions offered={[{ ...start, keys: ["c"], look: "quiet square" }]} />}
          entries={[...byId.values()].reverse()}
          group={() => ""}
          Summary={ChiefRow}
          detail={(chief) => <ChiefPane key={chief.id} chief={chief} />}
          empty={
            <Empty icon={Compass} title={w().noChief} text={w().noChiefHelp}>
              <Actions offered={[{ ...start, title: w().firstChief, look: "primary" }]} />
              {isStopped && <Stopped />}
            </Empty>
          }
        />
      )}
    </Loaded>
  );
}

function ChiefRow({ entry: chief }: { entry: Chief }) {
  return (
    <>
      <StatusIcon of={LIKE[chief.state]} />
      <span class="line">
        <b class="clip grow">{reveal(chief.goal)}</b>
        <Age since={chief.created_at} />
      </span>
      <span class="clip small muted">{reveal(`${w().chiefStates[chief.state]} · ${baseName(chief.repository)}`)}</span>
    </>
  );
}

function ChiefPane({ chief }: { chief: Chief }) {
  const { id, state } = chief;
  const posts = useAction("chief.messages", { id }, usePostCount(id));
  const own = [...(tickets.use().result?.values() ?? [])].filter((ticket) => ticket.chief === id);
  const [last] = useRunsOf((run) => run.subject === id);
  const isStopped = useStopped();
  const spent = own.reduce((sum, ticket) => sum + ticket.cost_usd, chief.cost_usd);
  const end = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => end.current?.scrollIntoView({ block: "nearest" }),
    [posts.result?.length, own.length, isStopped],
  );
  const stop = () => confirm(w().stopChief, w().stopChiefHelp, t().stop, () => call("chief.stop", { id }));
  return (
    <Detail
      page="chief"
      title={chief.goal}
      facts={[
        w().chiefStates[state],
        chief.lane,
        w().turns(chief.turns),
        w().outOf(dollars(spent), dollars(chief.budget_usd)),
      ]}
      actions={[
        last && { title: runWords().lastLog, keys: ["o"], icon: ScrollText, run: () => showRun(last) },
        (state === "thinking" || state === "listening") && {
          title: w().stopChief,
          keys: ["x"],
          icon: Square,
          run: stop,
        },
      ]}
    >
      {own.length > 0 && <TicketGraph of={own} />}
      <Body>
        <Loaded outcome={posts}>{(posts) => <ChiefTalk chief={chief} posts={posts} tickets={own} />}</Loaded>
        {chief.reason && <Warning text={chief.reason} />}
        <div ref={end} />
      </Body>
      {isStopped && (
        <div class="obstacles">
          <Stopped />
        </div>
      )}
      <TellChief id={id} />
    </Detail>
  );
}
