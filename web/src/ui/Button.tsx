import type { ComponentChildren } from "preact";
import { perform, useCommands, type Command } from "./commands";
import { keyLabels } from "./keys";

export function Keys({ keys }: { keys: string | undefined }) {
  if (!keys) return null;
  return (
    <span class="keys" aria-hidden="true">
      {keyLabels(keys).map((label) => (
        <kbd>{label}</kbd>
      ))}
    </span>
  );
}

interface Props extends Command {
  /** `square` shows the icon alone. */
  look?: "primary" | "quiet" | "quiet square";
  /** A word beside the icon of a `square` button, where its bar has the room. */
  label?: string;
  expanded?: boolean;
  /** On a phone it is left to the palette. */
  minor?: boolean;
  /** Shown in place of the title and keys. */
  children?: ComponentChildren;
}

/** A button, its shortcut and its entry in the palette, declared once. */
export function Button({ look, label, expanded, minor, children, ...command }: Props) {
  useCommands([command]);
  const { title, icon: Icon, keys: [keys] = [] } = command;
  const titled = !children && look !== "quiet square";
  // Someone who works the panel by voice says the word that they see.
  const name = label && !title.toLowerCase().includes(label.toLowerCase()) ? `${label}: ${title}` : title;
  return (
    <button
      type="button"
      class={`button ${look ?? ""} ${minor ? "minor" : ""} ${label ? "labelled" : ""}`}
      aria-label={look === "quiet square" ? name : undefined}
      aria-disabled={command.paused || !!command.unavailable}
      aria-expanded={expanded}
      title={command.unavailable ?? (titled ? undefined : keys ? `${title} (${keyLabels(keys).join(" ")})` : title)}
      // The second half of a double click is no second order.
      onClick={(event) => (event.detail < 2 || command.repeats) && perform(command)}
    >
      {Icon && <Icon />}
      {label && <span>{label}</span>}
      {titled ? title : children}
      {titled && <Keys keys={keys} />}
    </button>
  );
}
