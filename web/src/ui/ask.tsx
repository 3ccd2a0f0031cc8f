// A dialog of a few fields.
import type { ComponentChildren, ComponentProps } from "preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { closeDialog, dialog, FormDialog } from "./Dialog";
import { Input, type Field } from "./Input";
import { refusalOf } from "./refusals";
import { typedNumber } from "./typed";
import { useSettled } from "./useSettled";
import { useSubmit } from "./useSubmit";
import { useTyped } from "./useTyped";

export type { Field };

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
  /** What the form is for, such as a ticket's id. Each title has a draft for each such thing. */
  about?: string;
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

export const numberOf = (text: string) => typedNumber(text);
export const listOf = (text: string) => text.split(",").flatMap((part) => part.trim() || []);

function Asking<Name extends string>({ title, submitTitle, about = "", intro, fields, work, askFirst }: Props<Name>) {
  const entries = Object.entries<Field>(fields);
  const typed = useTyped(`${title} ${about}`, fields);
  const given = typed.given as Record<Name, string>;
  const [question, setQuestion] = useState<Question>();
  const backToFields = () => setQuestion(undefined);
  const { error, field, ...form } = useSubmit(async () => {
    if (question) return question.work().finally(backToFields);
    checkFilled(fields, given);
    const finish = () => work(given).then(typed.forget).then(closeDialog);
    const first = await askFirst?.(given);
    if (!first) return finish();
    setQuestion({ ...first, work: () => first.work().then(finish) });
  });
  if (question) return <Agreeing {...question} {...form} error={error} cancel={backToFields} />;
  const refused = field && fieldFor(field, Object.keys(fields));
  return (
    <FormDialog title={title} submitTitle={submitTitle} {...form} error={refused ? undefined : error}>
      {intro}
      {typed.restored && (
        <p class="line small muted">
          {t().draftRestored}
          <button type="button" class="button quiet" onClick={typed.discard}>
            {t().discardDraft}
          </button>
        </p>
      )}
      <div class="fields">
        {entries.map(([name, field], at) => (
          <Input
            key={name}
            field={field}
            first={!at}
            value={typed.given[name]!}
            given={given}
            set={(value) => typed.set(name, value)}
            refusal={name === refused ? error : undefined}
            outdated={typed.isOutdated(name)}
          />
        ))}
      </div>
    </FormDialog>
  );
}

/** The browser's own checks would speak its language, which may not be the panel's. */
function checkFilled(fields: Record<string, Field>, given: Record<string, string>): void {
  for (const [name, { kind, required }] of Object.entries(fields)) {
    const text = given[name]!.trim();
    if (required && !text) throw refusalOf(name, "required");
    if (kind === "number" && text && typedNumber(text) === undefined) throw refusalOf(name, "number");
  }
}

/** The form's field for a part of an action's input, such as `budget` for `budget_usd` or `origin` for `phone.origin`. */
function fieldFor(refused: string, names: string[]): string | undefined {
  const last = refused.split(".").at(-1)!;
  if (last === "folder") return names.find((name) => ["folder", "cwd", "repository"].includes(name));
  return names.find((name) => name === refused || name === last) ?? names.find((name) => last.startsWith(`${name}_`));
}

/** It takes the place of the fields, so the second half of a double click must not agree to it. */
function Agreeing(props: ComponentProps<typeof FormDialog>) {
  const settled = useSettled(false);
  return <FormDialog {...props} busy={props.busy || !settled} />;
}
