import { Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { perform } from "./commands";
import { closeDialog, Dialog } from "./Dialog";
import { matching, useOptions, type Option } from "./Options";

const SHOWN = 60;

interface Props {
  title: string;
  options: Option[];
  /** More options for what was typed, after those that match. */
  extra?: (query: string) => Option[];
  /** Said when there is no option. */
  nothing?: string;
}

/** A dialog that filters options as the user types. */
export function Picker({ title, options, extra, nothing }: Props) {
  const [query, setQuery] = useState("");
  const found = [...matching(options, query), ...((query.trim() && extra?.(query.trim())) || [])].slice(0, SHOWN);
  const { list, fieldProps, takeKey } = useOptions("picker", title, found, query, (option) => {
    closeDialog();
    perform(option);
  });
  return (
    <Dialog title={title}>
      <div class="search">
        <Search />
        <input
          autofocus
          role="combobox"
          aria-expanded={!!list}
          aria-label={title}
          placeholder={title}
          autocomplete="off"
          spellcheck={false}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={takeKey}
          {...fieldProps}
        />
      </div>
      {list || <p class="nothing muted">{nothing ?? t().noMatches}</p>}
    </Dialog>
  );
}
