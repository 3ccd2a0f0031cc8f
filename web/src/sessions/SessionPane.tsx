import { PanelRight, TriangleAlert } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Session } from "../api/generated";
import { inbox, isRequest, sessionsById } from "../api/state";
import { Conversation } from "../conversation/Conversation";
import { t } from "../i18n";
import { Item } from "../inbox/Item";
import { reveal, revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { href } from "../ui/route";
import { Board } from "./Board";
import { Composer } from "./Composer";
import { harnessTitle, projectOf, TaskRing } from "./facts";
import { SessionBar } from "./SessionBar";

export function SessionPane({ session, chosen }: { session: Session; chosen: boolean }) {
  const [boardOpen, setBoardOpen] = useState(false);
  const requests = inbox.value.filter((item) => item.session === session.id && isRequest(item));
  const shown = useRef("");
  const request = requests.find(({ id }) => id === shown.current) ?? requests[0];
  shown.current = request?.id ?? "";
  return (
    <section class="pane detail" aria-label={t().details}>
      <SessionBar page="sessions" session={session} chosen={chosen}>
        <Button
          title={t().board}
          keys={["b"]}
          icon={PanelRight}
          look={session.tasks.length ? "quiet" : "quiet square"}
          expanded={boardOpen}
          run={() => setBoardOpen(!boardOpen)}
        >
          <span class="unseen">{t().board}</span>
          <TaskRing session={session} />
        </Button>
      </SessionBar>
      <Conflicts session={session} />
      <div class="stage">
        <div class="pane grow">
          <Conversation key={session.transcript} session={session} />
          {request && <Item key={request.id} item={request} chosen={false} />}
        </div>
        {boardOpen && <Board session={session} close={() => setBoardOpen(false)} />}
      </div>
      <Composer session={session} />
    </section>
  );
}

function Conflicts({ session: { conflicts, cwd } }: { session: Session }) {
  const latest = conflicts.at(-1);
  if (!latest) return null;
  const other = sessionsById.value.get(latest.other);
  return (
    <p class="banner amber">
      <TriangleAlert />
      <span>
        <code>{revealAll(latest.path.replace(`${cwd}/`, ""))}</code> {t().alsoEditedBy}{" "}
        <a href={href("sessions", latest.other)}>
          {other ? reveal(`${harnessTitle(other)} · ${projectOf(other)}`) : latest.other}
        </a>
        {conflicts.length > 1 && ` (${t().conflicts(conflicts.length)})`}
      </span>
    </p>
  );
}
