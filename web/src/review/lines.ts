// Turns a file's hunks into numbered lines, and the gaps between them.
export interface Line {
  kind: "context" | "added" | "removed";
  old?: number;
  new?: number;
  text: string;
  /** The line that it replaces or that replaces it, for marking the words that differ. */
  partner?: Line;
  lacksNewline?: boolean;
}

/** Unchanged lines that are not shown, by their new numbers. `to` is infinite until the file's length is known. */
export interface Gap {
  from: number;
  to: number;
  heading: string;
}

export type Block = { lines: Line[] } | { gap: Gap };

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/;
const CONTEXT_LINES = 3;
const BLOCK_LINES = 80;

export const linesOf = (text: string) => text.replace(/\r?\n$/, "").split(/\r?\n/);

/** With the `whole` new file, the unchanged lines that are `wanted` are shown too. */
export function blocksOf(patch: string, whole: string[] | undefined, wanted: ReadonlySet<number>): Block[] {
  const blocks: Block[] = [];
  let lines: Line[] = [];
  let oldNumber = 1;
  let newNumber = 1;

  function endBlock() {
    if (lines.length) blocks.push({ lines: paired(lines) });
    lines = [];
  }
  function addContext(text: string) {
    if (lines.length >= BLOCK_LINES) endBlock();
    lines.push({ kind: "context", old: oldNumber++, new: newNumber++, text });
  }
  function fillUpTo(last: number, heading: string) {
    while (newNumber <= last) {
      if (whole && wanted.has(newNumber)) {
        addContext(whole[newNumber - 1] ?? "");
        continue;
      }
      const next = whole ? Math.min(...[...wanted].filter((number) => number > newNumber)) : Infinity;
      const to = Math.min(last, next - 1);
      endBlock();
      blocks.push({ gap: { from: newNumber, to, heading: to === last ? heading : "" } });
      if (to === Infinity) return;
      oldNumber += to + 1 - newNumber;
      newNumber = to + 1;
    }
  }

  let trailing = 0;
  for (const raw of patch ? patch.split("\n") : []) {
    const hunk = HUNK.exec(raw);
    const text = raw.slice(1);
    if (hunk) {
      fillUpTo(Number(hunk[3]) - 1, hunk[5]!);
      continue;
    }
    if (raw[0] === "\\") {
      lines.at(-1)!.lacksNewline = true;
      continue;
    }
    if (lines.length >= 4 * BLOCK_LINES) endBlock();
    if (raw[0] === " ") addContext(text);
    else if (raw[0] === "+") lines.push({ kind: "added", new: newNumber++, text });
    else lines.push({ kind: "removed", old: oldNumber++, text });
    trailing = raw[0] === " " ? trailing + 1 : 0;
  }
  if (trailing >= CONTEXT_LINES || !patch) fillUpTo(whole?.length ?? Infinity, "");
  endBlock();
  return blocks;
}

/** The lines side by side: each removed one beside the added one that took its place. */
export function rowsOf(lines: Line[]): [Line | undefined, Line | undefined][] {
  const rows: [Line | undefined, Line | undefined][] = [];
  let unmatched = 0;
  for (const line of lines) {
    if (line.kind === "removed") {
      rows.push([line, undefined]);
    } else if (line.kind === "added" && unmatched < rows.length) {
      rows[unmatched++]![1] = line;
    } else {
      rows.push([line.kind === "context" ? line : undefined, line]);
      unmatched = rows.length;
    }
  }
  return rows;
}

function paired(lines: Line[]): Line[] {
  for (const [left, right] of rowsOf(lines)) {
    if (!left || !right || left === right) continue;
    left.partner = right;
    right.partner = left;
  }
  return lines;
}
