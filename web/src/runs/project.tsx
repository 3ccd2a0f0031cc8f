// The project that the pages of agents, TODOs and builds are about.
import { signal } from "@preact/signals";
import {
  ChevronDown,
  Folder,
  FolderOpen,
  FolderPlus,
  Plus,
  RefreshCw,
  ShieldAlert,
  ShieldCheck,
  ShieldOff,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../api/client";
import type { Broken, Project } from "../api/generated";
import { type Outcome, useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { confirm, Confirm } from "../ui/confirm";
import { Actions, Warning } from "../ui/Detail";
import { dialog } from "../ui/Dialog";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Picker } from "../ui/Picker";
import { go } from "../ui/route";
import { stored } from "../ui/stored";
import { toast } from "../ui/toasts";
import { useFileRevision } from "./state";
import { trustQuestion } from "./trust";
import { w } from "./words";

const chosen = stored("project", "");
const edits = signal(0);
export const reread = () => void edits.value++;
let awaitedEntry: { page: string; id: string } | undefined;

/** Reads the files again, and opens this entry once the list has it. */
export function showWhenListed(page: string, id: string): void {
  awaitedEntry = { page, id };
  reread();
}

/** The list's half of `showWhenListed`. */
export function useAwaitedEntry(entries: { id: string }[]): void {
  useEffect(() => {
    if (!awaitedEntry || !entries.some(({ id }) => id === awaitedEntry?.id)) return;
    go(awaitedEntry.page, awaitedEntry.id, "replaceState");
    awaitedEntry = undefined;
  }, [entries]);
}

/** The chosen one, or else the first that the daemon knows. `revision` rises when its files may have changed. */
export function useProject() {
  const revision = useFileRevision() + edits.value;
  const listed = useAction("projects.list", {}, revision);
  const own = useAction("projects.get", chosen.value ? { project: chosen.value } : null, revision);
  const awaited = chosen.value && !own.answers;
  const result = awaited ? undefined : (own.result ?? (listed.result && (listed.result[0] ?? null)));
  return { ...listed, result, revision };
}

async function openChooser(): Promise<void> {
  const choose = async (project: string) => (chosen.value = (await call("projects.get", { project })).path);
  const options = (await call("projects.list", {})).map(({ name, path, trusted }) => ({
    title: name,
    detail: path,
    icon: trusted ? ShieldCheck : Folder,
    run: () => choose(path),
  }));
  const typed = (path: string) =>
    /^[/~]/.test(path) ? [{ title: path, detail: w().openFolder, icon: FolderOpen, run: () => choose(path) }] : [];
  dialog.value = <Picker title={w().findProject} options={options} extra={typed} nothing={w().typePath} />;
}

async function trust(project: Project): Promise<void> {
  const question = await trustQuestion(project);
  dialog.value = <Confirm {...question} work={() => question.work().then(reread)} />;
}

function distrust({ path, name }: Project): void {
  const text = (
    <>
      <code>{revealAll(path)}</code>
      <br />
      {w().distrustHelp}
    </>
  );
  confirm(w().trustTitle(name, false), text, w().distrust, () =>
    call("projects.trust", { project: path, trusted: false }).then(reread),
  );
}

export function Chooser({ project }: { project: Project | null }) {
  useCommands([
    { title: t().refresh, keys: ["shift+r"], icon: RefreshCw, run: reread },
    ...(project?.trusted ? [{ title: w().distrust, icon: ShieldOff, run: () => distrust(project) }] : []),
  ]);
  return (
    <span class="chooser">
      <Button title={w().chooseProject} keys={["shift+p"]} icon={Folder} look="quiet" run={openChooser}>
        <span class="unseen">{w().chooseProject}: </span>
        <span class="clip">{reveal(project?.name ?? w().project)}</span> <ChevronDown />
      </Button>
    </span>
  );
}

export function InProject({ children }: { children: (project: Project, revision: number) => ComponentChildren }) {
  const outcome = useProject();
  return (
    <Loaded outcome={outcome}>
      {(project) =>
        project ? (
          children(project, outcome.revision)
        ) : (
          <Empty icon={Folder} title={w().noProject} text={w().noProjectHelp}>
            <Button title={w().chooseProject} keys={["shift+p"]} look="primary" run={openChooser} />
          </Empty>
        )
      }
    </Loaded>
  );
}

interface FromFilesProps<Result> {
  title: string;
  project: Project;
  outcome: Outcome<Result>;
  children: (result: Result) => ComponentChildren;
}

/** When a project's files cannot be read, another project can still be chosen. */
export function FromFiles<Result>({ title, project, outcome, children }: FromFilesProps<Result>) {
  const error = outcome.error?.replace(`${project.path}/`, "");
  const loaded = <Loaded outcome={{ ...outcome, error, reload: reread }}>{children}</Loaded>;
  if (!error) return loaded;
  return (
    <Page title={title} tools={<Chooser project={project} />}>
      {loaded}
    </Page>
  );
}

/** What keeps a project's files from running. */
export function Obstacles({ project, broken }: { project: Project | null; broken: Broken[] }) {
  const untrusted = project?.initialised && !project.trusted;
  if (!untrusted && !broken.length) return null;
  return (
    <div class="stack obstacles small" tabIndex={0}>
      {untrusted && (
        <p class="callout amber">
          <ShieldAlert /> <span class="grow">{w().untrusted}</span>
          <Actions offered={[{ title: w().trustAsk, keys: ["shift+t"], run: () => trust(project) }]} />
        </p>
      )}
      {broken.map(({ message }) => (
        <Warning tone="red" text={project ? message.replace(`${project.path}/`, "") : message} />
      ))}
    </div>
  );
}

export function newPrimitive({ path }: Project): void {
  ask({
    title: w().newFiles.primitive,
    submitTitle: w().create,
    fields: { name: { label: w().name, required: true } },
    async work({ name }) {
      toast(w().created(await call("projects.create", { project: path, kind: "primitive", name })), "hint");
      reread();
    },
  });
}

/** The ways on from an empty list. */
export function FirstFile({ project, title, run }: { project: Project; title: string; run: () => void }) {
  const init = () => call("projects.init", { project: project.path }).then(reread);
  return (
    <div class="buttons">
      <Actions
        offered={[
          { title, icon: Plus, look: "primary", run },
          !project.initialised && { title: w().init, keys: ["i"], icon: FolderPlus, run: init },
        ]}
      />
    </div>
  );
}

export const whyNot = (project: Project) => (project.trusted ? undefined : w().untrusted);
