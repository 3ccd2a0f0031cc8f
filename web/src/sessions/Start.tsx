import { useState } from "preact/hooks";
import { call } from "../api/client";
import { HARNESSES } from "../api/generated";
import { sessions } from "../api/state";
import { t } from "../i18n";
import { closeDialog, dialog, FormDialog } from "../ui/Dialog";
import { toast } from "../ui/toasts";
import { useSubmit } from "../ui/useSubmit";

export const openStart = () => (dialog.value = <Start />);

function Start() {
  const [given, setGiven] = useState({ cwd: "", harness: "", prompt: "" });
  const [folders] = useState(() => [...new Set(sessions.peek().flatMap(({ cwd }) => cwd ?? []))]);
  const field = (name: keyof typeof given) => ({
    class: "field",
    value: given[name],
    onInput: (event: { currentTarget: { value: string } }) => setGiven({ ...given, [name]: event.currentTarget.value }),
  });
  const form = useSubmit(async () => {
    const { message } = await call("sessions.start", { ...given, harness: given.harness || null });
    closeDialog();
    toast(message, "hint");
  });
  return (
    <FormDialog title={t().newSession} submitTitle={t().start} {...form}>
      <label>
        {t().folder}
        <input {...field("cwd")} list="folders" placeholder="~/code/project" required autofocus spellcheck={false} />
      </label>
      <datalist id="folders">
        {folders.map((folder) => (
          <option value={folder} />
        ))}
      </datalist>
      <label>
        {t().agent}
        <select {...field("harness")}>
          <option value="">{t().firstInstalled}</option>
          {Object.entries(HARNESSES).map(([name, title]) => (
            <option value={name}>{title}</option>
          ))}
        </select>
      </label>
      <label>
        {t().firstPrompt}
        <textarea {...field("prompt")} rows={3} />
      </label>
    </FormDialog>
  );
}
