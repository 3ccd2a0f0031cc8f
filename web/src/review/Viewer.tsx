// The changes of a session or a ticket, to read, comment on, undo and ship.
import { Check, Columns2, GitCommitHorizontal, Redo2, RefreshCw, Rocket, Send, Undo2 } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import type { FileDiff, ReviewDiff, ShowDiff } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { Evidence, useEvidence } from "../fleet/ticket/Evidence";
import { t } from "../i18n";
import { revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { Warning } from "../ui/Detail";
import { Empty } from "../ui/Empty";
import { nextOf, Select } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { href } from "../ui/route";
import { toast } from "../ui/toasts";
import { Comment, Editor } from "./Comments";
import { Counts, File, toggleViewed } from "./File";
import { currentFile, showFile, stepLine } from "./moving";
import type { ReviewProps } from "./Review";
import { askToShip } from "./ship";
import { draftOf, isOn, isViewed, loadGrammars, prefersSplit, type Shown } from "./state";
import { w } from "./words";

const EAGER_LINES = 60;
const isPhone = matchMedia("(max-width: 760px)");

export function Viewer({ name, revision }: ReviewProps) {
  const [scope, setScope] = useState("branch");
  // The latest snapshot is drawn first, and the files are then read again.
  const [cached, setCached] = useState(true);
  const asked = /^\d/.test(scope) ? { scope: "turn", turn: Number.parseInt(scope) } : { scope };
  const outcome = useAction("review.diff", { name, cached, ...asked } as ShowDiff, revision);
  const { result: diff, reload } = outcome;
  useEffect(() => {
    if (!outcome.answers) return;
    setCached(false);
    loadGrammars();
  }, [!outcome.answers]);
  useEffect(() => {
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, []);

  const pair = diff ? { name, base: diff.base, tree: diff.tree } : null;
  const notes = useAction("review.notes", pair, useEventCount("review.changed"));
  const evidence = useEvidence(diff ? { repository: diff.git_dir, base: diff.branch_base, tree: diff.tree } : null);
  const observed = evidence.stale ? undefined : evidence.result;
  const draft = draftOf(name);
  const waiting = notes.result?.comments.filter(({ receipt }) => !receipt).length ?? 0;

  async function undo(file?: FileDiff) {
    const written = await call("review.undo", { ...pair!, path: file?.path ?? null });
    toast(w().undone(written.length));
    reload();
  }
  async function redo() {
    toast(w().redone((await call("review.redo", { name })).length));
    reload();
  }
  async function send() {
    const { comments, receipt } = await call("review.send", { name, tree: diff!.tree });
    toast(receipt ? `${w().comments(comments)}: ${w().receipts[receipt]}` : w().markedReviewed);
    reload();
  }

  const isSession = diff?.kind === "session";
  const split = prefersSplit.value && !isPhone.matches;
  const chosen = draft && { ...draft, text: undefined };
  // The same trees give the same files, so those that are drawn are kept.
  const files = useMemo(() => diff?.files ?? [], [diff?.base, diff?.tree]);
  const shown = useMemo(
    (): Shown | undefined =>
      diff && {
        name,
        diff,
        split,
        chosen,
        comments: notes.stale ? [] : (notes.result?.comments ?? []),
        viewed: notes.result?.viewed ?? {},
        findings: observed?.findings ?? [],
        undo: isSession ? undo : undefined,
      },
    [files, split, JSON.stringify([chosen, notes.result, notes.stale, observed?.findings])],
  );
  const list = useMemo(() => shown && <FileList files={files} shown={shown} />, [shown]);
  const drawn = useMemo(() => shown && <Files files={files} shown={shown} />, [shown]);

  const scopes: Record<string, string> = { ...w().scopes };
  for (const { number } of [...(diff?.turns ?? [])].reverse()) scopes[`${number} turn`] = w().turn(number);
  useCommands([{ title: w().nextScope, keys: ["shift+w"], run: () => setScope(nextOf(scopes, scope)) }]);
  return (
    <div class="review" role="region" aria-label={t().changes}>
      <div class="tools">
        <Select label={w().scope} titles={scopes} value={scope} set={setScope} />
        <span class="grow" />
        <Button title={w().reload} icon={RefreshCw} look="quiet square" minor run={reload} />
        <Button
          title={w().split}
          keys={["s"]}
          icon={Columns2}
          look="quiet square"
          minor
          expanded={split}
          run={() => (prefersSplit.value = !prefersSplit.value)}
        />
        {isSession && notes.result?.can_redo && <Button title={w().redo} icon={Redo2} look="quiet" run={redo} />}
        {isSession && !!diff.turn && <Button title={w().undoTurn} icon={Undo2} look="quiet" run={() => undo()} />}
        {diff && (
          <Button
            title={waiting ? w().send(waiting) : w().markReviewed}
            keys={["shift+c"]}
            icon={waiting ? Send : Check}
            look={waiting ? "primary" : "quiet"}
            run={send}
          />
        )}
        {isSession && diff.target && <Button title={w().ship} icon={Rocket} run={() => askToShip(name, diff)} />}
      </div>
      <div class="panes">
        {list}
        <div class="scroll stack" tabIndex={0}>
          <Loaded outcome={outcome}>
            {(read) => (
              <>
                {read.notes.map((text) => (
                  <Warning text={text} />
                ))}
                {observed && (files.length > 0 || observed.ticket) && <Evidence of={observed} />}
                {isSession && observed?.ticket && <a href={href("fleet", observed.ticket)}>{w().follow}</a>}
                {drawn}
              </>
            )}
          </Loaded>
        </div>
      </div>
      {draft && <Editor name={name} draft={draft} />}
    </div>
  );
}

interface Props {
  files: ReviewDiff["files"];
  shown: Shown;
}

function Files({ files, shown }: Props) {
  const elsewhere = shown.comments.filter((comment) => !files.some((file) => isOn(file, comment)));
  const current = () => files[currentFile()];
  useCommands([
    { title: w().nextFile, keys: ["]"], repeats: true, run: () => showFile(currentFile() + 1) },
    { title: w().previousFile, keys: ["["], repeats: true, run: () => showFile(currentFile() - 1) },
    { title: w().nextLine, keys: ["shift+j"], repeats: true, run: () => stepLine(1) },
    { title: w().previousLine, keys: ["shift+k"], repeats: true, run: () => stepLine(-1) },
    { title: w().toggleViewed, keys: ["v"], run: () => current() && toggleViewed(shown, current()!) },
  ]);
  let linesAbove = 0;
  return (
    <>
      {elsewhere.map((comment) => !comment.receipt && <Comment name={shown.name} comment={comment} quoted />)}
      {!files.length && <Empty icon={GitCommitHorizontal} title={w().noChanges} text={w().noChangesHelp} />}
      {files.map((file) => {
        const eager = linesAbove < EAGER_LINES;
        linesAbove += file.added + file.removed + 8;
        return <File key={`${file.path} ${file.old_blob} ${file.new_blob}`} {...{ file, shown, eager }} />;
      })}
    </>
  );
}

function FileList({ files, shown }: Props) {
  const element = useRef<HTMLDetailsElement>(null);
  const [open, setOpen] = useState(false);
  const isBeside = () => getComputedStyle(element.current!.parentElement!).flexDirection === "row";
  useEffect(() => setOpen(!!files.length && isBeside()), [!files.length]);
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  if (!files.length) return null;
  return (
    <details class="names" ref={element} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="small">
        {w().files(files.length)} <Counts added={sum("added")} removed={sum("removed")} />
      </summary>
      {open &&
        files.map((file, at) => (
          <button
            class={`line small ${isViewed(shown, file) ? "muted" : ""}`}
            title={file.path}
            onClick={() => {
              setOpen(isBeside());
              showFile(at);
            }}
          >
            <span class="clip grow">
              {isViewed(shown, file) && "✓ "}
              {revealAll(file.path.split("/").at(-1)!)}{" "}
              <span class="muted">{revealAll(file.path.split("/").slice(0, -1).join("/"))}</span>
            </span>
            <Counts {...file} />
          </button>
        ))}
    </details>
  );
}
