// The search field of a history, and the button that lengthens it.
import { useRef, useState } from "preact/hooks";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { w } from "./words";

const STEP = 50;
const MOST = 1000;

export function Find({ label, value, set }: { label: string; value: string; set: (value: string) => void }) {
  const field = useRef<HTMLInputElement>(null);
  useCommands([{ title: label, keys: ["/"], run: () => field.current?.focus() }]);
  return (
    <input
      ref={field}
      class="field grow find"
      type="search"
      maxLength={200}
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

export function useLimit() {
  const [value, set] = useState(STEP);
  return { value, raise: () => set(Math.min(value * 2, MOST)) };
}

export function More({ limit, shown }: { limit: ReturnType<typeof useLimit>; shown: number }) {
  if (shown < limit.value) return null;
  return shown < MOST ? <Button title={w().more} run={limit.raise} /> : <p class="muted">{w().searchForOlder}</p>;
}
