// Draws only the part of a long list that is in sight.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

const HEADING_PIXELS = 36;
const STEP_PIXELS = 200;
const MARGIN_PIXELS = 600;

export interface Line<Entry> {
  key: string;
  entry?: Entry;
  heading?: string;
}

/** The entries, with a heading before each group. */
export function linesOf<Entry extends { id: string }>(entries: Entry[], group: (entry: Entry) => string) {
  const groups = entries.map(group);
  return entries.flatMap((entry, at): Line<Entry>[] => {
    const [heading, line] = [groups[at], { key: entry.id, entry }];
    return heading && heading !== groups[at - 1] ? [{ key: `group ${heading}`, heading }, line] : [line];
  });
}

interface Props<Entry> {
  lines: Line<Entry>[];
  rowHeight: number;
  /** The key of a line that is drawn even out of sight, so that it can hold the focus and be scrolled to. */
  kept?: string;
  draw: (line: Line<Entry>) => ComponentChildren;
}

/** Its parent is the scroller. */
export function Windowed<Entry>({ lines, rowHeight, kept, draw }: Props<Entry>) {
  const element = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  useLayoutEffect(() => {
    const scroller = element.current!.parentElement!;
    const follow = () => setScrolled(scroller.scrollTop - (scroller.scrollTop % STEP_PIXELS));
    scroller.addEventListener("scroll", follow);
    return () => scroller.removeEventListener("scroll", follow);
  }, []);
  const { placed, height } = useMemo(() => {
    let height = 0;
    const placed = lines.map((line) => {
      const top = height;
      height += line.entry ? rowHeight : HEADING_PIXELS;
      return { line, top, height: height - top };
    });
    return { placed, height };
  }, [lines, rowHeight]);
  const [from, to] = [scrolled - MARGIN_PIXELS, scrolled + Math.max(innerHeight, screen.height) + MARGIN_PIXELS];
  return (
    <div class="windowed" ref={element} style={{ height: `${height}px` }}>
      {placed
        .filter(({ line, top }) => (top >= from && top <= to) || line.key === kept)
        .map(({ line, top, height }) => (
          <div key={line.key} style={{ top: `${top}px`, height: `${height}px` }}>
            {draw(line)}
          </div>
        ))}
    </div>
  );
}
