// The daemon's health, and who approved, denied or sent what.
import { RefreshCw } from "lucide-preact";
import { useAction, useEventCount } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { StatusIcon } from "../ui/status";
import { moment } from "../ui/time";
import { AuditLog } from "./AuditLog";

export function ActivityPage() {
  const revision = useEventCount("problem", "inbox.closed");
  const { result: status, error, reload } = useAction("daemon.status", {}, revision);
  return (
    <Page title={t().activity} tools={<Button title={t().refresh} icon={RefreshCw} look="quiet square" run={reload} />}>
      <h2>{t().daemon}</h2>
      {!status && <p class={error ? "red" : "muted waits"}>{error ?? t().loading}</p>}
      {status && (
        <ul class="records">
          <li>
            <StatusIcon of={status.write_error ? "error" : "done"} />
            <span class="grow">{status.write_error ?? t().daemonFacts(status.version, status.port, status.pid)}</span>
          </li>
          {status.problems.toReversed().map(({ at, message }) => (
            <li>
              <StatusIcon of="error" /> <span class="grow">{reveal(message)}</span>{" "}
              <span class="age">{moment(at)}</span>
            </li>
          ))}
        </ul>
      )}
      <h2>{t().audit}</h2>
      <AuditLog revision={status} />
    </Page>
  );
}
