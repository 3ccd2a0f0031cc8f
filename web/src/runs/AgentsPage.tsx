import { Bot, FolderSync, Play, Plus, ScrollText } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Agent, AgentList, Project, TriggerStatus } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { Code } from "../text/Code";
import { reveal } from "../text/reveal";
import { ask, type Field } from "../ui/ask";
import { Actions, Body, Detail, Facts, Part, Warning } from "../ui/Detail";
import { dialog } from "../ui/Dialog";
import { Empty } from "../ui/Empty";
import { dollars } from "../ui/numbers";
import { Picker } from "../ui/Picker";
import { Split } from "../ui/Split";
import { Age, currentTime, moment } from "../ui/time";
import { useFilter } from "../ui/useFilter";
import { controlsOf, laneField, RunIcon, RunLinks, showRun } from "./facts";
import { Chooser, FirstFile, FromFiles, InProject, Obstacles, useAwaitedEntry, whyNot } from "./project";
import { baseName, isActive, useRunsOf } from "./state";
import { w } from "./words";
import { addAgent, agentCommands } from "./writing";

const NAMED_CHANGES = 5;
type Listed = Agent & { id: string };

export function AgentsPage() {
  return (
    <InProject>{(project, revision) => <Reading key={project.path} project={project} revision={revision} />}</InProject>
  );
}

function Reading(props: { project: Project; revision: number }) {
  const outcome = useAction("agents.list", { project: props.project.path }, props.revision);
  return (
    <FromFiles title={t().agents} project={props.project} outcome={outcome}>
      {(list) => <Agents {...props} list={list} />}
    </FromFiles>
  );
}

function Agents({ project, revision, list }: { project: Project; revision: number; list: AgentList }) {
  const [picked, setPicked] = useState("");
  const triggers = useAction("agents.triggers", project.trusted ? { project: project.path } : null, revision);
  const tags = [...new Set(list.agents.flatMap((agent) => agent.tags))].sort();
  const tag = tags.includes(picked) ? picked : "";
  const tagged = useMemo(
    () =>
      list.agents
        .filter((agent) => !tag || agent.tags.includes(tag))
        .map((agent) => ({ ...agent, id: baseName(agent.file) })),
    [list, tag],
  );
  const { found, field, query, nothing } = useFilter(w().filterAgents, tagged, (agent) =>
    [agent.name, agent.description, ...agent.tags].join(" "),
  );
  useAwaitedEntry(found);
  return (
    <Split
      page="agents"
      title={t().agents}
      tools={
        <>
          <Chooser project={project} />
          <Actions
            offered={[
              {
                title: w().newFiles.agent,
                keys: ["c"],
                icon: Plus,
                look: "quiet square",
                run: () => addAgent(project),
              },
            ]}
          />
        </>
      }
      head={
        <>
          {field}
          {tags.length > 0 && (
            <div class="chips filters tags" role="group" aria-label={w().tags}>
              {tags.map((each) => (
                <button type="button" aria-pressed={each === tag} onClick={() => setPicked(each === tag ? "" : each)}>
                  {reveal(each)}
                </button>
              ))}
            </div>
          )}
          <Obstacles project={project} broken={list.broken} />
        </>
      }
      subject={`${tag} ${query}`}
      entries={found}
      rowHeight={60}
      group={() => ""}
      Summary={AgentRow}
      detail={(agent) => (
        <AgentPane
          key={agent.id}
          project={project}
          agent={agent}
          files={list.agents.map(({ file }) => file)}
          trigger={triggers.result?.find(({ file }) => file === agent.file)}
          followed={triggers.reload}
        />
      )}
      empty={
        nothing || (
          <Empty icon={Bot} title={w().noAgents} text={w().noAgentsHelp(project.folders?.agents ?? "")}>
            <FirstFile project={project} title={w().firstAgent} run={() => addAgent(project)} />
          </Empty>
        )
      }
    />
  );
}

function AgentRow({ entry: agent }: { entry: Listed }) {
  const [last] = useRunsOf((run) => run.subject === agent.file);
  return (
    <>
      {last ? <RunIcon run={last} /> : <Bot class="muted" />}
      <span class="line">
        <b class="clip grow">{reveal(agent.name)}</b>
        {last && <Age since={last.started_at} />}
      </span>
      <span class="clip small muted">{reveal(last?.activity ?? (agent.description || agent.id))}</span>
    </>
  );
}

function AgentPane({
  project,
  agent,
  files,
  trigger,
  followed,
}: {
  project: Project;
  agent: Listed;
  files: string[];
  trigger?: TriggerStatus;
  followed: () => void;
}) {
  const history = useRunsOf((run) => run.subject === agent.file);
  const [last] = history;
  const { options } = agent;
  const which = { project: project.path, name: agent.file };
  const unavailable = whyNot(project);
  const onChange = trigger?.on_change ?? agent.on_change;
  function chooseFollowing() {
    const choices = ([null, "hourly", "daily", "manual"] as const).map((on_change) => ({
      title: w().frequencies[on_change ?? "file"],
      run: () => call("agents.follow", { ...which, on_change }).then(followed),
    }));
    dialog.value = <Picker title={w().follow} options={choices} />;
  }
  return (
    <Detail
      page="agents"
      title={agent.name}
      facts={[agent.id, ...agent.tags]}
      actions={[
        !(last && isActive(last)) && {
          title: w().runAsk,
          keys: ["r"],
          icon: Play,
          look: "primary",
          unavailable,
          run: () => askToRun(which, agent),
        },
        ...controlsOf(last),
        last && { title: w().lastLog, keys: ["o"], icon: ScrollText, run: () => showRun(last) },
        { title: w().follow, keys: ["f"], icon: FolderSync, unavailable, run: chooseFollowing },
        ...agentCommands(project, agent.file, files),
      ]}
    >
      <Body>
        {agent.description && <p>{reveal(agent.description)}</p>}
        {agent.warnings.map((text) => (
          <Warning text={text} />
        ))}
        <Facts
          of={[
            [w().tools, options.tools.join(", ") || w().noTools],
            [w().deniedTools, options.denied_tools.join(", ")],
            [w().lane, [options.lane, options.model, options.effort].filter(Boolean).join(" · ")],
            [w().budget, options.budget_usd && dollars(options.budget_usd)],
            [w().check, options.check ? <code>{reveal(options.check)}</code> : w().noCheck],
            [
              w().parameters,
              Object.entries(agent.parameters)
                .map((pair) => pair.join(" = "))
                .join(", "),
            ],
            [w().schedule, agent.schedule && <code>{reveal(agent.schedule)}</code>],
            [w().nextRun, trigger?.next_at && moment(trigger.next_at)],
            [w().onChange, onChange && [w().frequencies[onChange], ...agent.watch].join(" · ")],
            [w().changed, trigger?.on_change && describeChanges(trigger)],
            [w().notBefore, trigger?.not_before && trigger.not_before > currentTime() && moment(trigger.not_before)],
          ]}
        />
        <RunLinks runs={history} />
        <Part title={w().prompt}>
          <Code text={agent.prompt.trim()} />
        </Part>
      </Body>
    </Detail>
  );
}

function describeChanges({ changes: { count, files } }: TriggerStatus): string {
  if (!count) return w().noChanges;
  return `${t().changedFiles(count)}: ${files.slice(0, NAMED_CHANGES).join(", ")}${count > NAMED_CHANGES ? "…" : ""}`;
}

function askToRun(which: { project: string; name: string }, agent: Agent): void {
  const names = Object.keys({ ...agent.parameters, ...agent.asks });
  const fields: Record<string, Field> = Object.fromEntries(
    names.map((name) => [`=${name}`, { label: name, value: agent.parameters[name], hint: agent.asks[name] }]),
  );
  ask<string>({
    title: agent.name,
    about: agent.file,
    submitTitle: t().run,
    fields: { ...fields, lane: laneField() },
    work(given) {
      const filled = names.filter((name) => given[`=${name}`] || name in agent.parameters);
      const parameters = Object.fromEntries(filled.map((name) => [name, given[`=${name}`]!]));
      return call("agents.run", { ...which, parameters, lane: given.lane || null }).then(showRun);
    },
  });
}
