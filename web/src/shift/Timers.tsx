import { AlarmClock } from "lucide-preact";
import { call } from "../api/client";
import type { Timer } from "../api/generated";
import { sessions } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { Folders, laneField } from "../runs/facts";
import { headline, projectOf } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { ask, listOf } from "../ui/ask";
import { Button } from "../ui/Button";
import { Actions } from "../ui/Detail";
import { Loaded } from "../ui/Loaded";
import { moment } from "../ui/time";
import { w } from "./words";

const PAST_SHOWN = 5;
const TONES = { armed: "violet", fired: "green", failed: "red", cancelled: "muted" };

export function Timers() {
  const outcome = useAction("timers.list", {}, useEventCount("timer.changed"));
  return (
    <>
      <div class="line heading">
        <h2 class="grow">{w().timers}</h2>
        <Actions
          offered={[
            localSessions().length > 0 && { title: w().armSession, keys: ["t"], run: armSession },
            { title: w().armNote, keys: ["shift+t"], run: armNote },
          ]}
        />
      </div>
      <Loaded outcome={outcome}>
        {(timers) => {
          const { armed = [], past = [] } = Object.groupBy(timers, ({ state }) =>
            state === "armed" ? "armed" : "past",
          );
          if (!timers.length) return <p class="muted">{w().noTimers}</p>;
          return (
            <ul class="records" aria-label={w().timers}>
              {[...armed, ...past.slice(-PAST_SHOWN).reverse()].map((timer) => (
                <Entry key={timer.id} timer={timer} />
              ))}
            </ul>
          );
        }}
      </Loaded>
    </>
  );
}

function Entry({ timer }: { timer: Timer }) {
  const named = `${w().disarm} · ${timer.title} · ${moment(timer.at)}`;
  return (
    <li>
      <AlarmClock class={TONES[timer.state]} />
      <div class="grow">
        <b>{reveal(timer.title)}</b>{" "}
        <span class="muted">{`${w().timerStates[timer.state]} · ${moment(timer.at)}`}</span>
        <p class="soft lines">{reveal(timer.outcome || timer.text.slice(0, 500))}</p>
      </div>
      {timer.state === "armed" && (
        <Button title={named} look="quiet" run={() => call("timers.cancel", { id: timer.id })}>
          {w().disarm}
        </Button>
      )}
    </li>
  );
}

const localSessions = () => sessions.value.filter((session) => !session.host);
const when = () => ({ label: w().at, hint: w().timeHint, required: true });

function SessionOptions() {
  return (
    <>
      {localSessions().map((session) => (
        <option key={session.id} value={session.id}>
          {`${projectOf(session)} · ${headline(session).slice(0, 60)}`}
        </option>
      ))}
    </>
  );
}

function armSession(): void {
  ask({
    title: w().timers,
    submitTitle: w().arm,
    fields: {
      at: when(),
      session: { label: w().session, Options: SessionOptions, value: localSessions()[0]?.id, required: true },
      text: { label: w().message, kind: "lines", value: w().carryOn, required: true },
    },
    work: (given) => call("timers.arm_session", given),
  });
}

function armNote(): void {
  ask({
    about: "note",
    title: w().timers,
    submitTitle: w().arm,
    fields: {
      at: when(),
      file: { label: w().file, required: true },
      cwd: { label: w().folder, required: true, Suggestions: Folders },
      lane: laneField(true),
      tools: { label: w().tools, hint: "Edit, Bash", half: true },
    },
    work: (given) => call("timers.arm_note", { ...given, lane: given.lane || null, tools: listOf(given.tools) }),
  });
}
