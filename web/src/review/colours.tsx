// Colours a diff's lines by their syntax, and marks the words that changed.
import { diffWordsWithSpace } from "diff";
import type { RootContent } from "hast";
import type { ComponentChildren } from "preact";
import type { highlighter } from "../text/grammars";
import { revealAll } from "../text/reveal";
import type { Line } from "./lines";

export type Token = [text: string, classes: string];

const COLOURED_CHARACTERS = 40_000;
const COMPARED_CHARACTERS = 1000;
const SHOWN_CHARACTERS = 10_000;
const LANGUAGES: Record<string, string> = { toml: "ini", vue: "xml", svelte: "xml", pyi: "python", lock: "ini" };

/** Each side is coloured as one text, so a comment or a string that spans lines keeps its colour. */
export function tokensOf(lines: Line[], path: string, grammars: typeof highlighter | undefined): Map<Line, Token[]> {
  const tokens = new Map<Line, Token[]>();
  const ending = path.split(/[./]/).at(-1)!.toLowerCase();
  const language = Object.hasOwn(LANGUAGES, ending) ? LANGUAGES[ending]! : ending;
  if (!/^\w+$/.test(language) || language in {} || !grammars?.registered(language)) return tokens;
  for (const [kind, other] of [
    ["removed", "added"],
    ["added", "removed"],
  ]) {
    if (kind === "removed" && !lines.some((line) => line.kind === kind)) continue;
    const side = lines.filter((line) => line.kind !== other);
    const text = side.map((line) => line.text).join("\n");
    if (text.length > COLOURED_CHARACTERS) continue;
    const split: Token[][] = [[]];
    const walk = (node: RootContent, classes: string): void => {
      if (node.type === "element") {
        for (const child of node.children) walk(child, (node.properties.className as string[]).join(" "));
      } else if (node.type === "text") {
        node.value.split("\n").forEach((piece, at) => {
          if (at) split.push([]);
          if (piece) split.at(-1)!.push([piece, classes]);
        });
      }
    };
    for (const node of grammars.highlight(language, text).children) walk(node, "");
    side.forEach((line, at) => tokens.set(line, split[at] ?? []));
  }
  return tokens;
}

export function drawn(line: Line, tokens: Token[] = [[line.text, ""]]): ComponentChildren {
  if (line.text.length > SHOWN_CHARACTERS) return revealAll(`${line.text.slice(0, SHOWN_CHARACTERS)} …`);
  const changed = changedRanges(line);
  // A line's own carriage return is noise, unless it is what changed.
  const hidesReturn = line.text.endsWith("\r") && (!line.partner || line.partner.text.endsWith("\r"));
  const length = hidesReturn ? line.text.length - 1 : line.text.length;
  const parts: ComponentChildren[] = [];
  let at = 0;
  for (const [text, classes] of tokens) {
    const end = Math.min(at + text.length, length);
    while (at < end) {
      const range = changed.find(([, to]) => to > at);
      const isChanged = !!range && range[0] <= at;
      const stop = Math.min(end, range ? range[isChanged ? 1 : 0] : end);
      const piece = revealAll(line.text.slice(at, stop));
      const names = isChanged ? `${classes} word` : classes;
      parts.push(names ? <span class={names}>{piece}</span> : piece);
      at = stop;
    }
  }
  return parts;
}

/** Where a line differs from its partner. Two lines with little in common get no marks. */
function changedRanges(line: Line): [from: number, to: number][] {
  const { partner, text } = line;
  if (!partner || text.length + partner.text.length > COMPARED_CHARACTERS) return [];
  const isNew = line.kind === "added";
  const parts = isNew ? diffWordsWithSpace(partner.text, text) : diffWordsWithSpace(text, partner.text);
  const ranges: [number, number][] = [];
  let at = 0;
  let common = 0;
  for (const { value, added, removed } of parts) {
    if (isNew ? removed : added) continue;
    if (added || removed) ranges.push([at, at + value.length]);
    else common += value.trim().length;
    at += value.length;
  }
  return common * 3 < Math.min(text.trim().length, partner.text.trim().length) ? [] : ranges;
}
