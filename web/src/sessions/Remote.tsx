// The model and the effort, changed for one session alone.
import { Cpu, Gauge } from "lucide-preact";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { toast } from "../ui/toasts";
import { lacking, shortModel } from "./facts";

const DIALS = [
  { name: "model", offers: "models", key: "m", icon: Cpu },
  { name: "effort", offers: "efforts", key: "f", icon: Gauge },
] as const;

export function Remote({ session }: { session: Session }) {
  return (
    <>
      {DIALS.map((dial) => (
        <Button
          title={t().dials[dial.name].title}
          keys={[dial.key]}
          icon={dial.icon}
          look="quiet"
          unavailable={lacking(session.abilities.configure)}
          run={() => (dialog.value = <Choices session={session} dial={dial} />)}
        >
          <span class="unseen">{t().dials[dial.name].title}: </span>
          <span class="clip">{reveal(shortModel(session[dial.name] ?? t().unknown))}</span>
        </Button>
      ))}
    </>
  );
}

/** It opens before its options have come, or the name that the user types would run as shortcuts. */
function Choices({ session, dial: { name, offers } }: { session: Session; dial: (typeof DIALS)[number] }) {
  const { result: menu, error } = useAction("sessions.menu", { session: session.id });
  const offered = menu?.[offers];
  const option = (value: string, detail?: string) => ({
    title: value,
    detail,
    run: () =>
      call("sessions.configure", { session: session.id, [name]: value }).then(() => toast(t().dials[name].set(value))),
  });
  return (
    <Picker
      title={t().dials[name].title}
      options={offered?.map((value) => option(value, value === session[name] ? t().current : undefined)) ?? []}
      extra={(typed) => (offered && !offered.includes(typed) ? [option(typed, t().asTyped)] : [])}
      nothing={menu ? undefined : (error ?? t().loading)}
    />
  );
}
