import { useLayoutEffect, useState } from "preact/hooks";

const QUIET_MS = 600;

/** False until the user has had time to see what has just appeared. A press meant for its forerunner restarts the wait. */
export function useSettled(chosen: boolean): boolean {
  const [settled, setSettled] = useState(chosen);
  useLayoutEffect(() => {
    if (settled) return;
    let timer: number | undefined;
    const wait = () => {
      clearTimeout(timer);
      if (!document.hidden) timer = setTimeout(() => setSettled(true), QUIET_MS);
    };
    const stop = new AbortController();
    for (const name of ["keydown", "pointerdown", "visibilitychange"]) {
      addEventListener(name, wait, { capture: true, signal: stop.signal });
    }
    wait();
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [settled]);
  return settled;
}
