import { ExternalLink, Hammer, Plus, Shapes, Square } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { call } from "../api/client";
import type { Build, Primitive } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { Code } from "../text/Code";
import { reveal, revealAll } from "../text/reveal";
import { ask, type Field } from "../ui/ask";
import { confirm } from "../ui/confirm";
import { Actions, Body, Detail, Facts, Part, Warning } from "../ui/Detail";
import { Loaded } from "../ui/Loaded";
import { go } from "../ui/route";
import { Split } from "../ui/Split";
import { Age, moment } from "../ui/time";
import { BuildTree, StepIcon } from "./BuildTree";
import { costOf, laneField, lengthOf } from "./facts";
import { Chooser, newPrimitive, Obstacles, useProject } from "./project";
import { builds } from "./state";
import { w } from "./words";

type Listed = Build | (Primitive & { id: string });

export function BuildsPage() {
  const { result: project, revision } = useProject();
  const blocks = useAction("builds.primitives", project === undefined ? null : { project: project?.path }, revision);
  const made = builds.use();
  const entries = useMemo(
    (): Listed[] => [
      ...(blocks.result?.primitives ?? []).map((primitive) => ({ ...primitive, id: `new ${primitive.name}` })),
      ...[...(made.result?.values() ?? [])].sort((a, b) => b.started_at - a.started_at),
    ],
    [blocks.result, made.result],
  );
  if (!made.result) return <Loaded outcome={made}>{() => null}</Loaded>;
  return (
    <Loaded outcome={blocks}>
      {({ broken }) => (
        <Split
          page="builds"
          title={t().builds}
          tools={
            <>
              <Chooser project={project ?? null} />
              <Actions
                offered={[
                  project && {
                    title: w().newFiles.primitive,
                    keys: ["c"],
                    icon: Plus,
                    look: "quiet square",
                    run: () => newPrimitive(project),
                  },
                ]}
              />
            </>
          }
          head={<Obstacles project={project ?? null} broken={broken} />}
          entries={entries}
          group={(entry) => ("tree" in entry ? t().builds : w().primitives)}
          Summary={BuildRow}
          detail={(entry) =>
            "tree" in entry ? (
              <BuildPane key={entry.id} build={entry} />
            ) : (
              <PrimitivePane key={entry.id} primitive={entry} project={project?.path} />
            )
          }
          empty={null}
        />
      )}
    </Loaded>
  );
}

function BuildRow({ entry }: { entry: Listed }) {
  const isBuild = "tree" in entry;
  return (
    <>
      {isBuild ? <StepIcon step={entry.tree} /> : <Shapes class="muted" />}
      <span class="line">
        <b class="clip grow">{reveal(isBuild ? entry.primitive : entry.name)}</b>
        {isBuild && <Age since={entry.started_at} />}
      </span>
      <span class="clip small muted">
        {reveal(isBuild ? Object.values(entry.answers).join(" · ") : entry.description)}
      </span>
    </>
  );
}

function PrimitivePane({ primitive, project }: { primitive: Primitive; project?: string }) {
  const { name, questions, steps } = primitive;
  const fields: Record<string, Field> = Object.fromEntries(
    questions.map((each) => [
      `=${each.name}`,
      { label: each.ask, value: each.default ?? "", required: each.default === null },
    ]),
  );
  const start = () =>
    ask<string>({
      title: name,
      submitTitle: w().build,
      fields: { ...fields, lane: laneField() },
      async work(given) {
        const answers = Object.fromEntries(questions.map(({ name }) => [name, given[`=${name}`]!]));
        go(
          "builds",
          builds.add(await call("builds.start", { primitive: name, project, answers, lane: given.lane || null })),
        );
      },
    });
  return (
    <Detail
      page="builds"
      title={name}
      facts={[primitive.description]}
      actions={[{ title: w().buildAsk, keys: ["r"], icon: Hammer, look: "primary", run: start }]}
    >
      <Body>
        {primitive.warnings.map((text) => (
          <Warning text={text} />
        ))}
        <Facts
          of={[
            [w().asks, questions.map((each) => each.ask).join(" ")],
            [w().stepsTitle, steps.length > 1 && steps.map((step) => step.name).join(" → ")],
            [w().tools, [...new Set(steps.flatMap((step) => step.options.tools))].join(", ")],
            [w().reads, primitive.reads_project && project],
            [w().makes, primitive.artifact],
          ]}
        />
        <Part title={w().prompt}>
          <Code text={primitive.instructions.trim()} />
        </Part>
      </Body>
    </Detail>
  );
}

function BuildPane({ build }: { build: Build }) {
  const { id } = build;
  const show = async () => open(await call("builds.open", { id }), "_blank", "noopener,noreferrer");
  const stop = () => confirm(w().stopBuild, w().stopBuildHelp, t().stop, () => call("builds.cancel", { id }));
  return (
    <Detail
      page="builds"
      title={build.primitive}
      facts={[
        build.cancelled ? w().states.cancelled : w().steps[build.tree.status],
        lengthOf(build),
        costOf(build),
        moment(build.started_at),
      ]}
      actions={[
        build.ended_at
          ? { title: w().openBuild, keys: ["o"], icon: ExternalLink, look: "primary", run: show }
          : { title: w().stopBuild, keys: ["x"], icon: Square, run: stop },
      ]}
    >
      <Body>
        <div class="card">
          <BuildTree tree={build.tree} />
        </div>
        <Facts of={[...Object.entries(build.answers), [t().folder, <code>{revealAll(build.folder)}</code>]]} />
      </Body>
    </Detail>
  );
}
