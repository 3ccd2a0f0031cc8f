// One field of a form, with its label and whatever is wrong with it.
import type { ComponentType } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { isEnter } from "./keys";

export interface Field {
  label: string;
  kind?: "lines" | "number" | "tick";
  value?: string;
  hint?: string;
  required?: boolean;
  /** It makes the field a choice among these options. */
  Options?: ComponentType;
  /** Options to pick from, in a field that also takes any other text. */
  Suggestions?: ComponentType;
  /** A control of its own, in place of a text field. */
  Control?: ComponentType<{ value: string; set: (value: string) => void; given: Record<string, string> }>;
  /** The value to offer while the user has typed none, given the other fields. */
  usual?: (given: Record<string, string>) => string | undefined;
  /** It shares a line with its neighbour. */
  half?: boolean;
  /** A box that cannot be changed. */
  fixed?: boolean;
  /** It is never kept in a draft. */
  secret?: boolean;
}

interface Props {
  field: Field;
  first: boolean;
  value: string;
  given: Record<string, string>;
  set: (value: string) => void;
  refusal?: string;
  /** The draft was begun on another value than the one that the field has now. */
  outdated: boolean;
}

export function Input({ field, first, value, given, set, refusal, outdated }: Props) {
  const { label, kind, required, half, Control, Suggestions } = field;
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!refusal) return;
    element.current!.querySelector<HTMLElement>("input, textarea, select")?.focus();
    element.current!.scrollIntoView({ block: "center" });
  }, [refusal]);
  useLayoutEffect(() => {
    if (!field.Options) return;
    // The options may arrive after the value, which the browser has dropped by then.
    const select = element.current!.querySelector("select")!;
    const observer = new MutationObserver(() => (select.value = value));
    observer.observe(select, { childList: true });
    return () => observer.disconnect();
  }, [value]);
  const shared = {
    class: "field",
    value,
    autofocus: first,
    "aria-required": required,
    "aria-invalid": !!refusal,
    "aria-describedby": refusal && `${id}-refusal`,
    onInput: (event: { currentTarget: { value: string } }) => set(event.currentTarget.value),
  };
  function control() {
    if (field.Options) {
      return (
        <select {...shared}>
          <field.Options />
        </select>
      );
    }
    if (kind === "lines") return <textarea {...shared} rows={4} placeholder={field.hint} onKeyDown={submitOnChord} />;
    return (
      <input
        {...shared}
        placeholder={field.hint}
        list={Suggestions && id}
        inputmode={kind === "number" ? "decimal" : undefined}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
    );
  }
  return (
    <div class={half ? "half" : ""} ref={element}>
      {kind === "tick" ? (
        <label class="choice">
          <input type="checkbox" checked={!!value} disabled={field.fixed} onChange={() => set(value ? "" : "yes")} />{" "}
          {label}
        </label>
      ) : Control ? (
        <div role="group" aria-label={label}>
          <Control value={value} set={set} given={given} />
        </div>
      ) : (
        <label>
          <span>{reveal(label)}</span>
          {control()}
        </label>
      )}
      {Suggestions && (
        <datalist id={id}>
          <Suggestions />
        </datalist>
      )}
      {outdated && <p class="small amber verbatim">{reveal(t().changedSinceDraft(field.value ?? ""))}</p>}
      {refusal && (
        <p class="small red" role="alert" id={`${id}-refusal`}>
          {reveal(refusal)}
        </p>
      )}
    </div>
  );
}

/** Enter alone starts a new line, as after a ticket's title. */
function submitOnChord(event: KeyboardEvent) {
  if (!isEnter(event) || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.target as HTMLTextAreaElement).form!.requestSubmit();
}
