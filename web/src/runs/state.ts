import { useEffect, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Run } from "../api/generated";
import { live } from "../api/live";
import { onEvent } from "../api/state";

export const runs = live(
  () => call("runs.list", {}),
  (event) => event.type === "run.changed" && event.run,
);
export const builds = live(
  () => call("builds.list", {}),
  (event) => event.type === "build.changed" && event.build,
);

export const isActive = (run: Run) => run.status !== "finished";
export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Newest first. */
export function useRunsOf(wanted: (run: Run) => boolean): Run[] {
  return [...(runs.use().result?.values() ?? [])].filter(wanted).sort((a, b) => b.started_at - a.started_at);
}

/** A `revision` for what is read from files. No event tells of an edit, so it rises on focus and when a run ends. */
export function useFileRevision(): number {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const rise = () => setCount((count) => count + 1);
    const stop = onEvent((event) => event.type === "run.changed" && !isActive(event.run) && rise());
    addEventListener("focus", rise);
    return () => {
      stop();
      removeEventListener("focus", rise);
    };
  }, []);
  return count;
}
