import type { ComponentChildren } from "preact";
import { closeDialog, dialog, FormDialog } from "./Dialog";
import { useSubmit } from "./useSubmit";

interface Props {
  title: string;
  submitTitle: string;
  work: () => Promise<unknown>;
  /** What is to be agreed to is not on screen yet. */
  paused?: boolean;
  children: ComponentChildren;
}

/** Says what will happen, and does it only once the user agrees. */
export function Confirm({ work, paused, ...props }: Props) {
  const form = useSubmit(() => work().then(closeDialog));
  return <FormDialog {...props} {...form} busy={form.busy || paused} />;
}

export function confirm(title: string, text: ComponentChildren, submitTitle: string, work: Props["work"]): void {
  dialog.value = (
    <Confirm key={title} title={title} submitTitle={submitTitle} work={work}>
      <p>{text}</p>
    </Confirm>
  );
}
