import { signal } from "@preact/signals";
import { ChartColumn, RefreshCw, TriangleAlert, X } from "lucide-preact";
import type { Report, ReportParams, SpendRow } from "../api/generated";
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
import { Ranking, Timeline } from "./Charts";
import { costOf, isTimed, nameOf, tokensOf, type Grouping, type Measure } from "./rows";
import { Table } from "./Table";
import { w } from "./words";

type Range = keyof ReturnType<typeof w>["ranges"];

const by = signal<Grouping>("day");
const range = signal<Range>("30d");
const dates = signal({ since: "", until: "" });
const measure = signal<Measure>("cost");
const filters = signal<Partial<Record<Grouping, string>>>({});

function bounds(): ReportParams {
  if (range.value === "custom") return { since: dates.value.since || null, until: dates.value.until || null };
  return range.value === "all" ? {} : { since: range.value };
}

export function UsagePage() {
  const outcome = useAction("usage.report", { by: by.value, ...bounds(), ...filters.value });
  useCommands([
    { title: w().nextGrouping, keys: ["b"], run: () => (by.value = nextOf(w().groupings, by.value)) },
    { title: w().nextRange, keys: ["d"], run: () => (range.value = nextOf(w().ranges, range.value)) },
    { title: w().nextMeasure, keys: ["m"], run: () => (measure.value = nextOf(w().measures, measure.value)) },
    ...(Object.entries(w().groupings) as [Grouping, string][]).map(([name, title]) => ({
      title: `${w().groupBy}: ${title}`,
      icon: ChartColumn,
      run: () => (by.value = name),
    })),
  ]);
  const tools = (
    <>
      <Select label={w().range} titles={w().ranges} value={range.value} set={(next) => (range.value = next)} />
      <Button title={t().refresh} keys={["r"]} icon={RefreshCw} look="quiet square" run={outcome.reload} />
    </>
  );
  return (
    <Page title={t().usage} tools={tools} wide>
      <div class="buttons">
        <Segments label={w().groupBy} titles={w().groupings} value={by.value} set={(next) => (by.value = next)} />
        {range.value === "custom" && <Dates />}
        {(Object.entries(filters.value) as [Grouping, string][]).map(([name, value]) => (
          <Button key={name} title={w().unfilter(value)} keys={["x"]} icon={X} run={() => unfilter(name)}>
            <span class="clip">{reveal(`${w().groupings[name]}: ${nameOf(name, value)}`)}</span>
          </Button>
        ))}
      </div>
      <Loaded outcome={outcome} waiting={w().scanning}>
        {(report) => (
          <div class="stack" aria-busy={outcome.stale}>
            <Reported by={outcome.answers!.by!} report={report} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function unfilter(name: Grouping): void {
  const { [name]: _, ...others } = filters.value;
  filters.value = others;
}

function Dates() {
  const field = (end: "since" | "until", label: string) => (
    <input
      class="field"
      type="date"
      aria-label={label}
      value={dates.value[end]}
      onInput={(event) => (dates.value = { ...dates.value, [end]: event.currentTarget.value })}
    />
  );
  return (
    <span class="line">
      {field("since", w().from)} – {field("until", w().to)}
    </span>
  );
}

function Reported({ by: grouping, report }: { by: Grouping; report: Report }) {
  const { rows, total, unpriced_models: unpriced } = report;
  const read = tokensOf(total) - total.output;
  const tiles = [
    [report.api_equivalent ? w().apiEquivalent : w().measures.cost, costOf(total)],
    [w().measures.tokens, compact(tokensOf(total))],
    [w().requests, whole(total.requests)],
    [w().cached, percent(read && (total.cache_read / read) * 100)],
  ];
  function narrow(row: SpendRow) {
    const project = grouping === "branch" && row.project !== "unknown" ? { project: row.project } : {};
    filters.value = { ...filters.value, ...project, [grouping]: row.key };
    by.value = "day";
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
      <dl class="tiles">
        {tiles.map(([title, figure]) => (
          <div class="card">
            <dt class="small muted">{title}</dt>
            <dd class="figure">{figure}</dd>
          </div>
        ))}
      </dl>
      <div class="card stack">
        <div class="line">
          <h2 class="grow clip">{`${w().measures[measure.value]} · ${w().groupings[grouping]}`}</h2>
          <Segments
            label={w().measure}
            titles={w().measures}
            value={measure.value}
            set={(next) => (measure.value = next)}
          />
        </div>
        {isTimed(grouping) ? (
          <Timeline by={grouping} rows={rows} measure={measure.value} />
        ) : (
          <Ranking by={grouping} rows={rows} measure={measure.value} />
        )}
      </div>
      {warnings}
      <Table key={grouping} by={grouping} report={report} narrow={narrow} />
      {report.api_equivalent && <p class="small muted">{w().apiEquivalentHelp}</p>}
    </>
  );
}
