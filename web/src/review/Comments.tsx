// The user's comments, the judge's findings, and the box in which a comment is written.
import { Gavel, Pencil, Trash2 } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../api/client";
import type { LineComment } from "../api/generated";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { attempt } from "../ui/toasts";
import { useSubmit } from "../ui/useSubmit";
import { draftOf, setDraft, type Draft } from "./state";
import { w } from "./words";

const placeOf = ({ path, line, end_line }: Draft) => `${path}:${line}${end_line > line ? `-${end_line}` : ""}`;

export function Comment({ name, comment, quoted }: { name: string; comment: LineComment; quoted: boolean }) {
  const { id, receipt, outdated } = comment;
  return (
    <div class="comment" role="note">
      <p class="line small muted">
        <span class="clip">{revealAll(placeOf(comment))}</span>
        <span class={`tag ${receipt ? "" : "violet"}`}>{w().receipts[receipt ?? "waiting"]}</span>
        {outdated && <span class="tag amber">{w().outdated}</span>}
        <span class="grow" />
        <button class="button quiet square" aria-label={w().edit} onClick={() => setDraft(name, comment)}>
          <Pencil />
        </button>
        <button
          class="button quiet square"
          aria-label={w().remove}
          onClick={() => attempt(() => call("review.edit", { name, id }))}
        >
          <Trash2 />
        </button>
      </p>
      {quoted && <pre class="code">{revealAll(comment.quote)}</pre>}
      <p class="verbatim">{reveal(comment.text)}</p>
    </div>
  );
}

export const Finding = ({ text }: { text: string }) => (
  <p class="comment finding verbatim" role="note">
    <Gavel class="amber" /> <b>{w().judge}</b> {reveal(text)}
  </p>
);

/** It stands below the diff, so it stays in sight while the user scrolls to choose more lines. */
export function Editor({ name, draft }: { name: string; draft: Draft }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const { id, path, side, tree, line, end_line } = draft;
  useLayoutEffect(() => {
    field.current!.focus();
    // The box has taken the foot of the screen, where the chosen line may have been.
    const chosen = document.querySelectorAll(".review .chosen");
    if (chosen.length && line === end_line) chosen[0]!.scrollIntoView({ block: "nearest" });
  }, [id, path, side, line, end_line]);
  function close() {
    field.current?.blur();
    setDraft(name, undefined);
    document.querySelector<HTMLElement>(".review .chosen > .numbers")?.focus();
  }
  const { submit, busy, error } = useSubmit(async () => {
    const { text } = draftOf(name)!;
    if (id) await call("review.edit", { name, id, text });
    else await call("review.comment", { name, path, side, tree, line, end_line, text });
    close();
  });
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && !draft.text) close();
    else if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
    else if (!busy) submit();
    event.preventDefault();
  }
  return (
    <div class="editor stack">
      <p class="line small muted">
        <code class="clip">{revealAll(placeOf(draft))}</code>
        <span class="clip grow minor">{w().editorHelp}</span>
      </p>
      <textarea
        ref={field}
        class="field"
        rows={3}
        aria-label={w().comment}
        value={draft.text}
        onInput={(event) => setDraft(name, { ...draft, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      {error && (
        <p class="red" role="alert">
          {error}
        </p>
      )}
      <div class="buttons">
        <button class="button primary" aria-disabled={busy} onClick={() => !busy && submit()}>
          {w().save}
        </button>
        <button class="button quiet" onClick={close}>
          {t().cancel}
        </button>
      </div>
    </div>
  );
}
