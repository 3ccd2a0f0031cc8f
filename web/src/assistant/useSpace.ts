import { useLayoutEffect, useRef } from "preact/hooks";
import { cancelTalking, microphone, release } from "./microphone";

const TAKES_SPACE = "input, select, summary, button:not(.orb button), textarea:not(.prompt :placeholder-shown)";

/** Space talks, except where it already means something. An empty prompt has no use for it. */
export function useSpace(talk: () => void): void {
  const latest = useRef(talk);
  latest.current = talk;
  useLayoutEffect(() => {
    const stop = new AbortController();
    const options = { signal: stop.signal };
    function down(event: KeyboardEvent) {
      if (event.code !== "Space" || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if ((event.target as Element).matches(TAKES_SPACE) || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      if (!event.repeat) latest.current();
    }
    // A clicked button keeps the focus, and Space would press it again.
    const click = (event: MouseEvent) => event.detail && (event.target as Element).closest("button")?.blur();
    addEventListener("keydown", down, options);
    addEventListener("keyup", (event) => event.code === "Space" && release(), options);
    addEventListener("click", click, options);
    // The key's release would never be seen.
    addEventListener("blur", () => microphone.value && cancelTalking(), options);
    return () => stop.abort();
  }, []);
}
