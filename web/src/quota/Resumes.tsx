// Sessions that have hit a limit, and what is to become of them.
import { call } from "../api/client";
import { changeSetting, settings } from "../api/followed";
import type { Plan } from "../api/generated";
import { sessions, sessionsById } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { t } from "../i18n";
import { harnessTitle, projectOf } from "../sessions/facts";
import { handOver } from "../sessions/HandOver";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Switch } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { StatusIcon } from "../ui/status";
import { moment } from "../ui/time";
import { attempt } from "../ui/toasts";
import { w } from "./words";

const STATES = { waiting: "limit", sent: "working", resumed: "done", failed: "error", cancelled: "ended" } as const;

export function Resumes() {
  const outcome = useAction("resume.list", {}, useEventCount("resume.changed", "settings.changed"));
  const enabled = !!settings.value?.values.resume?.enabled;
  const limited = sessions.value.filter(({ status }) => status === "limit");
  return (
    <>
      <div class="line heading">
        <h2 class="grow clip">{w().resumes}</h2>
        <label class="line soft">
          {w().autoResume}
          <Switch
            label={w().autoResume}
            on={enabled}
            set={(on) => attempt(() => changeSetting("resume.enabled", on))}
          />
        </label>
      </div>
      <Loaded outcome={outcome}>
        {(plans) =>
          plans.length || limited.length ? (
            <ul class="records">
              {limited
                .filter(({ id }) => !plans.some((plan) => plan.session === id))
                .map((session) => (
                  <Entry key={session.id} id={session.id} about={session} />
                ))}
              {plans.map((plan) => (
                <Entry key={plan.session} id={plan.session} about={plan} plan={plan} />
              ))}
            </ul>
          ) : (
            <p class="muted">{w().noResumes}</p>
          )
        }
      </Loaded>
    </>
  );
}

interface Props {
  id: string;
  about: { harness: string; project: string | null; resets_at: number | null };
  plan?: Plan;
}

function Entry({ id, about, plan }: Props) {
  const session = sessionsById.value.get(id);
  const waits = !plan || plan.stage === "waiting";
  const notes = [
    plan ? w().stages[plan.stage] : w().notPlanned,
    waits && about.resets_at && t().resetsAt(moment(about.resets_at)),
    plan?.note,
  ];
  const named = (title: string) => `${title} · ${projectOf(about)}`;
  return (
    <li class="wraps">
      <StatusIcon of={plan ? STATES[plan.stage] : "limit"} />
      <div class="grow">
        <b>{reveal(projectOf(about))}</b> <span class="muted">{harnessTitle(about)}</span>
        <p class="soft">{reveal(notes.filter(Boolean).join(" · "))}</p>
      </div>
      <div class="buttons">
        {plan?.stage === "waiting" && (
          <Button title={named(w().cancelResume)} look="quiet" run={() => call("resume.cancel", { session: id })}>
            {w().cancelResume}
          </Button>
        )}
        {session?.status === "limit" && (
          <Button {...handOver(session)} title={named(t().handOver)}>
            {handOver(session).title}
          </Button>
        )}
      </div>
    </li>
  );
}
