import type { Message } from "../api/generated";
import { Code, Diff } from "./Code";
import { Markdown } from "./Markdown";

export function Formatted({ text, format }: { text: string; format: Message["format"] }) {
  if (format === "markdown") return <Markdown text={text} />;
  if (format === "diff") return <Diff text={text} />;
  return <Code text={text} language={format === "command" ? "bash" : undefined} />;
}
