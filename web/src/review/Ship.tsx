import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { ReviewDiff } from "../api/generated";
import { closeDialog, FormDialog } from "../ui/Dialog";
import { go } from "../ui/route";
import { useSubmit } from "../ui/useSubmit";
import { w } from "./words";

/** Ships the tree that is on screen, and then shows the ticket that checks and merges it. */
export function Ship({ name, diff }: { name: string; diff: ReviewDiff }) {
  const [message, setMessage] = useState("");
  const [check, setCheck] = useState("");
  const form = useSubmit(async () => {
    const ticket = await call("review.ship", { name, tree: diff.tree, message, check });
    closeDialog();
    go("fleet", ticket.id);
  });
  return (
    <FormDialog title={w().shipTo(diff.target!)} submitTitle={w().ship} {...form}>
      <p class="muted">{w().shipHelp}</p>
      <label>
        {w().message}
        <input
          class="field"
          value={message}
          placeholder={w().firstPrompt}
          autofocus
          onInput={(event) => setMessage(event.currentTarget.value)}
        />
      </label>
      <label>
        {w().check}
        <input
          class="field"
          value={check}
          spellcheck={false}
          onInput={(event) => setCheck(event.currentTarget.value)}
        />
      </label>
    </FormDialog>
  );
}
