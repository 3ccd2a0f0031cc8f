// The way to the daemon, over its private socket.
import { spawn } from "node:child_process";
import { mkdtemp, open, readFile, rm } from "node:fs/promises";
import { type IncomingMessage, request } from "node:http";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { workspace } from "vscode";
import type { Actions, StreamEvent } from "./types";

const ANSWER_MS = 45_000;
const START_MS = 30_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export class DaemonDown extends Error {
  override message = "The Jarvis daemon is not running.";
}

export class Refused extends Error {}

export async function call<A extends keyof Actions>(
  action: A,
  params: Actions[A]["params"],
): Promise<Actions[A]["result"]> {
  const response = await send(`actions/${action}`, AbortSignal.timeout(ANSWER_MS), JSON.stringify(params));
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Refused((answer as { error: string }).error);
  return answer as Actions[A]["result"];
}

/** Each connection starts with a snapshot, so nothing is missed over a restart. */
export async function follow(apply: (event: StreamEvent) => void, lost: () => void, stop: AbortSignal): Promise<void> {
  for (let delay = FIRST_RETRY_MS; !stop.aborted; delay = Math.min(delay * 2, LAST_RETRY_MS)) {
    try {
      let rest = "";
      for await (const chunk of (await send("events", stop)).setEncoding("utf8")) {
        const lines = (rest + chunk).split("\n");
        rest = lines.pop()!;
        for (const line of lines) if (line.startsWith("data: ")) apply(JSON.parse(line.slice(6)));
        delay = FIRST_RETRY_MS;
      }
    } catch {
      // However it broke, the cure is to connect again.
    }
    if (!stop.aborted) lost();
    await sleep(delay);
  }
}

/** It is started from the root folder, so that no program of the workspace can be taken for it. */
export async function startDaemon(): Promise<void> {
  if (await isRunning()) return;
  const program = ownPath("executable") || "jarvis";
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VSCODE|ELECTRON)_/.test(name));
  const folder = await mkdtemp(join(tmpdir(), "jarvis-"));
  const complaints = await open(join(folder, "stderr"), "w");
  try {
    const daemon = spawn(program, ["daemon", "--quiet"], {
      cwd: "/",
      env: { ...Object.fromEntries(inherited), JARVIS_HOME: home() },
      detached: true,
      stdio: ["ignore", "ignore", complaints.fd],
    });
    daemon.unref();
    await new Promise((started, failed) => {
      daemon.on("spawn", started);
      daemon.on("error", () => failed(new Error(`${program} could not be run. Set jarvis.executable to its path.`)));
    });
    for (const deadline = Date.now() + START_MS; !(await isRunning()); await sleep(50)) {
      if (daemon.exitCode !== null || Date.now() > deadline)
        throw new Error(`The daemon did not start. ${await readFile(join(folder, "stderr"), "utf8")}`);
    }
  } finally {
    await complaints.close();
    await rm(folder, { recursive: true });
  }
}

function isRunning(): Promise<boolean> {
  return call("daemon.status", {}).then(Boolean, () => false);
}

function send(path: string, signal: AbortSignal, body?: string): Promise<IncomingMessage> {
  const options = { socketPath: join(home(), "run.sock"), path: `/api/${path}`, agent: false, signal };
  return new Promise((answered, failed) =>
    request({ ...options, method: body ? "POST" : "GET" }, answered)
      .on("error", (error: NodeJS.ErrnoException) => failed(error.syscall === "connect" ? new DaemonDown() : error))
      .end(body),
  );
}

function home(): string {
  return resolve(homedir(), ownPath("home") || expanded(process.env.JARVIS_HOME || "~/.jarvis"));
}

/** These have the machine scope, in which VS Code ignores a workspace's values. */
function ownPath(setting: "executable" | "home"): string {
  return expanded(workspace.getConfiguration("jarvis").get(setting, "").trim());
}

function expanded(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}
