// Small controls that the pages share.
import { useId } from "preact/hooks";

interface ChoiceProps<Value extends string> {
  label: string;
  titles: Partial<Record<Value, string>>;
  value: Value;
  set: (value: Value) => void;
}

const entries = <Value extends string>(titles: ChoiceProps<Value>["titles"]) =>
  Object.entries(titles) as [Value, string][];

/** One of a few, all in sight. They are radio buttons, so the arrow keys move among them. */
export function Segments<Value extends string>({ label, titles, value, set }: ChoiceProps<Value>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {entries(titles).map(([option, title]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => set(option)} />
          {title}
        </label>
      ))}
    </div>
  );
}

export function Select<Value extends string>({ label, titles, value, set }: ChoiceProps<Value>) {
  return (
    <select class="field" aria-label={label} value={value} onChange={(e) => set(e.currentTarget.value as Value)}>
      {entries(titles).map(([option, title]) => (
        <option value={option}>{title}</option>
      ))}
    </select>
  );
}

/** The value after this one, going round. */
export function nextOf<Value extends string>(titles: Record<Value, string>, value: Value): Value {
  const values = Object.keys(titles) as Value[];
  return values[(values.indexOf(value) + 1) % values.length]!;
}

export function Switch({ label, on, set }: { label: string; on: boolean; set: (on: boolean) => unknown }) {
  return (
    <button type="button" class="switch" role="switch" aria-label={label} aria-checked={on} onClick={() => set(!on)} />
  );
}

export function Meter({ fraction, tone = "violet" }: { fraction: number; tone?: string }) {
  return (
    <span class={`meter wide ${tone}`}>
      <span style={{ width: `${Math.min(fraction, 1) * 100}%` }} />
    </span>
  );
}

export const toneOfFill = (fraction: number) => (fraction >= 1 ? "red" : fraction >= 0.8 ? "amber" : "violet");
