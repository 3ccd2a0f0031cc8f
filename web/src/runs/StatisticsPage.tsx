import { ChartPie } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Run, Tally } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { useCommands } from "../ui/commands";
import { Empty } from "../ui/Empty";
import { nextOf, Segments } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { cost, percent, whole } from "../ui/numbers";
import { Page } from "../ui/Page";
import { timeLeft } from "../ui/time";
import { Chooser, useProject } from "./project";
import { w } from "./words";

const successOf = (tally: Tally) => percent((100 * (tally.outcomes.success ?? 0)) / tally.runs);
const costOf = (tally: Tally) => cost(tally.unpriced === tally.runs ? null : tally.cost_usd, tally.unpriced > 0);
const nameOf = (key: string) => w().kinds[key as Run["kind"]] ?? key.replace(/^agent /, "");

export function StatisticsPage() {
  const { result: project, revision } = useProject();
  const [by, setBy] = useState<"by_name" | "by_lane" | "by_day">("by_name");
  const [scope, setScope] = useState<"all" | "one">("all");
  const outcome = useAction("runs.statistics", { project: scope === "one" ? project?.path : null }, revision);
  useCommands([{ title: w().nextGrouping, keys: ["b"], run: () => setBy(nextOf(w().groupings, by)) }]);
  return (
    <Page title={t().statistics} tools={scope === "one" && <Chooser project={project ?? null} />} wide>
      <div class="buttons">
        <Segments label={w().grouping} titles={w().groupings} value={by} set={setBy} />
        {project && <Segments label={w().project} titles={w().scopes} value={scope} set={setScope} />}
      </div>
      <Loaded outcome={outcome}>
        {({ total, ...groups }) =>
          !total.runs ? (
            <Empty icon={ChartPie} title={w().noFinished} text={w().statisticsHelp} />
          ) : (
            <>
              <div class="tiles">
                {[
                  [w().states.finished, whole(total.runs)],
                  [w().succeeded, successOf(total)],
                  [w().cost, costOf(total)],
                  [w().meanTime, timeLeft(total.seconds / total.runs)],
                ].map(([title, figure]) => (
                  <div class="card">
                    <p class="small muted">{title}</p>
                    <p class="figure">{figure}</p>
                  </div>
                ))}
              </div>
              <p class="buttons">
                {Object.entries(total.outcomes).map(([name, count]) => (
                  <span class="tag">
                    {w().states[name as NonNullable<Run["outcome"]>]}: {whole(count)}
                  </span>
                ))}
              </p>
              <table class="figures" aria-label={t().statistics}>
                <thead>
                  <tr>
                    <th>{w().groupings[by]}</th>
                    <th>{t().runs}</th>
                    <th>{w().succeeded}</th>
                    <th class="detailed">{w().meanTime}</th>
                    <th>{w().cost}</th>
                  </tr>
                </thead>
                <tbody>
                  {(by === "by_day" ? groups[by].toReversed() : groups[by]).map((tally) => (
                    <tr>
                      <th scope="row">{reveal(by === "by_name" ? nameOf(tally.key) : tally.key)}</th>
                      <td>{whole(tally.runs)}</td>
                      <td>{successOf(tally)}</td>
                      <td class="detailed">{timeLeft(tally.seconds / tally.runs)}</td>
                      <td>{costOf(tally)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <p class="small muted">{w().statisticsHelp}</p>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
