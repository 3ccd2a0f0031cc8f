// The values of a form's fields. What the user changes is a draft, which stays until the form has done its work.
import { useState } from "preact/hooks";
import { draftNamed } from "./drafts";
import type { Field } from "./Input";

/** By field: what was typed, and the value that it replaced. */
type Draft = Record<string, { typed: string; over: string }>;

export function useTyped(draftName: string, fields: Record<string, Field>) {
  const kept = draftNamed<Draft>(draftName);
  const [draft, setDraft] = useState<Draft>(() => kept.value ?? {});
  const [restored, setRestored] = useState(() => Object.keys(draft).some((name) => name in fields));

  const given: Record<string, string> = {};
  for (const [name, field] of Object.entries(fields)) {
    const usual = field.usual?.(given) ?? field.value ?? "";
    given[name] = field.fixed ? usual : (draft[name]?.typed ?? usual);
  }

  function set(name: string, typed: string) {
    const field = fields[name]!;
    setDraft((before) => {
      const after = { ...before, [name]: { typed, over: field.value ?? "" } };
      if (typed === (field.value ?? "") && !field.usual) delete after[name];
      const lasting = Object.entries(after).filter(([each]) => !fields[each]?.secret);
      kept.value = lasting.length ? Object.fromEntries(lasting) : undefined;
      return after;
    });
  }

  /** Drops the stored draft, and leaves the fields as they are. */
  const forget = () => void (kept.value = undefined);

  function discard() {
    forget();
    setDraft({});
    setRestored(false);
  }

  const isOutdated = (name: string) => !!draft[name] && draft[name].over !== (fields[name]!.value ?? "");
  return { given, set, restored, forget, discard, isOutdated };
}
