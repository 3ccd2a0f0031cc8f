// A list to choose from while the focus stays in a text field.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { reveal } from "../text/reveal";
import { Keys } from "./Button";
import { perform, type Command } from "./commands";
import { isEnter } from "./keys";

export interface Option extends Command {
  detail?: string | null;
}

/** Returns the list, the props of the field that steers it, and a key handler that says whether it took the key. */
export function useOptions(id: string, label: string, options: Option[], query: string, choose = perform) {
  const [cursor, setCursor] = useState({ query, index: 0 });
  const index = cursor.query === query ? Math.min(cursor.index, options.length - 1) : 0;
  const element = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => void element.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index, query]);

  function takeKey(event: KeyboardEvent): boolean {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const current = options[index];
    if (!current || !(step || isEnter(event))) return false;
    event.preventDefault();
    if (step) setCursor({ query, index: (index + step + options.length) % options.length });
    else choose(current);
    return true;
  }

  const list = options.length > 0 && (
    <ul class="options" role="listbox" id={id} aria-label={label} ref={element} tabIndex={0}>
      {options.map((option, position) => (
        <li
          role="option"
          id={`${id}-${position}`}
          aria-selected={position === index}
          onMouseMove={() => position !== index && setCursor({ query, index: position })}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => choose(option)}
        >
          {option.icon && <option.icon />}
          <span class="clip">{reveal(option.title)}</span>
          <span class="clip grow muted">{reveal(option.unavailable ?? option.detail ?? "")}</span>
          <Keys keys={option.keys?.[0]} />
        </li>
      ))}
    </ul>
  );
  const fieldProps = list ? { "aria-controls": id, "aria-activedescendant": `${id}-${index}` } : {};
  return { list, fieldProps, takeKey };
}

/** Those that hold every word of the query. A match in the title comes first. */
export function matching(options: Option[], query: string): Option[] {
  const phrase = query.trim().toLowerCase();
  const words = phrase.split(/\s+/);
  const rank = ({ title }: Option) =>
    title.toLowerCase().startsWith(phrase) ? 0 : title.toLowerCase().includes(phrase) ? 1 : 2;
  return options
    .filter(({ title, detail }) => words.every((word) => `${title} ${detail ?? ""}`.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}
