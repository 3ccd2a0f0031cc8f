import { Search } from "lucide-preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { useCommands } from "./commands";
import { isEnter } from "./keys";

/** The entries that hold every word of a field, and that field. */
export function useFilter<Entry>(label: string, entries: Entry[], textOf: (entry: Entry) => string, key = "/") {
  const [query, setQuery] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useCommands([{ title: label, keys: [key], icon: Search, run: () => input.current?.focus() }]);
  const found = useMemo(() => {
    const words = query.toLowerCase().match(/\S+/g);
    const fits = (text: string) => words!.every((word) => text.includes(word));
    return words ? entries.filter((entry) => fits(textOf(entry).toLowerCase())) : entries;
  }, [entries, query]);
  const field = entries.length > 0 && (
    <div class="search filter">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={(event) => isEnter(event) && event.currentTarget.blur()}
      />
    </div>
  );
  const nothing = entries.length > 0 && <p class="empty">{t().noMatches}</p>;
  return { found, field, query, nothing };
}
