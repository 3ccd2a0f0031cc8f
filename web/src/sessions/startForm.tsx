import { call } from "../api/client";
import { HARNESSES } from "../api/generated";
import { t } from "../i18n";
import { ask } from "../ui/ask";
import { folderField } from "../ui/folders";
import { toast } from "../ui/toasts";
import { startAndSelect } from "./following";

const Harnesses = () => (
  <>
    <option value="">{t().firstInstalled}</option>
    {Object.entries(HARNESSES).map(([name, title]) => (
      <option value={name}>{title}</option>
    ))}
  </>
);

export const askToStart = () =>
  ask({
    title: t().newSession,
    submitTitle: t().start,
    fields: {
      cwd: folderField(t().folder),
      name: { label: t().workspaceName, hint: t().workspaceHelp },
      harness: { label: t().agent, Options: Harnesses },
      prompt: { label: t().firstPrompt, kind: "lines" },
    },
    async work({ name, cwd, harness, prompt }) {
      const asked = { cwd, prompt, harness: harness || null };
      const { message } = await startAndSelect<{ message: string }>(() =>
        name ? call("workspaces.start", { ...asked, name }) : call("sessions.start", asked),
      );
      toast(message, "hint");
    },
  });
