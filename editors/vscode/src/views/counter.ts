// The counter in the status bar.
import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { onChange, state } from "../state";
import { joined } from "../text";
import { needs } from "./inbox";

export function counter(): Disposable {
  const item = window.createStatusBarItem("counter", StatusBarAlignment.Left);
  item.name = "Jarvis";

  function draw(): void {
    const waiting = needs().length;
    const running = [...state.runs.values()].filter((run) => run.status === "running").length;
    const counts = joined(
      waiting > 0 && `${waiting} need${waiting === 1 ? "s" : ""} you`,
      running > 0 && `${running} running`,
    );
    item.text = state.connected ? `$(hubot) ${counts || "Jarvis"}` : "$(debug-disconnect) Jarvis";
    item.tooltip = state.connected ? "Open Jarvis's inbox" : "Start the Jarvis daemon";
    item.command = state.connected ? "jarvis.inbox.focus" : "jarvis.startDaemon";
    item.backgroundColor = waiting ? new ThemeColor("statusBarItem.warningBackground") : undefined;
  }

  draw();
  item.show();
  return Disposable.from(item, onChange(["runs", "inbox"], draw));
}
