import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/** Keeps what is being read in its place as the thread grows below it, where the browser does not, as in WebKit. */
export function useAnchor(scroller: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const box = scroller.current!;
    const thread = box.firstElementChild!;
    let anchor: Element | undefined;
    let held = 0;

    const wanted = () => box.scrollTop <= -1 && getComputedStyle(box).overflowAnchor !== "auto";
    const fromEnd = (entry: Element) => thread.getBoundingClientRect().bottom - entry.getBoundingClientRect().top;
    function choose() {
      const { top } = box.getBoundingClientRect();
      const firstShown = (among: Iterable<Element>) =>
        [...among].find((each) => each.getBoundingClientRect().bottom > top);
      anchor = wanted()
        ? firstShown(firstShown(thread.querySelectorAll(":scope > .block"))?.children ?? [])
        : undefined;
      if (anchor) held = fromEnd(anchor);
    }
    function keep() {
      const moved = anchor?.isConnected && wanted() ? fromEnd(anchor) - held : 0;
      if (Math.abs(moved) >= 1) box.scrollTop -= moved; // setting it at all would stop a flick
      choose();
    }

    const growth = new ResizeObserver(keep);
    growth.observe(thread);
    box.addEventListener("scroll", keep);
    return () => {
      growth.disconnect();
      box.removeEventListener("scroll", keep);
    };
  }, []);
}
