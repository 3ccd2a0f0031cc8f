import { commands, type Disposable, ProgressLocation, window } from "vscode";
import { call, DaemonDown, startDaemon } from "../daemon";
import { showChanges } from "../documents/diffs";
import { state } from "../state";
import { plain } from "../text";
import type { Target } from "../views/tree";
import { Dismissed } from "./asking";
import { inboxCommands } from "./inbox";
import { projectCommands } from "./projects";
import { runCommands } from "./runs";
import { sessionCommands } from "./sessions";
import { triggerCommands } from "./triggers";

const NEEDING_THE_DAEMON = {
  ...runCommands,
  ...inboxCommands,
  ...sessionCommands,
  ...projectCommands,
  ...triggerCommands,
  showChanges,
};

export function registerCommands(extension: string, reconnect: () => void): Disposable[] {
  return [
    register("configure", () => commands.executeCommand("workbench.action.openSettings", `@ext:${extension}`)),
    register("startDaemon", async () => {
      await window.withProgress({ location: ProgressLocation.Window, title: "Starting Jarvis" }, startDaemon);
      reconnect();
    }),
    ...Object.entries(NEEDING_THE_DAEMON).map(([name, command]) =>
      register(name, async (target) => {
        if (!state.connected) await call("daemon.status", {});
        await command(target);
      }),
    ),
  ];
}

function register(name: string, command: (target: Target) => PromiseLike<unknown>): Disposable {
  return commands.registerCommand(`jarvis.${name}`, (target?: Target) => command(target ?? {}).then(undefined, report));
}

function report(error: Error): void {
  if (error instanceof DaemonDown)
    void window
      .showWarningMessage(error.message, "Start Jarvis")
      .then((chosen) => chosen && commands.executeCommand("jarvis.startDaemon"));
  else if (!(error instanceof Dismissed)) void window.showErrorMessage(plain(error.message));
}
