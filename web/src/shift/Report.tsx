// The morning report. The daemon writes it as Markdown; here its sections become lists, and its commands links.
import { CircleCheck, CircleDashed, CircleDotDashed, CirclePause, CircleSlash, Gauge } from "lucide-preact";
import type { LucideIcon } from "lucide-preact";
import { useAction, useEventCount } from "../api/useAction";
import { language } from "../i18n";
import { Markdown } from "../text/Markdown";
import { reveal } from "../text/reveal";
import { Loaded } from "../ui/Loaded";
import { href } from "../ui/route";
import { w } from "./words";

const LOOKS: Record<string, [LucideIcon, tone: string]> = {
  Decisions: [CirclePause, "amber"],
  Merged: [CircleCheck, "green"],
  "Set aside": [CircleSlash, "red"],
  Unfinished: [CircleDotDashed, "blue"],
  "Never started": [CircleDashed, "muted"],
};
const COMMAND = / `jarvis fleet (?:answer|grant|show|retry) (\w+)[^`]*`$/;
const INBOX = / `jarvis inbox`$/;

/** An indented line belongs to the row above it. */
const rowsOf = (section: string) =>
  section
    .split(/\n(?!  )/)
    .filter(Boolean)
    .map((row) => row.replaceAll("\n  ", "\n"));

export function Report({ title }: { title: string }) {
  const changes = useEventCount("shift.changed", "ticket.changed", "quota.changed", "inbox.opened", "inbox.closed");
  const outcome = useAction("fleet.report", { language: language.value }, changes);
  return (
    <Loaded outcome={outcome}>
      {(text) => {
        const [head = [], ...sections] = text.split("\n## ").map(rowsOf);
        return (
          <section class="stack report" aria-label={title}>
            <div class="heading">
              <h2>{title}</h2>
              <p class="muted">{reveal(head.slice(1).join(" "))}</p>
            </div>
            {sections.map(([title = "", ...rows]) => (
              <Section key={title} title={title} rows={rows.filter((row) => row.startsWith("- "))} />
            ))}
          </section>
        );
      }}
    </Loaded>
  );
}

function Section({ title, rows }: { title: string; rows: string[] }) {
  const name = Object.keys(LOOKS).find((each) => w().sections[each] === title) ?? title;
  const [Icon, tone] = LOOKS[name] ?? [Gauge, "muted"];
  return (
    <div class="stack part">
      <h3 class="line">
        <Icon class={tone} /> {title}
      </h3>
      {!rows.length && <p class="muted">{w().noDecisions}</p>}
      <ul class="records">
        {rows.map((row) => {
          const [first = "", ...quoted] = row.slice(2).split("\n");
          const ticket = COMMAND.exec(first)?.[1];
          return (
            <li class="centred">
              <div class="grow">
                <Markdown text={[first.replace(COMMAND, "").replace(INBOX, ""), ...quoted].join("\n")} />
              </div>
              {(ticket || INBOX.test(first)) && (
                <a class="button" href={ticket ? href("fleet", ticket) : href("inbox")}>
                  {w().open}
                </a>
              )}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
