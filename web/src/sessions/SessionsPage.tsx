import { Eraser, Plus, Radar, TriangleAlert } from "lucide-preact";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { sessions } from "../api/state";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Split } from "../ui/Split";
import { StatusIcon } from "../ui/status";
import { Age } from "../ui/time";
import { toast } from "../ui/toasts";
import { ContextFill, harnessTitle, headline, projectOf, shortModel, TaskRing } from "./facts";
import { SessionPane } from "./SessionPane";
import { openStart } from "./Start";

export async function clearEnded(): Promise<void> {
  toast(t().cleared((await call("sessions.clear", {})).length));
}

export function SessionsPage() {
  const anyEnded = sessions.value.some((session) => session.status === "ended");
  return (
    <Split
      page="sessions"
      title={t().sessions}
      tools={
        anyEnded && (
          <Button title={t().clearEnded} keys={["shift+x"]} icon={Eraser} look="quiet square" run={clearEnded} />
        )
      }
      entries={sessions.value}
      group={(session) => t().statuses[session.status]}
      Summary={SessionRow}
      detail={(session, chosen) => <SessionPane key={session.id} session={session} chosen={chosen} />}
      empty={<NoSessions />}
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
        <span class="clip grow muted">{reveal(session.branch ?? "")}</span>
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
