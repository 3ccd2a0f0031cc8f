import { Bell, BellOff, CircleStop, Eraser, GitBranch, RotateCcw, SquareTerminal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { call } from "../api/client";
import { changeSetting, settings } from "../api/followed";
import type { Session } from "../api/generated";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Back } from "../ui/Split";
import { toast } from "../ui/toasts";
import { useSettled } from "../ui/useSettled";
import { harnessTitle, lacking, projectOf } from "./facts";
import { handOver } from "./HandOver";

interface Props {
  page: string;
  session: Session;
  chosen: boolean;
  children: ComponentChildren;
}

/** Names a session, and holds the buttons that steer it. */
export function SessionBar({ page, session, chosen, children }: Props) {
  const paused = !useSettled(chosen);
  const { abilities, status } = session;
  const target = { session: session.id };
  const interrupt = () => call("sessions.interrupt", target).then(() => toast(t().interrupted));
  const jump = async () => toast(await call("sessions.jump", target), "hint");
  const reopen = async () => toast((await call("sessions.reopen", target)).message, "hint");
  const shared = { look: "quiet square", paused } as const;
  return (
    <header class="bar">
      <Back page={page} />
      <div class="grow">
        <h2 class="line">
          <span class="clip">{reveal(projectOf(session))}</span>
          {session.branch && (
            <span class="gauge muted shrinks minor">
              <GitBranch /> <span class="clip">{reveal(session.branch)}</span>
            </span>
          )}
        </h2>
        <p class="clip small muted">{reveal([harnessTitle(session), session.title].filter(Boolean).join(" · "))}</p>
      </div>
      {status === "limit" && <Button {...handOver(session)} keys={["h"]} {...shared} />}
      {children}
      {session.project && <MuteProject project={session.project} paused={paused} />}
      {(status === "working" || status === "waiting") && (
        <Button
          title={t().interrupt}
          keys={["i"]}
          icon={CircleStop}
          {...shared}
          unavailable={lacking(abilities.interrupt)}
          run={interrupt}
        />
      )}
      {status === "ended" ? (
        <>
          <Button
            title={t().reopen}
            keys={["shift+r"]}
            icon={RotateCcw}
            label={t().reopen}
            {...shared}
            unavailable={lacking(abilities.reopen)}
            run={reopen}
          />
          <Button title={t().clear} keys={["x"]} icon={Eraser} {...shared} run={() => call("sessions.clear", target)} />
        </>
      ) : (
        <Button
          title={t().jump}
          keys={["t"]}
          icon={SquareTerminal}
          label={t().labels.jump}
          {...shared}
          unavailable={lacking(abilities.jump)}
          run={jump}
        />
      )}
    </header>
  );
}

function MuteProject({ project, paused }: { project: string; paused: boolean }) {
  const projects = settings.value?.values.alerts?.muted_projects;
  const muted = !!projects?.includes(project);
  async function run() {
    const others = projects!.filter((name) => name !== project);
    await changeSetting("alerts.muted_projects", muted ? others : [...others, project]);
    toast(`${muted ? t().projectUnmuted : t().projectMuted} · ${project}`);
  }
  return (
    <Button
      title={muted ? t().unmuteProject : t().muteProject}
      keys={["shift+m"]}
      icon={muted ? BellOff : Bell}
      look="quiet square"
      minor={!muted}
      paused={paused || !projects}
      run={run}
    />
  );
}
