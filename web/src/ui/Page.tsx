import type { ComponentChildren } from "preact";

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
