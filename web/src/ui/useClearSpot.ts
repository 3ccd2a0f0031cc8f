// Keeps a floating box off the page's controls.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const CONTROLS = "button, a[href], input, select, textarea, summary";
const MARGIN_PIXELS = 12;
const STEP_PIXELS = 24;
const LOOK_AGAIN_MS = 250;
// A list can fill a phone's screen, and a row that is partly covered can still be used.
const ROW_WEIGHT = 0.001;

function place(box: HTMLElement, mayStay: boolean): void {
  const controls = [...document.querySelectorAll(CONTROLS)]
    .filter((control) => !box.contains(control))
    .map((control) => ({ rect: control.getBoundingClientRect(), weight: control.matches(".row") ? ROW_WEIGHT : 1 }))
    .filter(({ rect }) => rect.width && rect.bottom > 0 && rect.top < innerHeight);
  const { width, height, left, top } = box.getBoundingClientRect();
  const covered = (x: number, y: number) =>
    controls
      .filter(({ rect }) => rect.left < x + width && rect.right > x && rect.top < y + height && rect.bottom > y)
      .reduce((sum, { weight }) => sum + weight, 0);

  let best = { x: left, y: top, covered: mayStay ? covered(left, top) : Infinity };
  for (let y = innerHeight - height - MARGIN_PIXELS; y >= 0 && best.covered; y -= STEP_PIXELS) {
    for (const x of [innerWidth - width - 2 * MARGIN_PIXELS, (innerWidth - width) / 2]) {
      const spot = { x: Math.max(x, MARGIN_PIXELS), y };
      const count = covered(spot.x, spot.y);
      if (count < best.covered) best = { ...spot, covered: count };
    }
  }
  box.style.left = `${best.x}px`;
  box.style.top = `${best.y}px`;
}

/** Puts the box as low as it can go without covering a control, and moves it only when one appears under it. */
export function useClearSpot(box: RefObject<HTMLElement | null>, contents: unknown[]): void {
  useLayoutEffect(() => {
    if (!contents.length) return;
    place(box.current!, false);
    const timer = setInterval(() => place(box.current!, true), LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  }, [contents]);
}
