// A goal's tickets from left to right, each after those that it waits for.
import type { Ticket } from "../api/generated";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { href } from "../ui/route";
import { phaseOf, TicketIcon } from "./facts";
import { w } from "./words";

const WIDTH = 204;
const HEIGHT = 48;
const GAP_X = 30;
const GAP_Y = 10;

/** `of` is oldest first, and a ticket can only come after an older one. */
export function TicketGraph({ of }: { of: Ticket[] }) {
  const places = new Map<string, { column: number; x: number; y: number }>();
  const heights: number[] = [];
  for (const ticket of of) {
    const column = Math.max(-1, ...ticket.after.map((id) => places.get(id)?.column ?? -1)) + 1;
    const row = heights[column] ?? 0;
    heights[column] = row + 1;
    places.set(ticket.id, { column, x: column * (WIDTH + GAP_X), y: row * (HEIGHT + GAP_Y) });
  }
  const width = heights.length * (WIDTH + GAP_X) - GAP_X;
  const height = Math.max(...heights) * (HEIGHT + GAP_Y) - GAP_Y;
  const edges = of.flatMap((ticket) =>
    ticket.after.flatMap((id) => {
      const from = places.get(id);
      const to = places.get(ticket.id)!;
      if (!from) return [];
      const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
      return `M${x1} ${y1}C${x1 + GAP_X / 2} ${y1} ${x2 - GAP_X / 2} ${y2} ${x2} ${y2}`;
    }),
  );
  return (
    <section class="graph" aria-label={t().tickets}>
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
          {edges.map((path) => (
            <path d={path} />
          ))}
        </svg>
        {of.map((ticket) => {
          const { x, y } = places.get(ticket.id)!;
          const box = { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
          return (
            <a key={ticket.id} class="line" style={box} href={href("fleet", ticket.id)} title={ticket.title}>
              <TicketIcon ticket={ticket} />
              <span class="grow">
                <span class="clip">{reveal(ticket.title)}</span>
                <span class="clip small muted">{w().states[phaseOf(ticket)]}</span>
              </span>
            </a>
          );
        })}
      </div>
    </section>
  );
}
