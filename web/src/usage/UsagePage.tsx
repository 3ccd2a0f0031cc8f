import { ChartColumn, Download, RefreshCw, TriangleAlert, X } from "lucide-preact";
import type { Report, Spend, SpendRow } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { Empty } from "../ui/Empty";
import { nextOf, Segments, Select } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { compact, percent, whole } from "../ui/numbers";
import { Page } from "../ui/Page";
import { setView } from "../ui/route";
import { Beyond } from "./Beyond";
import { Ranking, Timeline } from "./Charts";
import { saveAsCsv } from "./csv";
import type { Days } from "./ranges";
import { costOf, isTimed, nameOf, tokensOf, type Grouping, type Titles } from "./rows";
import { Table } from "./Table";
import { FILTERS, usageView, type UsageView } from "./view";
import { w } from "./words";

const TITLED = 500;

export function UsagePage() {
  const view = usageView();
  const { by, range, measure, filters } = view;
  const common = { by, tz: Intl.DateTimeFormat().resolvedOptions().timeZone, ...filters };
  const stack = isTimed(by) && view.stack !== "kind" ? view.stack : null;
  const outcome = useAction("usage.report", { ...common, ...view.days, stack });
  const earlier = useAction("usage.report", view.before && { ...common, ...view.before });
  const shownBy = outcome.answers?.by ?? by;
  const sessions = shownBy === "session" ? outcome.result?.rows.slice(0, TITLED).map((row) => row.key) : undefined;
  const past = useAction("history.list", sessions?.length ? { sessions, limit: TITLED } : null).result;
  const titles: Titles = new Map(past?.map(({ session, title }) => [session, title]));
  useCommands([
    { title: w().nextGrouping, keys: ["b"], run: () => setView({ by: nextOf(w().groupings, usageView().by) }) },
    { title: w().nextRange, keys: ["d"], run: () => setView({ range: nextOf(w().ranges, usageView().range) }) },
    { title: w().nextMeasure, keys: ["m"], run: () => setView({ measure: nextOf(w().measures, measure) }) },
    ...Object.entries(w().groupings).map(([name, title]) => ({
      title: `${w().groupBy}: ${title}`,
      icon: ChartColumn,
      run: () => setView({ by: name }),
    })),
  ]);
  const save = () => saveAsCsv(shownBy, outcome.result?.rows ?? []);
  const tools = (
    <>
      <Select label={w().range} titles={w().ranges} value={range} set={(next) => setView({ range: next })} />
      <Button
        title={w().export}
        keys={["e"]}
        icon={Download}
        label="CSV"
        look="quiet square"
        paused={!outcome.result}
        run={save}
      />
      <Button title={t().refresh} keys={["r"]} icon={RefreshCw} look="quiet square" run={outcome.reload} />
    </>
  );
  return (
    <Page title={t().usage} tools={tools} wide>
      <div class="buttons">
        <Segments label={w().groupBy} titles={w().groupings} value={by} set={(next) => setView({ by: next })} />
        {range === "custom" && <Dates days={view.days} />}
        {FILTERS.map((name) => {
          const value = filters[name];
          return (
            value && (
              <Button
                key={name}
                title={w().unfilter(value)}
                keys={["x"]}
                icon={X}
                run={() => setView({ [name]: null })}
              >
                <span class="clip">{reveal(`${w().groupings[name]}: ${nameOf(name, value)}`)}</span>
              </Button>
            )
          );
        })}
      </div>
      <Loaded outcome={outcome} waiting={w().scanning}>
        {(report) => (
          <div class="stack" aria-busy={outcome.stale}>
            <Reported
              view={{ ...view, by: shownBy }}
              report={report}
              earlier={view.before && !earlier.stale && !outcome.stale ? earlier.result : undefined}
              titles={titles}
            />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Dates({ days }: { days: Days }) {
  const field = (end: "since" | "until", label: string) => (
    <input
      class="field"
      type="date"
      aria-label={label}
      value={days[end] ?? ""}
      onInput={(event) => setView({ [end]: event.currentTarget.value }, "replaceState")}
    />
  );
  return (
    <span class="line">
      {field("since", w().from)} – {field("until", w().to)}
    </span>
  );
}

interface Props {
  view: UsageView;
  report: Report;
  /** The same report for the days before. */
  earlier?: Report;
  titles: Titles;
}

function Reported({ view, report, earlier, titles }: Props) {
  const { by, measure } = view;
  const { rows, unpriced_models: unpriced } = report;
  function narrow(row: SpendRow) {
    const project = by === "branch" && row.project !== "unknown" ? { project: row.project } : {};
    setView({ ...project, [by satisfies Grouping]: row.key, by: "day" });
  }
  const warnings = [...(unpriced.length ? [w().unpricedHelp(unpriced.join(", "))] : []), ...report.problems].map(
    (text) => (
      <p class="notice small amber">
        <TriangleAlert /> <span>{reveal(text)}</span>
      </p>
    ),
  );
  if (!rows.length)
    return (
      <>
        {warnings}
        <Empty icon={ChartColumn} title={w().nothing} text={w().nothingHelp} />
      </>
    );
  return (
    <>
      <Tiles report={report} earlier={earlier?.total} before={view.before} />
      <div class="card stack">
        <div class="buttons">
          <h2 class="chart-title">{`${w().measures[measure]} · ${w().groupings[by]}`}</h2>
          {isTimed(by) && (
            <Select label={w().stackBy} titles={w().stacks} value={view.stack} set={(stack) => setView({ stack })} />
          )}
          <Segments
            label={w().measure}
            titles={w().measures}
            value={measure}
            set={(next) => setView({ measure: next })}
          />
        </div>
        {isTimed(by) ? (
          <Timeline view={view} by={by} rows={rows} earlier={earlier?.rows} />
        ) : (
          <Ranking view={view} rows={rows} titles={titles} />
        )}
      </div>
      {warnings}
      <Beyond view={view} />
      <Table key={by} view={view} report={report} titles={titles} narrow={narrow} />
      {report.api_equivalent && <p class="small muted">{w().apiEquivalentHelp}</p>}
    </>
  );
}

function Tiles({ report, earlier, before }: { report: Report; earlier?: Spend; before: Days | null }) {
  const read = (spend: Spend) => tokensOf(spend) - spend.output;
  const tiles: [title: string, figure: (spend: Spend) => string, amount?: (spend: Spend) => number][] = [
    [report.api_equivalent ? w().apiEquivalent : w().measures.cost, costOf, (spend) => spend.cost_usd ?? 0],
    [w().measures.tokens, (spend) => compact(tokensOf(spend)), tokensOf],
    [w().requests, (spend) => whole(spend.requests), (spend) => spend.requests],
    [w().cached, (spend) => percent(read(spend) && (spend.cache_read / read(spend)) * 100)],
  ];
  const period =
    before && [...new Set([before.since, before.until])].map((day) => nameOf("day", day!, true)).join(" – ");
  return (
    <dl class="tiles">
      {tiles.map(([title, figure, amount]) => {
        const change = earlier && amount?.(earlier) ? (amount(report.total) / amount(earlier) - 1) * 100 : null;
        return (
          <div class="card">
            <dt class="small muted">{title}</dt>
            <dd class="line baseline">
              <span class="figure">{figure(report.total)}</span>
              {change !== null && (
                <span class="small soft">{`${change < 0 ? "−" : "+"}${percent(Math.abs(change))}`}</span>
              )}
            </dd>
            {period && <dd class="small muted">{w().before(earlier ? figure(earlier) : "…", period)}</dd>}
          </div>
        );
      })}
    </dl>
  );
}
