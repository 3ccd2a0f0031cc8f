import { useState } from "preact/hooks";
import { explain } from "./toasts";

/** The props of a FormDialog that runs `work`, and shows its failure in place. */
export function useSubmit(work: () => Promise<unknown>) {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  function submit() {
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: unknown) => setState({ error: explain(error) }),
    );
  }
  return { ...state, submit };
}
