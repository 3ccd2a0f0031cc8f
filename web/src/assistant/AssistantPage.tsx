import { Eraser, RotateCcw, Volume2, VolumeX } from "lucide-preact";
import { call } from "../api/client";
import type { AssistantState, ScreenLook } from "../api/generated";
import { sessions } from "../api/state";
import { disconnected } from "../api/stream";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { withCode } from "../ui/Empty";
import { href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { toast } from "../ui/toasts";
import { Lacks, useVoice } from "../voice/Lacks";
import { Camera } from "./Camera";
import { BuildCard, PendingCard } from "./cards";
import { press } from "./microphone";
import { colourOf, Orb } from "./Orb";
import { ProjectChoice } from "./ProjectChoice";
import {
  aloud,
  assistant,
  dismissedBuild,
  effect,
  isResting,
  phase,
  project,
  say,
  silenced,
  tool,
  useAssistant,
} from "./state";
import { draft, Prompt, Transcript } from "./Talk";
import { titles } from "./titles";
import { useSpace } from "./useSpace";
import { w } from "./words";

const MOST_SESSIONS = 6;

export function AssistantPage() {
  useAssistant();
  return (
    <section class="pane page" aria-label={titles().assistant}>
      <header class="bar assistant-bar">
        <h1 class="grow">{titles().assistant}</h1>
        <ProjectChoice none={w().anyProject} value={project.value} set={(path) => (project.value = path)} />
        <Button
          title={aloud.value ? w().speakOff : w().speakOn}
          keys={["m"]}
          icon={aloud.value ? Volume2 : VolumeX}
          look="quiet square"
          run={() => (aloud.value = !aloud.value)}
        />
        <Button
          title={w().resetLook}
          icon={RotateCcw}
          label={w().resetLook}
          look="quiet square"
          run={() => call("screen.reset", {})}
        />
        <Button
          title={w().clear}
          keys={["x"]}
          icon={Eraser}
          label={w().clear}
          look="quiet square"
          run={() => call("screen.clear", {})}
        />
      </header>
      {assistant.value ? (
        <Room state={assistant.value} />
      ) : (
        <p class="empty waits">{disconnected.value ? t().awaitingDaemon : t().loading}</p>
      )}
    </section>
  );
}

function Room({ state: { look, pending, building, camera } }: { state: AssistantState }) {
  const voice = useVoice();
  const shows = (part: ScreenLook["hidden"][number]) => !look.hidden.includes(part);
  const send = (text: string) => say(text, !voice.mute);
  function talk() {
    if (voice.deaf) return toast(`${voice.deaf} ${w().typeOnly}`, "hint");
    press((text, whole) => (whole ? send(text) : (draft.value = `${draft.value} ${text}`.trim())));
  }
  useSpace(talk);
  const now = phase.value;
  const doing = pending ? w().waits : building && !building.build.ended_at && w().building;
  return (
    <div
      class={`room ${look.background ? "tinted" : ""} ${shows("transcript") ? "" : "wordless"}`}
      style={{ "--orb": colourOf(look, now), backgroundColor: look.background ?? "" }}
      data-effect={effect.value?.effect}
      onAnimationEnd={() => (effect.value = null)}
    >
      <div class="scene">
        {camera && <Camera key={`${camera.id} ${document.hidden}`} request={camera} />}
        {shows("orb") && <Orb look={look} phase={now} talk={talk} />}
        {shows("status") && (
          <p class="phase">
            {(isResting(now) && doing) || w().phases[now]}
            {now === "tooling" && tool.value && <code class="clip muted">{reveal(tool.value)}</code>}
          </p>
        )}
        {shows("hints") && !voice.deaf && (
          <p class="small muted hint">
            <span class="minor">{withCode(w().holdSpace)}</span> <span class="touch">{w().holdOrb}</span>
          </p>
        )}
        {shows("build") && building && building.build.id !== dismissedBuild.value && <BuildCard building={building} />}
        {shows("sessions") && <Sessions />}
      </div>
      <div class="talk">
        {shows("transcript") && <Transcript hints={shows("hints")} send={send} />}
        {pending ? <PendingCard key={pending.id} pending={pending} /> : <Lacks voice={voice} />}
        {aloud.value && silenced.value && <p class="small muted">{w().silenced}</p>}
        <Prompt busy={!isResting(now) || !!pending} send={send} />
      </div>
    </div>
  );
}

function Sessions() {
  const live = sessions.value.filter(({ status, headless, parent }) => status !== "ended" && !headless && !parent);
  return (
    <div class="chips minor">
      {live.slice(0, MOST_SESSIONS).map(({ id, project, harness, status }) => (
        <a key={id} href={href("sessions", id)} title={t().statuses[status]}>
          <StatusIcon of={status} /> {reveal(project ?? harness)}
        </a>
      ))}
    </div>
  );
}
