import { ArrowRightLeft } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { Code } from "../text/Code";
import type { Command } from "../ui/commands";
import { Confirm } from "../ui/confirm";
import { dialog } from "../ui/Dialog";
import { Select } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { toast } from "../ui/toasts";
import { harnessTitle } from "./facts";

export const handOver = ({ id }: Session): Command => ({
  title: `${t().handOver}…`,
  icon: ArrowRightLeft,
  run: () => (dialog.value = <HandOver session={id} />),
});

function HandOver({ session }: { session: string }) {
  const brief = useAction("sessions.brief", { session });
  const takers = brief.result?.takers ?? [];
  const titles = Object.fromEntries(takers.map((harness) => [harness, harnessTitle({ harness })]));
  const [chosen, choose] = useState<string>();
  const to = chosen ?? takers[0];
  const work = async () => toast((await call("sessions.handoff", { session, to })).message, "hint");
  return (
    <Confirm title={t().handOverTitle} submitTitle={t().handOver} paused={!brief.result} work={work}>
      {to && <Select label={t().agent} titles={titles} value={to} set={choose} />}
      <p>{t().handOverHelp}</p>
      <div class="excerpt" role="region" aria-label={t().brief} tabIndex={0} autofocus>
        <Loaded outcome={brief}>{({ text }) => <Code text={text} />}</Loaded>
      </div>
    </Confirm>
  );
}
