// One way to reach Jarvis from elsewhere: what it is for, its buttons, and the steps that set it up.
import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { withCode } from "../ui/Empty";

interface Props {
  icon: LucideIcon;
  title: string;
  help: string;
  /** Given only while it is not set up. */
  steps?: string[] | false;
  buttons: ComponentChildren;
  children: ComponentChildren;
}

export function Way({ icon: Icon, title, help, steps, buttons, children }: Props) {
  return (
    <section class="card stack way" aria-label={title}>
      <div class="buttons">
        <Icon />
        <div class="grow">
          <h2>{title}</h2>
          <p class="muted">{withCode(help)}</p>
        </div>
        {buttons}
      </div>
      {steps && (
        <ol>
          {steps.map((step) => (
            <li>{withCode(step)}</li>
          ))}
        </ol>
      )}
      {children}
    </section>
  );
}
