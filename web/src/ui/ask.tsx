// A dialog of a few fields.
import type { ComponentChildren, ComponentType } from "preact";
import { useState } from "preact/hooks";
import { reveal } from "../text/reveal";
import { closeDialog, dialog, FormDialog } from "./Dialog";
import { isEnter } from "./keys";
import { useSubmit } from "./useSubmit";

export interface Field {
  label: string;
  kind?: "lines" | "number" | "tick";
  value?: string;
  hint?: string;
  required?: boolean;
  /** It makes the field a choice among these options. */
  Options?: ComponentType;
  /** It shares a line with its neighbour. */
  half?: boolean;
}

interface Props<Name extends string> {
  title: string;
  submitTitle: string;
  intro?: ComponentChildren;
  fields: Record<Name, Field>;
  /** An empty field, and a box that is not ticked, give "". */
  work: (given: Record<Name, string>) => Promise<unknown>;
}

export function ask<Name extends string>(props: Props<Name>): void {
  dialog.value = <Asking key={props} {...props} />;
}

export const numberOf = (text: string) => (text ? Number(text) : undefined);
export const listOf = (text: string) => text.split(",").flatMap((part) => part.trim() || []);

function Asking<Name extends string>({ title, submitTitle, intro, fields, work }: Props<Name>) {
  const entries = Object.entries<Field>(fields) as [Name, Field][];
  const [given, setGiven] = useState(
    () => Object.fromEntries(entries.map(([name, { value }]) => [name, value ?? ""])) as Record<Name, string>,
  );
  const form = useSubmit(() => work(given).then(closeDialog));
  return (
    <FormDialog title={title} submitTitle={submitTitle} {...form}>
      {intro}
      <div class="fields">
        {entries.map(([name, field], at) => (
          <Input
            key={name}
            field={field}
            first={!at}
            value={given[name]}
            set={(value) => setGiven((all) => ({ ...all, [name]: value }))}
          />
        ))}
      </div>
    </FormDialog>
  );
}

function Input({
  field,
  first,
  value,
  set,
}: {
  field: Field;
  first: boolean;
  value: string;
  set: (value: string) => void;
}) {
  const { label, kind, hint, required, Options, half } = field;
  if (kind === "tick") {
    return (
      <label class="choice">
        <input type="checkbox" checked={!!value} onChange={() => set(value ? "" : "yes")} /> {label}
      </label>
    );
  }
  const onInput = (event: { currentTarget: { value: string } }) => set(event.currentTarget.value);
  const shared = { class: "field", value, required, autofocus: first, onInput };
  function submitOnEnter(event: KeyboardEvent) {
    if (!isEnter(event)) return;
    event.preventDefault();
    (event.target as HTMLTextAreaElement).form!.requestSubmit();
  }
  return (
    <label class={half ? "half" : ""}>
      <span>{reveal(label)}</span>
      {Options ? (
        <select {...shared}>
          <Options />
        </select>
      ) : kind === "lines" ? (
        <textarea {...shared} rows={4} placeholder={hint} onKeyDown={submitOnEnter} />
      ) : kind === "number" ? (
        <input {...shared} type="number" min={0} step="any" placeholder={hint} />
      ) : (
        <input {...shared} placeholder={hint} autocomplete="off" spellcheck={false} />
      )}
    </label>
  );
}
