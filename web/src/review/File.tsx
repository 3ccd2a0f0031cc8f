// One file of a diff: its heading, its lines, and what has been said about them.
import { ChevronDown, ChevronRight, ChevronsUpDown, Undo2 } from "lucide-preact";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { call } from "../api/client";
import type { FileDiff, LineComment } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { revealAll } from "../text/reveal";
import { attempt } from "../ui/toasts";
import { drawn, tokensOf } from "./colours";
import { Comment, Finding } from "./Comments";
import { blocksOf, linesOf, rowsOf, type Gap, type Line } from "./lines";
import { Near } from "./Near";
import { draftOf, grammars, isOn, isViewed, markOf, setDraft, type Shown } from "./state";
import { w } from "./words";

const LINE_PIXELS = 20;
const HEADING_PIXELS = 38;
const MORE_LINES = 20;

interface Props {
  file: FileDiff;
  shown: Shown;
  eager: boolean;
}

export const toggleViewed = (shown: Shown, file: FileDiff) =>
  call("review.viewed", { name: shown.name, path: file.path, blob: isViewed(shown, file) ? null : markOf(file) });

export const Counts = ({ added, removed }: Pick<FileDiff, "added" | "removed">) => (
  <span class="counts small">
    <span class="green">+{added}</span> <span class="red">−{removed}</span>
  </span>
);

export function File({ file, shown, eager }: Props) {
  const viewed = isViewed(shown, file);
  const [choice, setChoice] = useState<{ open: boolean; viewed: boolean }>();
  const [revealed, setRevealed] = useState<number[]>([]);
  const open = choice?.viewed === viewed ? choice.open : !viewed && file.patch !== null;
  const title = file.status === "renamed" ? `${file.old_path} → ${file.path}` : file.path;
  const nameStart = title.lastIndexOf("/") + 1;
  const guess = open ? (file.added + file.removed + 8) * LINE_PIXELS : 0;
  const comments = shown.comments.filter((comment) => isOn(file, comment));
  return (
    <Near class="file" height={HEADING_PIXELS + guess} eager={eager}>
      {() => (
        <section aria-label={file.path}>
          <header class="line">
            <button class="line grow" aria-expanded={open} onClick={() => setChoice({ open: !open, viewed })}>
              {open ? <ChevronDown /> : <ChevronRight />}
              <code class="path shrinks" title={title}>
                <span class="clip">{revealAll(title.slice(0, nameStart))}</span>
                <span class="clip">{revealAll(title.slice(nameStart))}</span>
              </code>
              {file.status !== "modified" && <span class="tag">{w().statuses[file.status]}</span>}
              {!open && comments.length > 0 && <span class="tag">{w().comments(comments.length)}</span>}
            </button>
            {!file.binary && <Counts {...file} />}
            {shown.undo && (
              <button
                class="button quiet square"
                aria-label={w().undoFile}
                title={w().undoFile}
                onClick={() => attempt(() => shown.undo!(file))}
              >
                <Undo2 />
              </button>
            )}
            <label class="line small">
              <input type="checkbox" checked={viewed} onChange={() => attempt(() => toggleViewed(shown, file))} />
              {w().viewed}
            </label>
          </header>
          {open && <Body {...{ file, shown, eager, comments, revealed, setRevealed }} />}
          {!open && !viewed && file.patch === null && (
            <button class="gap" onClick={() => setChoice({ open: true, viewed })}>
              <ChevronsUpDown /> {w().folded}
            </button>
          )}
        </section>
      )}
    </Near>
  );
}

interface BodyProps extends Props {
  comments: LineComment[];
  revealed: number[];
  setRevealed: (lines: number[]) => void;
}

function Body({ file, shown, eager, comments, revealed, setRevealed }: BodyProps) {
  const { name, diff } = shown;
  const findings = shown.findings.filter(({ path }) => path === file.path);
  const noted = [
    ...comments.filter(({ side }) => side === "new").flatMap(({ line, end_line }) => range(line, end_line)),
    ...findings.flatMap(({ line }) => line ?? []),
  ];
  const asked = { name, base: diff.base, tree: diff.tree, path: file.path };
  const hunks = useAction("review.hunks", file.patch === null ? asked : null);
  const patch = file.patch ?? (hunks.stale ? undefined : hunks.result?.patch);
  const wanted = [...revealed, ...noted];
  const text = useAction("review.file", wanted.length && file.new_blob ? { name, blob: file.new_blob } : null);
  const whole = text.stale ? undefined : text.result;
  const blocks = useMemo(() => {
    if (patch == null || file.binary || (!patch && file.status !== "renamed")) return [];
    return blocksOf(patch, whole === undefined ? undefined : linesOf(whole), new Set(wanted));
  }, [patch, whole, wanted.join()]);

  const lines = blocks.flatMap((block) => ("lines" in block ? block.lines : []));
  const isPlaced = (comment: LineComment) => lines.some((line) => line[comment.side] === comment.end_line);
  const error = hunks.error ?? text.error;
  const changedMode = file.old_mode !== file.new_mode && Number(file.old_mode) && Number(file.new_mode);
  return (
    <>
      {error && <p class="remark red">{error}</p>}
      {patch == null && !error && <p class="remark muted">{t().loading}</p>}
      {file.binary && <p class="remark muted">{w().binary}</p>}
      {patch === "" && !file.binary && <p class="remark muted">{w().noLines}</p>}
      {!!changedMode && <p class="remark muted">{w().mode(file.old_mode, file.new_mode)}</p>}
      {comments.map((comment) => !isPlaced(comment) && <Comment name={name} comment={comment} quoted />)}
      {blocks.map((block, at) =>
        "gap" in block ? (
          <More key={`gap ${block.gap.from}`} gap={block.gap} reveal={(more) => setRevealed([...revealed, ...more])} />
        ) : (
          <Near
            key={`${block.lines[0]!.old} ${block.lines[0]!.new}`}
            height={block.lines.length * LINE_PIXELS}
            eager={revealed.length > 0 || at < (eager ? 8 : 2)}
          >
            {() => <Lines lines={block.lines} {...{ file, shown, comments, findings }} />}
          </Near>
        ),
      )}
    </>
  );
}

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** It shows lines at each end of the gap that touches a change. */
function More({ gap: { from, to, heading }, reveal }: { gap: Gap; reveal: (lines: number[]) => void }) {
  const below = from > 1 || to === Infinity ? range(from, Math.min(to, from + MORE_LINES - 1)) : [];
  const above = to < Infinity ? range(Math.max(from, to - MORE_LINES + 1), to) : [];
  return (
    <button class="gap" onClick={() => reveal([...below, ...above])}>
      <ChevronsUpDown /> {to < Infinity ? w().unchanged(to - from + 1) : w().more}
      <code class="clip">{revealAll(heading)}</code>
    </button>
  );
}

type LinesProps = Pick<Shown, "comments" | "findings"> & { lines: Line[]; file: FileDiff; shown: Shown };

function Lines({ lines, file, shown, comments, findings }: LinesProps) {
  const { name, diff, chosen } = shown;
  const texts = useMemo(() => {
    const tokens = tokensOf(lines, file.path, grammars.value);
    return new Map(lines.map((line) => [line, drawn(line, tokens.get(line))]));
  }, [lines, grammars.value]);
  const treeOf = (side: LineComment["side"]) => (side === "old" ? diff.base : diff.tree);

  function choose(side: LineComment["side"], number: number, event: MouseEvent) {
    const draft = draftOf(name);
    const place = { path: side === "old" ? file.old_path : file.path, side, tree: treeOf(side) };
    const isSameText = draft && !draft.id && draft.path === place.path && draft.tree === place.tree;
    const anchors =
      isSameText && (event.shiftKey || (event as PointerEvent).pointerType === "touch")
        ? [draft.line, draft.end_line]
        : [];
    const span = { line: Math.min(number, ...anchors), end_line: Math.max(number, ...anchors) };
    setDraft(name, { ...place, ...span, text: draft?.text ?? "" });
  }
  function isChosen(line: Line) {
    const number = chosen && isOn(file, chosen) && chosen.tree === treeOf(chosen.side) && line[chosen.side];
    return !!number && chosen.line <= number && number <= chosen.end_line;
  }
  function half(line: Line | undefined, sides: LineComment["side"][]) {
    if (!line) return <div class="half blank" />;
    const side = line.kind === "removed" ? "old" : "new";
    return (
      <div class={`half ${line.kind} ${isChosen(line) ? "chosen" : ""}`}>
        <button
          class="numbers"
          tabIndex={-1}
          aria-label={side === "old" ? w().commentOnOld(line.old!) : w().commentOn(line.new!)}
          onClick={(event) => choose(side, line[side]!, event)}
        >
          {sides.map((each) => (
            <span data-number={line[each]} />
          ))}
        </button>
        <code>
          {texts.get(line)}
          {line.lacksNewline && <i class="muted"> {w().noNewline}</i>}
        </code>
      </div>
    );
  }
  const rows = shown.split ? rowsOf(lines) : lines.map((line) => [line, line]);
  return (
    <>
      {rows.map(([left, right]) => (
        <Fragment>
          {shown.split ? (
            <div class="halves">
              {half(left, ["old"])}
              {half(right, ["new"])}
            </div>
          ) : (
            half(left, ["old", "new"])
          )}
          {findings.map((finding) => finding.line === right?.new && <Finding text={finding.text} />)}
          {comments.map(
            (comment) =>
              comment.end_line === (comment.side === "old" ? left?.old : right?.new) && (
                <Comment name={name} comment={comment} quoted={comment.outdated} />
              ),
          )}
        </Fragment>
      ))}
    </>
  );
}
