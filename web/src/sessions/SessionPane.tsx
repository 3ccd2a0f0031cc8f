import { Bot, CornerLeftUp, FileDiff, PanelRight, TriangleAlert } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { Session, Subagent } from "../api/generated";
import { inbox, isRequest, sessionsById } from "../api/state";
import { Conversation } from "../conversation/Conversation";
import { t } from "../i18n";
import { Item } from "../inbox/Item";
import { Review } from "../review/Review";
import { reveal, revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { lazy } from "../ui/lazy";
import { href } from "../ui/route";
import { Composer } from "./Composer";
import { harnessTitle, projectOf, TaskRing } from "./facts";
import { SessionBar } from "./SessionBar";
import { SubagentFacts, subagentTitle } from "./Subagents";

const Board = lazy(async () => (await import("../shell/later")).Board);

export function SessionPane({ session, chosen }: { session: Session; chosen: boolean }) {
  const [boardOpen, setBoardOpen] = useState(false);
  const [changesOpen, setChangesOpen] = useState(false);
  const [agentId, setAgentId] = useState<string | null>(null);
  const agent = session.subagents.find(({ id }) => id === agentId);
  function openAgent(id: string | null) {
    setAgentId(id);
    setChangesOpen(false);
    setBoardOpen(false);
  }
  useCommands(
    session.subagents.map((each) => ({
      title: `${t().subagent}: ${subagentTitle(each)}`,
      icon: Bot,
      run: () => openAgent(each.id),
    })),
  );
  const requests = inbox.value.filter((item) => item.session === session.id && isRequest(item));
  const shown = useRef("");
  const request = requests.find(({ id }) => id === shown.current) ?? requests[0];
  shown.current = request?.id ?? "";
  return (
    <section class="pane detail" aria-label={t().details}>
      <SessionBar page="sessions" session={session} chosen={chosen}>
        <Button
          title={t().changes}
          keys={["c"]}
          icon={FileDiff}
          label={t().labels.changes}
          look="quiet square"
          expanded={changesOpen}
          run={() => setChangesOpen(!changesOpen)}
        />
        <Button
          title={t().board}
          keys={["b"]}
          icon={PanelRight}
          label={session.tasks.length ? undefined : t().labels.board}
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
          {agent && !changesOpen && <SubagentBar agent={agent} up={() => openAgent(agent.parent)} />}
          {changesOpen ? (
            <Review
              name={session.id}
              revision={[session.tool_calls, session.status, session.activity, session.cwd].join()}
            />
          ) : (
            <Conversation
              key={`${agent?.id} ${(agent ?? session).transcript}`}
              session={session}
              agent={agent}
              openAgent={openAgent}
            />
          )}
          {request && <Item key={request.id} item={request} chosen={false} />}
        </div>
        {boardOpen && <Board session={session} openAgent={openAgent} close={() => setBoardOpen(false)} />}
      </div>
      <Composer session={session} />
    </section>
  );
}

function SubagentBar({ agent, up }: { agent: Subagent; up: () => void }) {
  return (
    <div class="line subagent">
      <Button title={t().toParent} keys={["backspace"]} icon={CornerLeftUp} look="quiet square" run={up} />
      <span class="tag">{t().subagent}</span>
      <h3 class="clip grow">{reveal(subagentTitle(agent))}</h3>
      <span class="shrinks minor">
        <SubagentFacts agent={agent} />
      </span>
    </div>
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
