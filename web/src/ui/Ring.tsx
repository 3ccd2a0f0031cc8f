/** A small gauge. The text beside it gives the figure. */
export function Ring({ fraction }: { fraction: number }) {
  return (
    <svg class="ring" viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6" opacity="0.25" />
      <circle cx="8" cy="8" r="6" pathLength={1} stroke-dasharray={`${Math.min(fraction, 1)} 1`} />
    </svg>
  );
}
