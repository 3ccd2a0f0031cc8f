import { signal, type Signal } from "@preact/signals";

/** A signal that outlives the page and is shared between tabs. Where storage is off or full, it is a plain signal. */
export function stored<Value>(name: string, fallback: Value): Signal<Value> {
  const key = `jarvis.${name}`;
  const read = (): Value => {
    try {
      return (JSON.parse(localStorage.getItem(key) ?? "null") as Value | null) ?? fallback;
    } catch {
      return fallback;
    }
  };
  const value = signal(read());
  let saved = value.peek();
  addEventListener("storage", (event) => {
    if (event.key === key) value.value = saved = read();
  });
  value.subscribe((next) => {
    try {
      if (next !== saved) localStorage.setItem(key, JSON.stringify((saved = next)));
    } catch {}
  });
  return value;
}
