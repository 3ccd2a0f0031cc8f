import { useState } from "preact/hooks";
import { Refusal } from "../api/client";
import { explain } from "./toasts";

/** The props of a FormDialog that runs `work`, and shows its failure in place. `field` is the one at fault. */
export function useSubmit(work: () => Promise<unknown>) {
  const [state, setState] = useState<{ busy?: boolean; error?: string; field?: string }>({});
  function submit() {
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: unknown) =>
        setState({ error: explain(error), field: error instanceof Refusal ? error.field : undefined }),
    );
  }
  return { ...state, submit };
}
