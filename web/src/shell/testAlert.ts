import { BellRing } from "lucide-preact";
import { call } from "../api/client";
import { readProgress } from "../api/followed";
import { t } from "../i18n";
import type { Command } from "../ui/commands";
import { toast } from "../ui/toasts";

export const testAlert = (): Command => ({ title: t().testAlert, icon: BellRing, run });

async function run(): Promise<void> {
  const channels = (await call("alerts.test", {})).filter(({ on }) => on);
  const sent = channels.filter(({ error }) => !error).map(({ name }) => name);
  if (!channels.length) toast(t().noChannels, "hint");
  if (sent.length) toast(t().alertSent(sent.join(", ")));
  for (const { name, error } of channels) if (error) toast(`${name}: ${error}`, "error");
  void readProgress();
}
