// What a request would do, in a word, and the part of its command that does it.
import type { InboxItem } from "../api/generated";
import { revealAll } from "../text/reveal";
import { titles } from "./titles";

const TONES = { read: "green", check: "green", write: "amber", unknown: "amber", outward: "red", destructive: "red" };

export function Risk({ item: { risk } }: { item: InboxItem }) {
  return risk ? (
    <span class="tag">
      <span class={TONES[risk]}>{titles().risks[risk]}</span>
    </span>
  ) : null;
}

export function MarkedCommand({ item: { detail, risk, risk_span } }: { item: InboxItem }) {
  const [start, end] = risk_span ?? [0, 0];
  const part = (from: number, to?: number) => revealAll([...detail].slice(from, to).join(""));
  return (
    <pre class="code">
      <code>
        {part(0, start)}
        {end > start && (
          <strong class={risk ? TONES[risk] : ""}>
            <u>{part(start, end)}</u>
          </strong>
        )}
        {part(end)}
      </code>
    </pre>
  );
}
