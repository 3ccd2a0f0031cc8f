import { signal } from "@preact/signals";
import type { RootContent } from "hast";
import type { ComponentChildren } from "preact";
import { revealAll } from "./reveal";

const HIGHLIGHTED_CHARACTERS = 20_000;
const grammars = signal<typeof import("./grammars") | null>(null);
let loading: Promise<unknown> | undefined;

export function Code({ text, language }: { text: string; language?: string }) {
  return (
    <pre class="code">
      <code>{highlight(text, language)}</code>
    </pre>
  );
}

function highlight(text: string, language = ""): ComponentChildren {
  if (!language || text.length > HIGHLIGHTED_CHARACTERS) return revealAll(text);
  loading ??= import("./grammars").then(
    (module) => (grammars.value = module),
    () => (loading = undefined),
  );
  const highlighter = grammars.value?.highlighter;
  return highlighter?.registered(language) ? highlighter.highlight(language, text).children.map(node) : revealAll(text);
}

function node(part: RootContent): ComponentChildren {
  if (part.type === "text") return revealAll(part.value);
  if (part.type !== "element") return null;
  return <span class={(part.properties.className as string[]).join(" ")}>{part.children.map(node)}</span>;
}

const DIFF_LINES: [RegExp, string][] = [
  [/^(--- |\+\+\+ |\*\*\* |diff )/, "file"],
  [/^@@/, "hunk"],
  [/^\+/, "added"],
  [/^-/, "removed"],
];

/** Draws a unified diff, with the line numbers that its hunks' headers give. */
export function Diff({ text }: { text: string }) {
  // The next line's number on each side, and how many lines the hunk has left there.
  let [before, removals, after, additions] = [0, 0, 0, 0];
  function draw(line: string) {
    let kind = DIFF_LINES.find(([start]) => start.test(line))?.[1];
    let number;
    if (kind === "hunk") {
      const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(line) ?? [];
      [before = 0, removals = 0, after = 0, additions = 0] = header.slice(1).map((part = "1") => Number(part));
    } else {
      if (removals && /^[- ]/.test(line)) {
        removals--;
        number = before++;
      }
      if (additions && /^[+ ]/.test(line)) {
        additions--;
        number = after++;
      }
      // Inside a hunk, "--- " starts a removed line and no file.
      if (number && kind === "file") kind = line[0] === "+" ? "added" : "removed";
    }
    return (
      <code class={kind} data-line={number}>
        {revealAll(`${line}\n`)}
      </code>
    );
  }
  return <pre class="code diff">{text.replace(/\n$/, "").split("\n").map(draw)}</pre>;
}
