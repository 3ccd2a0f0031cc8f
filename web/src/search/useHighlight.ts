// Marks the words of a search in a conversation. The browser paints the marks, so the text's own markup stays as it is.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Hit } from "../api/generated";

const NAME = "match";
const MOST_MARKS = 2000;
const SPACED_LETTER = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]";

/** The words as the message spells them, such as Ёлка for елка, and those typed that the excerpt had no room for. */
function patternOf({ excerpt, matches }: Hit, typed: string): RegExp {
  const points = [...excerpt];
  const spelled = matches.map(([start, end]) => points.slice(start, end).join(""));
  const terms = [...typed.matchAll(/["“«]([^"”»]+)["”»]|[^\s"“«]+/g)].map(([word, phrase]) => phrase ?? word);
  const choices = [...new Set([...spelled, ...terms].map((term) => term.trim()))]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+"));
  return new RegExp(`(?:(?<!${SPACED_LETTER})|(?!${SPACED_LETTER}))(?:${choices.join("|") || "(?!)"})`, "giu");
}

function rangesIn(root: Element, pattern: RegExp): Range[] {
  const ranges: Range[] = [];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && ranges.length < MOST_MARKS) {
    for (const found of texts.currentNode.textContent!.matchAll(pattern)) {
      const range = new Range();
      range.setStart(texts.currentNode, found.index);
      range.setEnd(texts.currentNode, found.index + found[0].length);
      if (ranges.push(range) === MOST_MARKS) break;
    }
  }
  return ranges;
}

/** It also brings the first mark of the message that matched into sight. */
export function useHighlight(element: RefObject<HTMLElement | null>, hit: Hit | undefined, typed: string): void {
  useLayoutEffect(() => {
    if (!hit || !CSS.highlights) return;
    const root = element.current!;
    const pattern = patternOf(hit, typed);
    const found = root.querySelector(".found");
    let isInSight = false;
    function mark() {
      CSS.highlights.set(NAME, new Highlight(...rangesIn(root, pattern)));
      const first = !isInSight && found && rangesIn(found, pattern)[0];
      if (!first) return;
      isInSight = true;
      const scroller = root.closest(".scroll")!;
      const { top, height } = scroller.getBoundingClientRect();
      scroller.scrollBy({ top: first.getBoundingClientRect().top - top - height / 2 });
    }
    found?.querySelector("details")?.setAttribute("open", "");
    mark();
    const observer = new MutationObserver(mark);
    observer.observe(root, { childList: true, subtree: true });
    return () => {
      observer.disconnect();
      CSS.highlights.delete(NAME);
    };
  }, [hit, typed]);
}
