// What is uncommitted in a session's repository.
import { ChevronRight, FolderX, GitCommitHorizontal } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangedFile, Changes as Uncommitted, Session } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { Diff } from "../text/Code";
import { revealAll } from "../text/reveal";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";

const UNFOLDED_CHARACTERS = 40_000;
const TONES = { modified: "amber", added: "green", untracked: "green", deleted: "red", conflicted: "red" };

export function Changes({ session }: { session: Session }) {
  const doings = [session.tool_calls, session.transcript_size, session.status, session.activity, session.cwd].join();
  const outcome = useAction("sessions.changes", { session: session.id }, doings);
  return (
    <div class="scroll stack reading" role="region" aria-label={t().changes} tabIndex={0}>
      <Loaded outcome={outcome}>
        {(changes) =>
          !changes ? (
            <Empty icon={FolderX} title={t().noRepository} />
          ) : changes.files.length ? (
            <Files changes={changes} />
          ) : (
            <Empty icon={GitCommitHorizontal} title={t().noChanges} text={t().changesHelp} />
          )
        }
      </Loaded>
    </div>
  );
}

function Files({ changes: { files, diff, cut } }: { changes: Uncommitted }) {
  return (
    <>
      <p class="muted">
        {t().changedFiles(files.length)}. {t().changesHelp} {cut && <span class="amber">{t().changesCut}</span>}
      </p>
      <FileDiffs files={files} diff={diff} />
    </>
  );
}

type Listed = Pick<ChangedFile, "path"> & Partial<ChangedFile>;

export function FileDiffs({ files, diff }: { files: Listed[]; diff: string }) {
  const { byPath, others } = useMemo(() => splitDiff(diff, files), [diff, files]);
  return (
    <>
      {files.map((file) => (
        <File key={file.path} file={file} diff={byPath.get(file.path)} unfolded={diff.length < UNFOLDED_CHARACTERS} />
      ))}
      {others && <Diff text={others} />}
    </>
  );
}

function File({ file, diff, unfolded }: { file: Listed; diff?: string; unfolded: boolean }) {
  const [open, setOpen] = useState(unfolded);
  const title = (
    <>
      <code class="grow">{revealAll(file.path)}</code>
      {file.status && <span class={`small ${TONES[file.status]}`}>{t().fileStatuses[file.status]}</span>}
    </>
  );
  if (!diff) return <p class="fold-title bare">{title}</p>;
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="fold-title">
        <ChevronRight /> {title}
      </summary>
      {open && <Diff text={diff.slice(diff.indexOf("\n@@") + 1)} />}
    </details>
  );
}

/** A header names its file twice, with or without a prefix. Renames and names that git quotes are the `others`. */
function splitDiff(diff: string, files: Listed[]) {
  const paths = new Set(files.map(({ path }) => path));
  const byPath = new Map<string, string>();
  let others = "";
  for (const part of diff.split(/(?<=\n)(?=diff --git )/)) {
    const names = part.slice("diff --git ".length, part.indexOf("\n"));
    const [first, second] = [names.slice(0, names.length / 2), names.slice(names.length / 2 + 1)];
    const path = first === second ? second : second.slice(2);
    if (paths.has(path) && first.endsWith(path)) byPath.set(path, (byPath.get(path) ?? "") + part);
    else others += part;
  }
  return { byPath, others };
}
