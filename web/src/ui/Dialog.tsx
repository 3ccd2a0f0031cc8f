import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";

/** The one open dialog. */
export const dialog = signal<VNode | null>(null);

export function closeDialog(): void {
  document.querySelector("dialog")?.close(); // at once, which gives the focus back
  dialog.value = null;
}

interface Props {
  title: string;
  cancel?: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, cancel = closeDialog, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (!element.current!.open) element.current!.showModal();
  });
  return (
    <dialog
      ref={element}
      aria-label={title}
      onCancel={cancel}
      onMouseDown={(event) => event.target === element.current && cancel()}
    >
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  submitTitle: string;
  submit: () => void;
  busy?: boolean;
  error?: string;
}

export function FormDialog({ title, submitTitle, submit, cancel = closeDialog, busy, error, children }: FormProps) {
  return (
    <Dialog title={title} cancel={cancel}>
      <form
        class="form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) submit();
        }}
      >
        <h2>{title}</h2>
        {children}
        {error && (
          <p class="red" role="alert">
            {error}
          </p>
        )}
        <div class="buttons">
          <button type="button" class="button quiet" onClick={cancel}>
            {t().cancel}
          </button>
          <button class="button primary" aria-disabled={busy}>
            {submitTitle}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
