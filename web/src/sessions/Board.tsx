// A session's tasks, subagents and abilities. The agent owns its tasks, so the buttons here only draft a reply.
import { ArrowRight, Check, RotateCcw, SkipForward, X } from "lucide-preact";
import type { Abilities, Session, Task } from "../api/generated";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { useCommands } from "../ui/commands";
import { withCode } from "../ui/Empty";
import { StatusIcon } from "../ui/status";
import { addToDraft } from "./drafts";
import { lacking, TaskRing } from "./facts";
import { rootsOf, SubagentTree, type OpenSubagent } from "./Subagents";

const STATUSES = { pending: "idle", in_progress: "working", completed: "done" } as const;
const ICONS = { goTo: ArrowRight, skip: SkipForward, restart: RotateCcw };
const OFFERS = { pending: ["goTo", "skip"], in_progress: ["skip", "restart"], completed: ["restart"] } as const;
const ABILITIES = ["answer", "reply", "interrupt", "configure", "command", "jump"] satisfies (keyof Abilities)[];

export function Board({ session, openAgent, close }: { session: Session; openAgent: OpenSubagent; close: () => void }) {
  const { tasks, subagents } = session;
  const instructions = (task: Task) =>
    (lacking(session.abilities.reply) ? [] : OFFERS[task.status]).map((name) => ({
      title: `${t().taskButtons[name]}: ${task.text}`,
      icon: ICONS[name],
      run: () => addToDraft(session.id, t().taskReplies[name](task.text)),
    }));
  useCommands([{ title: t().close, keys: ["escape"], keysOnly: true, run: close }, ...tasks.flatMap(instructions)]);
  const roots = rootsOf(subagents);
  const others = roots.filter((agent) => !tasks.some((task) => task.id === agent.task));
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
            <div class="grow">{reveal(task.text)}</div>
            {instructions(task).map(({ title, icon: Icon, run }) => (
              <button class="button quiet square" aria-label={title} title={title} onClick={run}>
                <Icon />
              </button>
            ))}
            <SubagentTree agents={roots.filter((agent) => agent.task === task.id)} among={subagents} open={openAgent} />
          </li>
        ))}
      </ol>
      {others.length > 0 && <h3>{t().subagents}</h3>}
      <SubagentTree agents={others} among={subagents} open={openAgent} />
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
