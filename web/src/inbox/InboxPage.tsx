import { CheckCheck, Inbox, ListChecks, MessagesSquare, Network, Play, Rocket } from "lucide-preact";
import { call } from "../api/client";
import { progress, steps } from "../api/followed";
import type { InboxItem } from "../api/generated";
import { inbox, isRequest, sessions, sessionsById } from "../api/state";
import { LazyGuide } from "../guide/LazyGuide";
import { t } from "../i18n";
import { Risk } from "../rules/risk";
import { titles } from "../rules/titles";
import { Composer } from "../sessions/Composer";
import { harnessTitle, projectOf } from "../sessions/facts";
import { NoSessions } from "../sessions/SessionsPage";
import { SessionBar } from "../sessions/SessionBar";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { dialog } from "../ui/Dialog";
import { Empty } from "../ui/Empty";
import { go } from "../ui/route";
import { Back, Split } from "../ui/Split";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { Item } from "./Item";

const fitsSeveral = (item: InboxItem) =>
  item.kind === "permission" && item.choices.includes("approve") && item.risk !== "destructive";

export function InboxPage() {
  const unused = !sessions.value.length && !inbox.value.length && !progress.value?.reached.session;
  if (unused && steps.value.open) return <LazyGuide />;
  const results = inbox.value.filter((item) => item.kind === "result" && !item.asks);
  const several = inbox.value.filter(fitsSeveral);
  async function approveSeveral() {
    const { Several } = await import("../shell/later");
    dialog.value = <Several items={several} />;
  }
  const readAll = () => Promise.all(results.map(({ id }) => call("inbox.dismiss", { id })));
  return (
    <Split
      page="inbox"
      title={t().inbox}
      tools={
        <>
          {several.length > 1 && (
            <Button
              title={titles().several}
              keys={["shift+s"]}
              icon={ListChecks}
              label={t().labels.several}
              look="quiet square"
              run={approveSeveral}
            />
          )}
          {results.length > 0 && (
            <Button
              title={t().dismissResults}
              icon={CheckCheck}
              label={t().labels.read}
              look="quiet square"
              run={readAll}
            />
          )}
        </>
      }
      entries={inbox.value}
      group={(item) =>
        isRequest(item) || item.asks ? t().needsYou : item.kind === "failure" ? t().failures : t().results
      }
      Summary={ItemRow}
      detail={(item, chosen) => <ItemPane key={item.id} item={item} chosen={chosen} />}
      empty={<AllClear />}
    />
  );
}

function AllClear() {
  if (!sessions.value.length) return <NoSessions />;
  const working = sessions.value.filter((session) => session.status === "working").length;
  return (
    <Empty icon={Inbox} title={t().allClear} text={working ? t().stillWorking(working) : t().inboxHelp}>
      {steps.value.open && <Button title={t().continueGuide} icon={Rocket} keysOnly run={() => go("guide")} />}
    </Empty>
  );
}

function ItemRow({ entry: item }: { entry: InboxItem }) {
  const kind = item.asks ? "question" : item.kind;
  return (
    <>
      <StatusIcon of={kind} />
      <span class="line">
        <b class="clip">{reveal(item.project ?? t().unknownProject)}</b>
        <span class="clip grow muted">{reveal(item.title ?? t().kinds[kind])}</span>
        <Risk item={item} />
        <Age since={item.opened_at} />
      </span>
      <span class="clip soft">{reveal(item.summary)}</span>
    </>
  );
}

function ItemPane({ item, chosen }: { item: InboxItem; chosen: boolean }) {
  const session = sessionsById.value.get(item.session);
  if (!session) return <Unlisted item={item} chosen={chosen} />;
  return (
    <section class="pane detail" aria-label={t().details}>
      <SessionBar page="inbox" session={session} chosen={chosen}>
        <Button
          title={t().openSession}
          keys={["o"]}
          icon={MessagesSquare}
          look="quiet square"
          run={() => go("sessions", session.id)}
        />
      </SessionBar>
      <Item item={item} chosen={chosen} />
      {!isRequest(item) && <Composer session={session} />}
    </section>
  );
}

/** An item of no listed session, such as that of a headless run. */
function Unlisted({ item, chosen }: { item: InboxItem; chosen: boolean }) {
  return (
    <section class="pane detail" aria-label={t().details}>
      <header class="bar">
        <Back page="inbox" />
        <div class="grow">
          <h2 class="clip">{reveal(projectOf(item))}</h2>
          <p class="clip small muted">{reveal(`${harnessTitle(item)} · ${item.session}`)}</p>
        </div>
        {item.ticket ? (
          <Button title={t().openTicket} keys={["o"]} icon={Network} run={() => go("fleet", item.ticket!)} />
        ) : (
          item.run && <Button title={t().openRun} keys={["o"]} icon={Play} run={() => go("runs", item.run!)} />
        )}
      </header>
      <Item item={item} chosen={chosen} />
    </section>
  );
}
