import { Search } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { HARNESSES } from "../api/generated";
import { t } from "../i18n";
import { Keys } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { Select } from "../ui/inputs";
import { isEnter } from "../ui/keys";
import { query, refine } from "./query";
import { w } from "./words";

export function Filters({ projects }: { projects: string[] }) {
  const { text, harness, project, role, since, every, beforeReboot } = query.value;
  const field = useRef<HTMLInputElement>(null);
  const focus = () => (field.current!.focus(), field.current!.select());
  useLayoutEffect(() => void (text || focus()), []);
  useCommands([
    { title: w().placeholder, keys: ["/"], icon: Search, run: focus },
    { title: w().beforeReboot, run: () => refine({ text: "", beforeReboot: true }) },
  ]);
  function toResults(event: KeyboardEvent) {
    if (!isEnter(event) && event.key !== "ArrowDown") return;
    event.preventDefault();
    document.querySelector<HTMLElement>(".row[tabindex='0']")?.focus();
  }
  const named = Object.fromEntries([...projects, project].filter(Boolean).map((name) => [name, name]));
  return (
    <>
      <div class="search" role="search">
        <Search />
        <input
          ref={field}
          type="search"
          aria-label={w().placeholder}
          placeholder={w().placeholder}
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => refine({ text: event.currentTarget.value })}
          onKeyDown={toResults}
        />
        <Keys keys="/" />
      </div>
      <div class="chips filters">
        <Select<string>
          label={t().agent}
          titles={{ "": w().agents, ...HARNESSES }}
          value={harness}
          set={(harness) => refine({ harness })}
        />
        <Select<string>
          label={w().project}
          titles={{ "": w().projects, ...named }}
          value={project}
          set={(project) => refine({ project })}
        />
        {text.trim() ? (
          <>
            <Select label={w().speaker} titles={w().roles} value={role} set={(role) => refine({ role })} />
            <Select label={w().when} titles={w().times} value={since} set={(since) => refine({ since })} />
            <button aria-pressed={every} onClick={() => refine({ every: !every })}>
              {w().every}
            </button>
          </>
        ) : (
          <button aria-pressed={beforeReboot} onClick={() => refine({ beforeReboot: !beforeReboot })}>
            {w().beforeReboot}
          </button>
        )}
      </div>
    </>
  );
}
