// Setup, agreed to only after its changes are on screen.
import { useState } from "preact/hooks";
import { call } from "../api/client";
import { readProgress } from "../api/followed";
import type { SetupStatus } from "../api/generated";
import { useAction } from "../api/useAction";
import { Diff } from "../text/Code";
import { Confirm } from "../ui/confirm";
import { withCode } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { toast } from "../ui/toasts";
import { w } from "./words";

export function SetUp({ status, done }: { status: SetupStatus; done: () => void }) {
  const [options, setOptions] = useState<Record<string, boolean>>({});
  const preview = useAction("setup.preview", { options });
  async function work() {
    const findings = await call("setup.apply", { options });
    for (const { part, detail, status } of findings)
      toast(`${part}: ${detail}`, status === "broken" ? "error" : "hint");
    if (!findings.length) toast(w().isSetUp);
    void readProgress();
    done();
  }
  return (
    <Confirm title={w().setUpTitle} submitTitle={w().setUp} paused={!preview.result || preview.stale} work={work}>
      <div>
        {Object.entries(w().options).map(([name, title]) => (
          <label class="choice">
            <input
              type="checkbox"
              checked={options[name] ?? status.options.includes(name)}
              onChange={(event) => setOptions({ ...options, [name]: event.currentTarget.checked })}
            />
            {title}
          </label>
        ))}
      </div>
      <Loaded outcome={preview}>
        {({ places, diff, backups }) => (
          <>
            <div class="excerpt stack" role="region" aria-label={w().writes} aria-busy={preview.stale} tabIndex={0}>
              <ul>
                {places.map(({ path, purpose }) => (
                  <li>
                    <code>{path}</code> <span class="muted">{purpose}</span>
                  </li>
                ))}
              </ul>
              {diff && <Diff text={diff} />}
            </div>
            <p class="small muted">{withCode(w().backups(backups))}</p>
          </>
        )}
      </Loaded>
    </Confirm>
  );
}
