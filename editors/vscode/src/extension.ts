import { commands, Disposable, type ExtensionContext } from "vscode";
import { registerCommands } from "./commands";
import { autoExecution } from "./commands/triggers";
import { diagnostics } from "./documents/diagnostics";
import { diffs } from "./documents/diffs";
import { lenses } from "./documents/lenses";
import { logs } from "./documents/logs";
import { requests } from "./documents/requests";
import { folderOffers } from "./folders";
import { connect, onChange, state } from "./state";
import { agentRows } from "./views/agents";
import { counter } from "./views/counter";
import { historyRows } from "./views/history";
import { inboxRows, needs } from "./views/inbox";
import { sessionRows } from "./views/sessions";
import { statisticsRows } from "./views/statistics";
import { todoRows } from "./views/todos";
import { byProject, tree } from "./views/tree";
import { watching } from "./watching";

export function activate(context: ExtensionContext): void {
  let connection = connect();

  function reconnect(): void {
    if (state.connected) return;
    connection.dispose();
    connection = connect();
  }

  context.subscriptions.push(
    new Disposable(() => connection.dispose()),
    tree("inbox", ["inbox"], inboxRows, (view) => (view.badge = { value: needs().length, tooltip: "Waiting for you" })),
    tree("sessions", ["sessions"], sessionRows),
    tree("agents", ["projects", "runs"], byProject(agentRows)),
    tree("todos", ["projects", "runs"], byProject(todoRows)),
    tree("history", ["projects", "runs"], byProject(historyRows)),
    tree("statistics", ["projects", "runs"], byProject(statisticsRows)),
    onChange(["projects"], tellMenus),
    counter(),
    logs(),
    requests(),
    diffs(),
    lenses(),
    diagnostics(),
    watching(),
    folderOffers(context.workspaceState),
    autoExecution(context.workspaceState),
    ...registerCommands(context.extension.id, reconnect),
  );
}

function tellMenus(): void {
  const facts = {
    connected: state.connected,
    hasProject: state.projects.length > 0,
    initialised: state.projects.some((project) => project.initialised),
    untrusted: state.projects.some((project) => project.initialised && !project.trusted),
  };
  for (const [name, value] of Object.entries(facts))
    void commands.executeCommand("setContext", `jarvis.${name}`, value);
}
