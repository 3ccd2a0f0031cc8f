import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { reveal } from "../text/reveal";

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
  text.split("`").map((part, index) => (index % 2 ? <code>{reveal(part)}</code> : reveal(part)));
