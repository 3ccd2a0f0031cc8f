import { ChevronRight } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { Code } from "../text/Code";
import { Formatted } from "../text/Formatted";
import { Markdown } from "../text/Markdown";
import { reveal } from "../text/reveal";
import type { Entry } from "./transcript";

const SUMMARY_CHARACTERS = 200;

export function Said({ entry }: { entry: Entry }) {
  const { role, text } = entry.message;
  if (role === "assistant") return <Markdown text={text} />;
  if (role === "user") return <p class="user verbatim">{reveal(text)}</p>;
  if (role === "note") return <p class="note verbatim">{reveal(text)}</p>;
  return <ToolCall entry={entry} />;
}

/** Folded, and not drawn until it is opened. A result whose call is on an earlier page stands alone. */
function ToolCall({ entry: { message, result } }: { entry: Entry }) {
  const [open, setOpen] = useState(false);
  // The conversation grows upwards, which would push the line that was just clicked out of sight.
  const element = useRef<HTMLDetailsElement>(null);
  const top = useRef<number | null>(null);
  const measure = () => element.current!.getBoundingClientRect().top;
  useLayoutEffect(() => {
    if (top.current !== null) element.current!.closest(".scroll")!.scrollBy({ top: measure() - top.current });
  }, [open]);
  const output = message.role === "result" ? message : result;
  const input = message.role === "tool" && (message.detail || message.text);
  return (
    <details class="tool" ref={element} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="line" onClick={() => (top.current = measure())}>
        <ChevronRight />
        <b>{reveal(message.tool ?? t().output)}</b>
        <code class="clip">{reveal(message.text.slice(0, SUMMARY_CHARACTERS))}</code>
        {output?.failed && <span class="red small">{t().failed}</span>}
      </summary>
      {open && input && <Formatted text={input} format={message.format} />}
      {open && output?.text && <Code text={output.text} />}
      {open && output?.detail && <Formatted text={output.detail} format={output.format} />}
    </details>
  );
}
