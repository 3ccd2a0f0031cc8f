import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface Props {
  icon: LucideIcon;
  title: string;
  /** Parts in backticks show as commands. */
  text?: string;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, text, children }: Props) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {text && <p>{withCode(text)}</p>}
      {children}
    </div>
  );
}

export const withCode = (text: string) =>
  text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part));
