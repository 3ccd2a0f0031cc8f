import { CircleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { disconnected } from "../api/stream";
import type { Outcome } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "./Button";

interface Props<Result> {
  outcome: Outcome<Result>;
  /** Said while the first result is awaited. */
  waiting?: string;
  children: (result: Result) => ComponentChildren;
}

/** An action's result, or else that it is on its way, or why it failed. */
export function Loaded<Result>({ outcome: { result, error, reload }, waiting, children }: Props<Result>) {
  if (result !== undefined) return <>{children(result)}</>;
  if (disconnected.value) return <p class="nothing muted">{t().awaitingDaemon}</p>;
  if (!error) return <p class="nothing muted waits">{waiting ?? t().loading}</p>;
  return (
    <p class="callout red" role="alert">
      <CircleAlert /> <span class="grow">{reveal(error)}</span> <Button title={t().retry} run={reload} />
    </p>
  );
}
