// Speaker verification: whose voice counts, enrolling and forgetting.
import { Mic } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, request } from "../api/client";
import { onEvent } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { language } from "../i18n";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { closeDialog, dialog, FormDialog } from "../ui/Dialog";
import { withCode } from "../ui/Empty";
import { Meter } from "../ui/inputs";
import { toast } from "../ui/toasts";
import { useSubmit } from "../ui/useSubmit";
import { Model, useModels } from "./Models";
import { w } from "./words";

/** Rows for a list of settings. A paired device, which may not ask, gets none. */
export function Enrolment() {
  const revision = useEventCount("models.changed", "settings.changed", "voice.ignored");
  const state = useAction("voice.enrollment", {}, revision).result;
  const model = useModels().result?.find(({ kind }) => kind === "speaker");
  if (!state) return null;
  const { print, has_model, last_ignored, passages } = state;
  const words = w().enrolment;
  const enrol = () => void (dialog.value = <Reading lines={passages[language.value] ?? []} />);
  const forget = () => confirm(words.forgetTitle, words.forgetHelp, words.forget, () => call("voice.forget", {}));
  return (
    <>
      <li class="setting enrolment">
        <div class="grow">
          <b>{words.title}</b> <span class="tag">{words.states[print]}</span>
          <p class={`small ${print === "unusable" ? "red" : "muted"}`}>
            {print === "unusable" && !has_model ? words.lostModel : words.help[print]}{" "}
            {print === "none" && !has_model && words.needsModel}
          </p>
          {print === "enrolled" && last_ignored !== null && <p class="small muted">{words.ignored(last_ignored)}</p>}
        </div>
        <div class="buttons">
          {print !== "none" && <Button title={words.forgetTitle} look="quiet" run={forget} />}
          <Button
            title={print === "none" ? words.enrol : words.again}
            icon={Mic}
            unavailable={has_model ? undefined : words.needsModel}
            run={enrol}
          />
        </div>
      </li>
      {!has_model && model && <Model model={model} />}
    </>
  );
}

function Reading({ lines }: { lines: string[] }) {
  const words = w().enrolment;
  const [level, setLevel] = useState<number | null>(null);
  const running = useRef(false);
  const { busy, error, submit } = useSubmit(async () => {
    setLevel(null);
    running.current = true;
    await call("voice.enroll", {}).finally(() => (running.current = false));
    closeDialog();
    toast(words.done);
  });
  useEffect(() => {
    // Once the dialog or the tab has closed, whoever speaks next would be enrolled.
    function cancel() {
      if (!running.current) return;
      request("actions/voice.cancel_enroll", { method: "POST", body: "{}", keepalive: true }).catch(() => {});
    }
    const stop = onEvent(
      (event) => event.type === "voice.level" && event.source === "microphone" && setLevel(event.level),
    );
    addEventListener("pagehide", cancel);
    return () => {
      stop();
      removeEventListener("pagehide", cancel);
      cancel();
    };
  }, []);
  return (
    <FormDialog title={words.enrol} submitTitle={error ? words.retry : words.start} busy={busy} submit={submit}>
      <p class={error ? "red" : busy ? "" : "soft"} aria-live="polite">
        {error ? withCode(error) : busy ? (level === null ? words.opening : words.listening) : words.instructions}
      </p>
      {busy && <Meter fraction={level ?? 0} tone="green" />}
      <div class="passage stack">
        {lines.map((line) => (
          <p>{line}</p>
        ))}
      </div>
    </FormDialog>
  );
}
