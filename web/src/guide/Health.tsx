import { TriangleAlert } from "lucide-preact";
import { call } from "../api/client";
import type { SetupStatus } from "../api/generated";
import { isDemo } from "../api/state";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { withCode } from "../ui/Empty";
import { StatusIcon } from "../ui/status";
import { w } from "./words";

/** What `jarvis doctor` finds, and the login service. */
export function Health({ status, reload }: { status: SetupStatus; reload: () => void }) {
  const findings = status.checks.filter((check) => check.status !== "ok");
  const install = () =>
    confirm(w().service, w().serviceHelp(status.service_path), w().install, () =>
      call("setup.service", {}).then(reload),
    );
  return (
    <ul class="records">
      {!findings.length && (
        <li>
          <StatusIcon of="done" /> {w().healthy}
        </li>
      )}
      {findings.map(({ part, status, detail, fix }) => (
        <li>
          <TriangleAlert class={status === "broken" ? "red" : "amber"} />
          <div class="grow">
            <b>{part}:</b> {withCode(detail)}
            {fix && <p class="muted">{withCode(fix)}</p>}
          </div>
        </li>
      ))}
      <li class="wraps centred">
        <StatusIcon of={status.service_installed ? "done" : "idle"} />
        <span class="grow">{status.service_installed ? w().serviceOn : w().serviceOff}</span>
        {!status.service_installed && !isDemo.value && <Button title={`${w().service}…`} run={install} />}
      </li>
    </ul>
  );
}
