import { Gauge as GaugeIcon, RefreshCw } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Gauge } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Budgets } from "./Budgets";
import { GaugeCard } from "./GaugeCard";
import { History } from "./History";
import { Resumes } from "./Resumes";
import { w } from "./words";

const idOf = ({ harness, account, window }: Gauge) => [harness, account, window].join();

export function QuotaPage() {
  const [refreshes, setRefreshes] = useState(0);
  const revision = useEventCount("quota.changed") + refreshes;
  const gauges = useAction("quota.list", { spenders: false }, revision);
  // Spenders take a scan of the transcripts. The gauges do not wait for it, and a new reading does not repeat it.
  const rescans = useEventCount("quota.threshold", "budget.reached") + refreshes;
  const { result: slow } = useAction("quota.list", gauges.result?.length ? { spenders: true } : null, rescans);
  const spenders = new Map(slow?.map((gauge) => [idOf(gauge), gauge.biggest_spender]));
  const refresh = () => setRefreshes(refreshes + 1);
  return (
    <Page
      title={t().quota}
      wide
      tools={<Button title={t().refresh} keys={["r"]} icon={RefreshCw} look="quiet square" run={refresh} />}
    >
      <Loaded outcome={gauges}>
        {(all) =>
          all.length ? (
            <>
              <div class="cards">
                {all.map((gauge) => (
                  <GaugeCard key={idOf(gauge)} gauge={gauge} spender={spenders.get(idOf(gauge))} />
                ))}
              </div>
              <History revision={revision} />
            </>
          ) : (
            <Empty icon={GaugeIcon} title={w().nothing} text={w().nothingHelp} />
          )
        }
      </Loaded>
      <Budgets revision={revision} />
      <Resumes />
    </Page>
  );
}
