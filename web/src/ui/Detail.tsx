// The parts of the pane beside a list.
import { TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { disconnected } from "../api/stream";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "./Button";
import type { Command } from "./commands";
import { Back } from "./Split";

type Absent = false | null | undefined | "" | 0;
export type Offered = Command & { look?: "primary" | "quiet square"; label?: string };

/** Buttons that need the daemon. */
export function Actions({ offered }: { offered: (Offered | Absent)[] }) {
  return (
    <>
      {offered.map((each) => each && <Button key={each.title} {...each} paused={each.paused || disconnected.value} />)}
    </>
  );
}

interface Props {
  page: string;
  title: string;
  facts: (string | Absent)[];
  actions: (Offered | Absent)[];
  children: ComponentChildren;
}

export function Detail({ page, title, facts, actions, children }: Props) {
  return (
    <section class="pane detail" aria-label={t().details}>
      <header class="bar">
        <Back page={page} />
        <div class="grow">
          <h2 class="clip" title={title}>
            {reveal(title)}
          </h2>
          <p class="clip small muted">{reveal(facts.filter(Boolean).join(" · "))}</p>
        </div>
      </header>
      {children}
      {actions.some(Boolean) && (
        <footer class="buttons actions">
          <Actions offered={actions} />
        </footer>
      )}
    </section>
  );
}

export const Body = ({ children }: { children: ComponentChildren }) => (
  <div class="scroll stack reading" tabIndex={0}>
    {children}
  </div>
);

export const Part = ({ title, children }: { title: ComponentChildren; children: ComponentChildren }) => (
  <div class="stack part">
    <h3 class="line">{title}</h3>
    {children}
  </div>
);

/** Those with no value are left out. */
export function Facts({ of }: { of: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="pairs">
      {of.map(
        ([name, value]) =>
          !!value && (
            <>
              <dt class="muted">{reveal(name)}</dt>
              <dd>{typeof value === "string" ? reveal(value) : value}</dd>
            </>
          ),
      )}
    </dl>
  );
}

export const Warning = ({ text, tone = "amber" }: { text: string; tone?: string }) => (
  <p class={`callout ${tone}`}>
    <TriangleAlert /> <span class="grow verbatim">{reveal(text)}</span>
  </p>
);
