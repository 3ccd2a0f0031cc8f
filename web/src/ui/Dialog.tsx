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

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (!element.current!.open) element.current!.showModal();
  });
  return (
    <dialog
      ref={element}
      aria-label={title}
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === element.current && closeDialog()}
    >
      {children}
    </dialog>
  );
}

interface FormProps {
  title: string;
  submitTitle: string;
  submit: () => void;
  busy?: boolean;
  error?: string;
  children: ComponentChildren;
}

export function FormDialog({ title, submitTitle, submit, busy, error, children }: FormProps) {
  return (
    <Dialog title={title}>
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
          <button type="button" class="button quiet" onClick={closeDialog}>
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
