import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  /** From the bottom up, evenly spaced. */
  levels: string[];
  /** Each with its place, from 0 to 1. */
  marks: [number, string][];
  children: ComponentChildren;
}

/** The grid and axes of a chart. */
export function Plot({ label, levels, marks, children }: Props) {
  return (
    <div class="plot" role="img" aria-label={label}>
      {levels.map((level, index) => (
        <span class="level" style={{ bottom: `${(index / (levels.length - 1)) * 100}%` }}>
          <span>{level}</span>
        </span>
      ))}
      {marks.map(([place, mark]) => (
        <span class="mark" style={{ left: `${place * 100}%` }}>
          {mark}
        </span>
      ))}
      {children}
    </div>
  );
}
