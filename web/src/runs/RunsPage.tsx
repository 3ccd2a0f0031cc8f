import { CornerUpLeft, Inbox, Play, Plus } from "lucide-preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { call } from "../api/client";
import type { Run } from "../api/generated";
import { inbox } from "../api/state";
import { t } from "../i18n";
import { shortModel } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { ask, listOf, numberOf } from "../ui/ask";
import { Actions, Detail } from "../ui/Detail";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { go, route } from "../ui/route";
import { Split } from "../ui/Split";
import { Age, moment } from "../ui/time";
import { toast } from "../ui/toasts";
import { useFilter } from "../ui/useFilter";
import {
  budgetField,
  checkField,
  folderField,
  controlsOf,
  costOf,
  laneField,
  RunIcon,
  showRun,
  stateOf,
} from "./facts";
import { useProject } from "./project";
import { RunLog } from "./RunLog";
import { baseName, isActive, runs } from "./state";
import { w } from "./words";

const OWNERS: Partial<Record<Run["kind"], string>> = {
  build: "builds",
  worker: "fleet",
  judge: "fleet",
  chief: "chief",
};

export function RunsPage() {
  return <Loaded outcome={runs.use()}>{(byId) => <History byId={byId} />}</Loaded>;
}

function History({ byId }: { byId: ReadonlyMap<string, Run> }) {
  const folder = useProject().result?.path;
  const all = useMemo(
    () => [...byId.values()].sort((a, b) => +isActive(b) - +isActive(a) || b.started_at - a.started_at),
    [byId],
  );
  const { found, field, query, nothing } = useFilter(w().filterRuns, all, (run) =>
    [run.name, baseName(run.project), run.lane, w().kinds[run.kind], w().states[stateOf(run)]].join(" "),
  );
  const missing = !!route.value.id && !byId.has(route.value.id);
  useLayoutEffect(() => void (missing && toast(w().runGone, "hint")), [missing]);
  const start = { title: w().newRun, icon: Plus, run: () => newRun(folder) };
  return (
    <Split
      page="runs"
      title={t().runs}
      tools={<Actions offered={[{ ...start, keys: ["c"], look: "quiet square" }]} />}
      head={field}
      subject={query}
      entries={found}
      rowHeight={60}
      group={(run) => (isActive(run) ? w().underWay : w().states.finished)}
      Summary={RunRow}
      detail={(run) => <RunPane key={run.id} run={run} />}
      empty={
        nothing || (
          <Empty icon={Play} title={w().noRuns} text={w().noRunsHelp}>
            <Actions offered={[{ ...start, title: w().firstRun, look: "primary" }]} />
          </Empty>
        )
      }
    />
  );
}

function RunRow({ entry: run }: { entry: Run }) {
  return (
    <>
      <RunIcon run={run} />
      <span class="line">
        <b class="clip grow">{reveal(run.name)}</b>
        <Age since={run.started_at} />
      </span>
      <span class="line small muted">
        <span class="clip grow">
          {reveal([w().states[stateOf(run)], w().kinds[run.kind], baseName(run.project)].join(" · "))}
        </span>
        <span>{costOf(run)}</span>
      </span>
    </>
  );
}

function RunPane({ run }: { run: Run }) {
  const request = run.status === "waiting" && inbox.value.find((item) => item.run === run.id);
  const owner = OWNERS[run.kind];
  return (
    <Detail
      page="runs"
      title={run.name}
      facts={[
        baseName(run.project),
        run.lane,
        run.model && shortModel(run.model),
        costOf(run),
        w().triggers[run.trigger],
        moment(run.started_at),
      ]}
      actions={[
        request && {
          title: w().toRequest,
          keys: ["a"],
          icon: Inbox,
          look: "primary",
          run: () => go("inbox", request.id),
        },
        ...controlsOf(run),
        owner && { title: w().toOwner, keys: ["o"], icon: CornerUpLeft, run: () => go(owner, run.subject) },
      ]}
    >
      <RunLog id={run.id} />
    </Detail>
  );
}

function newRun(folder: string | undefined): void {
  ask({
    title: w().newRun,
    submitTitle: t().run,
    fields: {
      prompt: { label: w().prompt, kind: "lines", required: true },
      cwd: folderField(t().folder, folder),
      lane: laneField(true),
      budget: budgetField(),
      tools: { label: w().tools, hint: "Read, Edit, Bash", half: true },
      check: { ...checkField(), hint: "make test", half: true },
      unattended: { label: w().unattended, kind: "tick" },
    },
    work: ({ prompt, cwd, lane, budget, tools, check, unattended }) =>
      call("runs.start", {
        prompt,
        cwd,
        lane: lane || null,
        budget_usd: numberOf(budget),
        tools: listOf(tools),
        check: check || null,
        unattended: !!unattended,
      }).then(showRun),
  });
}
