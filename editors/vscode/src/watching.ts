// Reads the projects again when their files may have changed.
import { Disposable, RelativePattern, window, workspace } from "vscode";
import { uriOf } from "./projects";
import { onChange, reloadProjects, state } from "./state";

const FILES = "{.jarvis,.jarvis/agents,.jarvis/todos,.jarvis/agents/**,.jarvis/todos/**}";

export function watching(): Disposable {
  let watched = "";
  let watchers = Disposable.from();

  function changed(): void {
    if (state.connected && workspace.getConfiguration("jarvis.ui").get("autoRefresh")) void reloadProjects();
  }

  function watch(): void {
    const roots = state.projects.map((project) => uriOf(project, project.path));
    if (watched === roots.join("\n")) return;
    watched = roots.join("\n");
    watchers.dispose();
    watchers = Disposable.from(
      ...roots.flatMap((root) => {
        const watcher = workspace.createFileSystemWatcher(new RelativePattern(root, FILES));
        return [watcher, watcher.onDidCreate(changed), watcher.onDidChange(changed), watcher.onDidDelete(changed)];
      }),
    );
  }

  return Disposable.from(
    new Disposable(() => watchers.dispose()),
    onChange(["projects"], watch),
    workspace.onDidChangeWorkspaceFolders(reloadProjects),
    workspace.onDidSaveTextDocument(({ uri }) => uri.path.includes("/.jarvis/") && reloadProjects()),
    // Trust given in a terminal raises no event.
    window.onDidChangeWindowState(({ focused }) => focused && changed()),
  );
}
