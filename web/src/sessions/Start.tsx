import { useState } from "preact/hooks";
import { call } from "../api/client";
import { HARNESSES } from "../api/generated";
import { sessions } from "../api/state";
import { t } from "../i18n";
import { closeDialog, dialog, FormDialog } from "../ui/Dialog";
import { toast } from "../ui/toasts";
import { useSubmit } from "../ui/useSubmit";
import { startAndSelect } from "./following";

export const openStart = () => (dialog.value = <Start />);

function Start() {
  const [given, setGiven] = useState({ cwd: "", harness: "", prompt: "", name: "" });
  const [folders] = useState(() => [...new Set(sessions.peek().flatMap(({ cwd }) => cwd ?? []))]);
  const field = (name: keyof typeof given) => ({
    class: "field",
    value: given[name],
    onInput: (event: { currentTarget: { value: string } }) => setGiven({ ...given, [name]: event.currentTarget.value }),
  });
  const form = useSubmit(async () => {
    const { name, ...rest } = given;
    const asked = { ...rest, harness: given.harness || null };
    const { message } = await startAndSelect<{ message: string }>(() =>
      name ? call("workspaces.start", { ...asked, name }) : call("sessions.start", asked),
    );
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
        {t().workspaceName}
        <input {...field("name")} placeholder={t().workspaceHelp} autocapitalize="off" spellcheck={false} />
      </label>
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
