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

export function Diff({ text }: { text: string }) {
  return (
    <pre class="code diff">
      {text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => (
          <code class={DIFF_LINES.find(([start]) => start.test(line))?.[1]}>{revealAll(`${line}\n`)}</code>
        ))}
    </pre>
  );
}
