// How a run looks in a row.
import type { ThemeIcon } from "vscode";
import type { Run } from "../types";
import { icon } from "./tree";

/** Of an agent or a task, given its latest run. */
export function statusOf(run: Run | undefined): "idle" | "running" | "waiting" | "paused" | "error" {
  if (run && run.status !== "finished") return run.status;
  return !run || run.outcome === "success" || run.outcome === "cancelled" ? "idle" : "error";
}

export function iconOf(run: Run | undefined, idle: ThemeIcon): ThemeIcon {
  return {
    idle,
    running: icon("loading~spin", "charts.blue"),
    waiting: icon("bell-dot", "list.warningForeground"),
    paused: icon("debug-pause", "list.warningForeground"),
    error: icon("error", "list.errorForeground"),
  }[statusOf(run)];
}

export function contextOf(run: Run | undefined): string {
  if (!run) return "still";
  return `logged ${{ finished: "still", paused: "active paused", running: "active going", waiting: "active going" }[run.status]}`;
}

export const succeeded = icon("pass", "testing.iconPassed");
