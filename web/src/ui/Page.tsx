import type { ComponentChildren } from "preact";
import { t } from "../i18n";
import { useCommands } from "./commands";

/** A page of one column. Split is the layout for a list with details. */
export function Page({
  title,
  tools,
  wide,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  wide?: boolean;
  children: ComponentChildren;
}) {
  const scroll = (top: number) => () => document.querySelector(".page > .scroll")?.scrollBy({ top });
  useCommands(
    [
      { title: t().scrollDown, keys: ["j", "shift+j", "arrowdown"], run: scroll(120) },
      { title: t().scrollUp, keys: ["k", "shift+k", "arrowup"], run: scroll(-120) },
    ].map((command) => ({ ...command, repeats: true, keysOnly: true })),
  );
  return (
    <section class={`pane page ${wide ? "wide" : ""}`} aria-label={title}>
      <header class="bar">
        <h1 class="grow">{title}</h1>
        {tools}
      </header>
      <div class="scroll stack" tabIndex={0}>
        {children}
      </div>
    </section>
  );
}
