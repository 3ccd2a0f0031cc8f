import { Eraser, Plus, Radar, TriangleAlert } from "lucide-preact";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { sessions } from "../api/state";
import { t } from "../i18n";
import { titles } from "../rules/titles";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Split } from "../ui/Split";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { toast } from "../ui/toasts";
import { useFilter } from "../ui/useFilter";
import { ContextFill, harnessTitle, headline, projectOf, shortModel, TaskRing } from "./facts";
import { SessionPane } from "./SessionPane";
import { openStart } from "./Start";

export async function clearEnded(): Promise<void> {
  toast(t().cleared((await call("sessions.clear", {})).length));
}

const searchable = ({ project, title, branch, harness, model, status }: Session) =>
  [project, title, branch, harness, model, t().statuses[status]].join(" ");

export function SessionsPage() {
  const anyEnded = sessions.value.some((session) => session.status === "ended");
  const { found, field, query, nothing } = useFilter(titles().filterSessions, sessions.value, searchable, "shift+f");
  return (
    <Split
      page="sessions"
      title={t().sessions}
      tools={
        anyEnded && (
          <Button title={t().clearEnded} keys={["shift+x"]} icon={Eraser} look="quiet square" run={clearEnded} />
        )
      }
      head={field}
      subject={query}
      entries={found}
      group={(session) => t().statuses[session.status]}
      Summary={SessionRow}
      detail={(session, chosen) => <SessionPane key={session.id} session={session} chosen={chosen} />}
      empty={nothing || <NoSessions />}
    />
  );
}

export function NoSessions() {
  return (
    <Empty icon={Radar} title={t().noSessions} text={t().noSessionsHelp}>
      <Button title={t().startFirst} icon={Plus} look="primary" keysOnly run={openStart} />
    </Empty>
  );
}

function SessionRow({ entry: session }: { entry: Session }) {
  const { model, effort, conflicts } = session;
  return (
    <>
      <StatusIcon of={session.status} />
      <span class="line">
        <b class="clip">{reveal(projectOf(session))}</b>
        <span class="clip grow muted">
          {reveal((headline(session) !== session.title && session.title) || session.branch || "")}
        </span>
        <Age since={session.since} />
      </span>
      <span class="clip soft">{reveal(headline(session))}</span>
      <span class="line small muted">
        <span class="clip grow">
          {reveal([harnessTitle(session), model && shortModel(model), effort].filter(Boolean).join(" · "))}
        </span>
        {conflicts.length > 0 && (
          <span class="amber" role="img" title={t().conflicts(conflicts.length)}>
            <TriangleAlert />
          </span>
        )}
        <TaskRing session={session} />
        <ContextFill session={session} />
      </span>
    </>
  );
}
