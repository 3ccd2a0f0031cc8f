// A dialog of a few fields.
import type { ComponentChildren, ComponentProps, ComponentType } from "preact";
import { useState } from "preact/hooks";
import { reveal } from "../text/reveal";
import { closeDialog, dialog, FormDialog } from "./Dialog";
import { isEnter } from "./keys";
import { useSettled } from "./useSettled";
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
  /** A box that cannot be changed. */
  fixed?: boolean;
}

/** Something to agree to. `work` runs once the user has. */
export interface Question {
  title: string;
  submitTitle: string;
  children: ComponentChildren;
  work: () => Promise<unknown>;
}

interface Props<Name extends string> {
  title: string;
  submitTitle: string;
  intro?: ComponentChildren;
  fields: Record<Name, Field>;
  /** An empty field, and a box that is not ticked, give "". */
  work: (given: Record<Name, string>) => Promise<unknown>;
  /** What the user must agree to before `work`, if anything. A no, or a failure, leads back to the fields. */
  askFirst?: (given: Record<NoInfer<Name>, string>) => Promise<Question | undefined>;
}

export function ask<Name extends string>(props: Props<Name>): void {
  dialog.value = <Asking key={props} {...props} />;
}

export const numberOf = (text: string) => (text ? Number(text) : undefined);
export const listOf = (text: string) => text.split(",").flatMap((part) => part.trim() || []);

function Asking<Name extends string>({ title, submitTitle, intro, fields, work, askFirst }: Props<Name>) {
  const entries = Object.entries<Field>(fields) as [Name, Field][];
  const [given, setGiven] = useState(
    () => Object.fromEntries(entries.map(([name, { value }]) => [name, value ?? ""])) as Record<Name, string>,
  );
  const [question, setQuestion] = useState<Question>();
  const backToFields = () => setQuestion(undefined);
  const form = useSubmit(async () => {
    if (question) return question.work().finally(backToFields);
    const finish = () => work(given).then(closeDialog);
    const first = await askFirst?.(given);
    if (!first) return finish();
    setQuestion({ ...first, work: () => first.work().then(finish) });
  });
  if (question) return <Agreeing {...question} {...form} cancel={backToFields} />;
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

/** It takes the place of the fields, so the second half of a double click must not agree to it. */
function Agreeing(props: ComponentProps<typeof FormDialog>) {
  const settled = useSettled(false);
  return <FormDialog {...props} busy={props.busy || !settled} />;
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
        <input type="checkbox" checked={!!value} disabled={field.fixed} onChange={() => set(value ? "" : "yes")} />{" "}
        {label}
      </label>
    );
  }
  const onInput = (event: { currentTarget: { value: string } }) => set(event.currentTarget.value);
  const shared = { class: "field", value, required, autofocus: first, onInput };
  // Enter alone starts a new line, as after a ticket's title.
  function submitOnChord(event: KeyboardEvent) {
    if (!isEnter(event) || !(event.ctrlKey || event.metaKey)) return;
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
        <textarea {...shared} rows={4} placeholder={hint} onKeyDown={submitOnChord} />
      ) : kind === "number" ? (
        <input {...shared} type="number" min={0} step="any" placeholder={hint} />
      ) : (
        <input {...shared} placeholder={hint} autocomplete="off" spellcheck={false} />
      )}
    </label>
  );
}
