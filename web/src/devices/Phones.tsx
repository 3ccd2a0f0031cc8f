import { QrCode, Smartphone } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call, isRemote } from "../api/client";
import { changeSetting } from "../api/followed";
import type { DeviceInvitation, PairedDevice } from "../api/generated";
import { onEvent } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Actions } from "../ui/Detail";
import { closeDialog, Dialog, dialog } from "../ui/Dialog";
import { withCode } from "../ui/Empty";
import { Switch } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { moment } from "../ui/time";
import { attempt, toast } from "../ui/toasts";
import { canPush, setPush } from "./push";
import { Way } from "./Way";
import { w } from "./words";

const CODE_MS = 300_000;

export function Phones() {
  const outcome = useAction("phone.state", {}, useEventCount("devices.changed", "settings.changed"));
  return (
    <Loaded outcome={outcome}>
      {({ origin, devices }) => (
        <Way
          icon={Smartphone}
          title={w().phones}
          help={origin ? w().on(origin) : w().off}
          steps={!origin && w().phoneSteps(location.port)}
          buttons={
            !isRemote && (
              <Actions
                offered={[
                  origin && { title: w().pair, keys: ["p"], icon: QrCode, look: "primary", run: invite },
                  { title: w().setAddress, keys: ["a"], run: () => askAddress(origin) },
                ]}
              />
            )
          }
        >
          <ul class="records" aria-label={w().phones}>
            {devices.map((device) => (
              <Entry key={device.id} device={device} />
            ))}
          </ul>
        </Way>
      )}
    </Loaded>
  );
}

function Entry({ device }: { device: PairedDevice }) {
  const { id, name, notified } = device;
  const revoke = () =>
    confirm(w().revokeTitle, reveal(w().revokeHelp(name)), w().revoke, () => call("phone.revoke", { device: id }));
  return (
    <li class="wraps centred">
      <Smartphone class="muted" />
      <div class="grow narrow">
        <b>{reveal(name)}</b> {device.is_caller && <span class="tag">{w().thisDevice}</span>}
        <p class="small muted">
          {[w().since(moment(device.paired_at)), notified && w().notified].filter(Boolean).join(" · ")}
        </p>
      </div>
      <Button title={`${w().revoke} · ${name}`} look="quiet" run={revoke}>
        {w().revoke}
      </Button>
      {device.is_caller &&
        (canPush() ? (
          <label class="line below">
            <span class="grow clip">{w().notifications}</span>
            <Switch label={w().notifications} on={notified} set={(on) => attempt(() => setPush(on))} />
          </label>
        ) : (
          <p class="below amber">{w().noPush}</p>
        ))}
    </li>
  );
}

function askAddress(origin: string | null): void {
  ask({
    title: w().address,
    submitTitle: w().save,
    intro: <p class="muted">{w().addressHelp}</p>,
    fields: { origin: { label: w().address, value: origin ?? "", hint: "https://mac.example.ts.net" } },
    work: (given) => changeSetting("phone.origin", given.origin.trim() || null),
  });
}

async function invite(): Promise<void> {
  const invitation = await call("phone.pair", {});
  dialog.value = <Invited key={invitation.code} invitation={invitation} />;
}

function Invited({ invitation: { url, code, image } }: { invitation: DeviceInvitation }) {
  const [spent, setSpent] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSpent(true), CODE_MS);
    const stopListening = onEvent(async ({ type }) => {
      if (type !== "devices.changed" || (await call("phone.state", {})).pairing) return;
      closeDialog();
      toast(w().paired);
    });
    return () => (clearTimeout(timer), stopListening());
  }, []);
  return (
    <Dialog title={w().pair}>
      <div class="form invitation">
        <h2>{w().pair}</h2>
        {!spent && <img src={image} alt={w().qrCode} />}
        {!spent && <code class="figure">{code}</code>}
        <p class="muted">{spent ? w().spent : withCode(w().scan(new URL(url).origin))}</p>
        <button type="button" class="button" onClick={closeDialog}>
          {t().close}
        </button>
      </div>
    </Dialog>
  );
}
