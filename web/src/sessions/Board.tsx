// A session's tasks, subagents and abilities. The agent owns its tasks, so the buttons here only draft a reply.
import { ArrowRight, Bot, Check, RotateCcw, SkipForward, X } from "lucide-preact";
import type { Abilities, Session, Subagent, Task } from "../api/generated";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { useCommands } from "../ui/commands";
import { withCode } from "../ui/Empty";
import { StatusIcon } from "../ui/status";
import { Age, duration } from "../ui/time";
import { addToDraft } from "./drafts";
import { lacking, shortModel, TaskRing } from "./facts";

const STATUSES = { pending: "idle", in_progress: "working", completed: "done" } as const;
const ICONS = { goTo: ArrowRight, skip: SkipForward, restart: RotateCcw };
const OFFERS = { pending: ["goTo", "skip"], in_progress: ["skip", "restart"], completed: ["restart"] } as const;
const ABILITIES = ["answer", "reply", "interrupt", "configure", "command", "jump"] satisfies (keyof Abilities)[];

export function Board({ session, close }: { session: Session; close: () => void }) {
  const { tasks, subagents } = session;
  const instructions = (task: Task) =>
    (lacking(session.abilities.reply) ? [] : OFFERS[task.status]).map((name) => ({
      title: `${t().taskButtons[name]}: ${task.text}`,
      icon: ICONS[name],
      run: () => addToDraft(session.id, t().taskReplies[name](task.text)),
    }));
  useCommands([{ title: t().close, keys: ["escape"], keysOnly: true, run: close }, ...tasks.flatMap(instructions)]);
  const others = subagents.filter((agent) => !tasks.some((task) => worksOn(agent, task)));
  return (
    <aside class="board" aria-label={t().board} tabIndex={0}>
      <h3 class="line">
        <span class="grow">{t().tasks}</span> <TaskRing session={session} />
      </h3>
      {!tasks.length && <p class="muted">{t().noTasks}</p>}
      <ol>
        {tasks.map((task) => (
          <li key={task.id}>
            <span role="img" aria-label={t().taskStatuses[task.status]}>
              <StatusIcon of={STATUSES[task.status]} />
            </span>
            <div class="grow">
              {reveal(task.text)}
              {subagents
                .filter((agent) => worksOn(agent, task))
                .map((agent) => (
                  <SubagentFacts agent={agent} />
                ))}
            </div>
            {instructions(task).map(({ title, icon: Icon, run }) => (
              <button class="button quiet square" aria-label={title} title={title} onClick={run}>
                <Icon />
              </button>
            ))}
          </li>
        ))}
      </ol>
      {others.length > 0 && <h3>{t().subagents}</h3>}
      <ul>
        {others.map((agent) => (
          <li key={agent.id}>
            <StatusIcon of={agent.ended_at ? "done" : "working"} />
            <div class="grow">
              {reveal(agent.description ?? agent.type ?? agent.id)}
              <SubagentFacts agent={agent} />
            </div>
          </li>
        ))}
      </ul>
      <h3>{t().fromHere}</h3>
      <ul>
        {ABILITIES.map((name) => {
          const hint = lacking(session.abilities[name]);
          return (
            <li>
              {hint ? <X class="muted" /> : <Check class="green" />}
              <div class="grow">
                {t().abilities[name]}
                {hint && <p class="small muted">{withCode(hint)}</p>}
              </div>
            </li>
          );
        })}
      </ul>
      <h3>{t().folder}</h3>
      <code class="muted">{revealAll(session.cwd ?? t().unknown)}</code>
    </aside>
  );
}

/** No harness links the two, so they are paired only when their words are the same. */
const worksOn = (agent: Subagent, task: Task) => agent.description?.toLowerCase() === task.text.toLowerCase();

function SubagentFacts({ agent }: { agent: Subagent }) {
  return (
    <p class="line small muted">
      <Bot />
      <span class="clip">{reveal(shortModel(agent.model ?? agent.type ?? ""))}</span>
      {agent.ended_at ? duration(agent.ended_at - agent.started_at) : <Age since={agent.started_at} />}
    </p>
  );
}
