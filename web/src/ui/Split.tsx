// A list beside the chosen entry. On a phone, one or the other.
import { signal } from "@preact/signals";
import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren, ComponentType } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { language, t } from "../i18n";
import { Button } from "./Button";
import { useCommands } from "./commands";
import { go, href, route } from "./route";
import { linesOf, Windowed, type Line } from "./Windowed";

const phone = matchMedia("(max-width: 760px)");
const narrow = signal(phone.matches);
phone.addEventListener("change", () => (narrow.value = phone.matches));

let shown = "";
/** The id of the entry that is on screen, also when the address names none. */
export const shownEntry = () => shown;

interface Props<Entry> {
  page: string;
  title: string;
  tools?: ComponentChildren;
  /** Controls above the list. They keep their place when it is empty. */
  head?: ComponentChildren;
  /** What the list answers. When it changes, the first entry is shown. */
  subject?: string;
  entries: Entry[];
  /** The entries are still to come, so the address keeps an id that is not among them. */
  loading?: boolean;
  group: (entry: Entry) => string;
  /** An icon, then a span for each line. It is drawn again only when its entry changes. */
  Summary: ComponentType<{ entry: Entry }>;
  /** `chosen` is false when the entry is shown without the user's asking. */
  detail: (entry: Entry, chosen: boolean) => ComponentChildren;
  empty: ComponentChildren;
  /** With it, only the rows in sight are drawn, so the list can have any length. Keep `entries` the same between renders. */
  rowHeight?: number;
}

export function Split<Entry extends { id: string }>(props: Props<Entry>) {
  const { page, title, entries } = props;
  // What is shown stays, whatever arrives above it. When it leaves, the entry that takes its place is next.
  const last = useRef({ id: "", index: 0 });
  useMemo(() => (last.current = { id: "", index: 0 }), [props.subject]);
  const find = (id: string) => entries.findIndex((entry) => entry.id === id);
  const asked = find(route.value.id);
  const index =
    [asked, find(last.current.id)].find((at) => at >= 0) ?? Math.min(last.current.index, entries.length - 1);
  const selected = narrow.value && asked < 0 ? undefined : entries[index];
  shown = selected?.id ?? "";
  last.current = { id: selected?.id ?? "", index: selected ? index : 0 };

  useLayoutEffect(() => {
    if (route.value.id && asked < 0 && !props.loading) go(page, undefined, "replaceState");
  });

  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (list.current?.contains(document.activeElement)) row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
  }, [selected?.id]);

  function move(step: number) {
    const next = entries[selected ? last.current.index + step : 0];
    if (next) go(page, next.id, "replaceState");
  }
  const scroll = (top: number) => () => document.querySelector(".detail .scroll")?.scrollBy({ top });
  useCommands(
    [
      { title: t().next, keys: ["j", "arrowdown"], run: () => move(1) },
      { title: t().previous, keys: ["k", "arrowup"], run: () => move(-1) },
      { title: t().scrollDown, keys: ["shift+j"], run: scroll(160) },
      { title: t().scrollUp, keys: ["shift+k"], run: scroll(-160) },
    ].map((command) => ({ ...command, repeats: true, keysOnly: true })),
  );

  const lines = useMemo(() => linesOf(entries, props.group), [entries, language.value]);
  const draw = (line: Line<Entry>) =>
    line.entry ? (
      <Row key={line.key} page={page} entry={line.entry} selected={line.entry === selected} Summary={props.Summary} />
    ) : (
      <h2 key={line.key}>{line.heading}</h2>
    );
  const emptyBeside = !!props.head && !narrow.value;
  return (
    <div class={`split ${entries.length || emptyBeside ? "" : "whole"}`}>
      {!(narrow.value && selected) && (
        <section class="pane list" aria-label={title}>
          <header class="bar">
            <h1 class="grow">{title}</h1>
            {props.tools}
          </header>
          {props.head}
          {entries.length ? (
            <div class="scroll rows" ref={list}>
              {props.rowHeight ? (
                <Windowed lines={lines} rowHeight={props.rowHeight} kept={selected?.id} draw={draw} />
              ) : (
                lines.map(draw)
              )}
            </div>
          ) : (
            !emptyBeside && props.empty
          )}
        </section>
      )}
      {!entries.length && emptyBeside && props.empty}
      {selected && props.detail(selected, asked >= 0)}
    </div>
  );
}

type RowProps<Entry> = Pick<Props<Entry>, "page" | "Summary"> & { entry: Entry; selected: boolean };

function Row<Entry extends { id: string }>({ page, entry, selected, Summary }: RowProps<Entry>) {
  const tabIndex = selected || narrow.value ? 0 : -1;
  const address = href(page, entry.id);
  return useMemo(
    () => (
      <a class="row" href={address} aria-current={selected} tabIndex={tabIndex}>
        <Summary entry={entry} />
      </a>
    ),
    [entry, selected, tabIndex, address],
  );
}

export function Back({ page }: { page: string }) {
  if (!narrow.value) return null;
  return <Button title={t().back} keys={["escape"]} icon={ChevronLeft} look="quiet square" run={() => go(page)} />;
}
