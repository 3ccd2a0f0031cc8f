// The command palette: what is on screen, then the sessions, then the settings, then every action that the daemon has.
import { Braces, Eraser, Link, Power } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call, request } from "../api/client";
import { sessions } from "../api/state";
import { t } from "../i18n";
import { projectOf } from "../sessions/facts";
import { clearEnded } from "../sessions/SessionsPage";
import { currentCommands } from "../ui/commands";
import { confirm } from "../ui/confirm";
import { dialog } from "../ui/Dialog";
import { matching, type Option } from "../ui/Options";
import { Picker } from "../ui/Picker";
import { go } from "../ui/route";
import { LOOKS } from "../ui/status";
import { toast } from "../ui/toasts";
import { testAlert } from "./testAlert";

interface Registered {
  name: string;
  summary: string;
}

/** The options are fixed when it opens, so none can slide under the cursor. */
export function openPalette(): void {
  const commands: Option[] = [
    ...currentCommands().filter((command) => !command.keysOnly && !command.paused),
    { title: t().clearEnded, icon: Eraser, run: clearEnded },
    testAlert(),
    { title: t().copyLink, icon: Link, run: copyLink },
    { title: t().stopDaemon, icon: Power, run: stopDaemon },
  ];
  const options: Option[] = [
    ...commands.filter(({ title }, index) => commands.findIndex((other) => other.title === title) === index),
    ...sessions.value.map((session) => ({
      title: projectOf(session),
      detail: [session.branch, session.title].filter(Boolean).join(" · "),
      icon: LOOKS[session.status][0],
      run: () => go("sessions", session.id),
    })),
  ];
  dialog.value = <Palette options={options} />;
}

function Palette({ options }: { options: Option[] }) {
  const [registry, setRegistry] = useState<Registered[]>([]);
  const [settings, setSettings] = useState<Option[]>([]);
  useEffect(() => {
    const actions = request("actions").then((response) => response.json() as Promise<Registered[]>);
    // They arrive together, so that neither pushes the other from under the cursor.
    void Promise.allSettled([actions, import("./later")]).then(([registered, later]) => {
      if (registered.status === "fulfilled") setRegistry(registered.value);
      if (later.status === "fulfilled") setSettings(later.value.settingOptions());
    });
  }, []);
  const actions = registry.map((action) => ({
    title: action.name,
    detail: action.summary,
    icon: Braces,
    run: async () => {
      const { actionForm } = await import("./later");
      dialog.value = await actionForm(action.name, action.summary);
    },
  }));
  return (
    <Picker
      title={t().palettePlaceholder}
      options={options}
      extra={(query) => matching([...settings, ...actions], query)}
    />
  );
}

async function copyLink(): Promise<void> {
  const address = call("daemon.url", {}).then(({ url }) => url);
  // WebKit gives the clipboard only during the press itself, so it is handed a promise. Firefox takes one from 127.
  const copied =
    typeof ClipboardItem === "undefined"
      ? address.then((url) => navigator.clipboard.writeText(url))
      : navigator.clipboard.write([
          new ClipboardItem({ "text/plain": address.then((url) => new Blob([url], { type: "text/plain" })) }),
        ]);
  await Promise.all([address, copied]);
  toast(t().linkCopied);
}

const stopDaemon = () => confirm(t().stopDaemon, t().stopDaemonHelp, t().stop, () => call("daemon.stop", {}));
