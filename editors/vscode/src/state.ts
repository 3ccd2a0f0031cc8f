// A mirror of what the daemon knows, kept current by its event stream.
import { Disposable, EventEmitter } from "vscode";
import { call, follow } from "./daemon";
import { isInside, type OpenProject, readProjects } from "./projects";
import type { InboxItem, Run, Session, StreamEvent } from "./types";

type Part = "projects" | "runs" | "inbox" | "sessions";

const KEPT_RUNS = 1000;

export const state = {
  connected: false,
  projects: [] as OpenProject[],
  runs: new Map<string, Run>(),
  inbox: [] as InboxItem[],
  sessions: [] as Session[],
};

const changed = new EventEmitter<Part>();
export const logGrew = new EventEmitter<Run>();

export function onChange(parts: Part[], listener: () => void): Disposable {
  return changed.event((part) => parts.includes(part) && listener());
}

export function connect(): Disposable {
  const stop = new AbortController();
  void follow(apply, disconnect, stop.signal);
  return new Disposable(() => stop.abort());
}

export const reloadProjects = reloader("projects", readProjects);
const reloadInbox = reloader("inbox", () => call("inbox.list", {}));
const reloadSessions = reloader("sessions", () => call("sessions.list", {}));

/** Newest first. */
export function runsOf(project: OpenProject): Run[] {
  const runs = [...state.runs.values()].filter((run) => isInside(run.project, project.path));
  return runs.sort((a, b) => b.started_at - a.started_at);
}

/** By an agent's file, or a task's id. */
export function latestRuns(project: OpenProject): Map<string, Run> {
  const own = runsOf(project).filter((run) => run.project === project.path);
  return new Map(own.reverse().map((run) => [run.subject, run]));
}

export function isActive(run: Run | undefined): boolean {
  return !!run && run.status !== "finished";
}

function apply(event: StreamEvent): void {
  if (event.type === "snapshot") {
    state.connected = true;
    state.runs = new Map();
    void Promise.allSettled([reloadProjects(), reloadInbox(), reloadSessions(), loadRuns(state.runs)]);
  } else if (event.type === "run.changed") {
    const [before, run] = [state.runs.get(event.run.id), event.run];
    state.runs.set(run.id, run);
    if (state.runs.size > KEPT_RUNS) state.runs.delete([...state.runs.values()].find((each) => each.outcome)!.id);
    logGrew.fire(run);
    if (before?.status !== run.status) changed.fire("runs");
    if (run.outcome && state.projects.some(({ path }) => isInside(run.project, path))) void reloadProjects();
  } else if (event.type === "todos.queue") void reloadProjects();
  else if (event.type.startsWith("inbox.")) void reloadInbox();
  else if (event.type.startsWith("session.")) void reloadSessions();
}

async function loadRuns(runs: Map<string, Run>): Promise<void> {
  // What the stream has told meanwhile is kept.
  for (const run of (await call("runs.list", {})).reverse()) if (!runs.has(run.id)) runs.set(run.id, run);
  changed.fire("runs");
  runs.forEach((run) => logGrew.fire(run));
}

function disconnect(): void {
  if (!state.connected) return;
  Object.assign(state, { connected: false, projects: [], runs: new Map(), inbox: [], sessions: [] });
  for (const part of ["projects", "runs", "inbox", "sessions"] as const) changed.fire(part);
}

/** One reading at a time, and one more for all that asked meanwhile. */
function reloader<P extends "projects" | "inbox" | "sessions">(part: P, read: () => Promise<(typeof state)[P]>) {
  let last = Promise.resolve();
  let queued = false;
  const reload = async () => {
    queued = false;
    const value = await read().catch(() => undefined);
    if (!value || !state.connected) return;
    state[part] = value;
    changed.fire(part);
  };
  return (): Promise<void> => {
    if (!queued) [queued, last] = [true, last.then(reload)];
    return last;
  };
}
