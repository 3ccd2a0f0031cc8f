// Who approved, denied or sent what, as sentences.
import { useState } from "preact/hooks";
import type { Audit } from "../api/generated";
import { sessionsById } from "../api/state";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal, revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { moment } from "../ui/time";
import { w } from "./words";

type By = keyof ReturnType<typeof w>["by"];

const PAGE = 50;
// A merge is recorded as "begun", since its record is written first.
const WELL = ["ok", "begun"];

export function AuditLog({ revision }: { revision: unknown }) {
  const [filter, setFilter] = useState({ containing: "", by: null as By | null });
  const [pages, setPages] = useState<number[]>([]);
  const { result } = useAction("daemon.audit", { ...filter, limit: PAGE + 1, before: pages.at(-1) ?? null }, revision);
  const entries = result?.slice(0, PAGE) ?? [];
  function narrow(change: Partial<typeof filter>) {
    setFilter({ ...filter, ...change });
    setPages([]);
  }
  return (
    <>
      <div class="line">
        <input
          class="field grow"
          type="search"
          maxLength={200}
          aria-label={w().filter}
          placeholder={w().filter}
          onInput={(event) => narrow({ containing: event.currentTarget.value })}
        />
        <select
          class="field"
          style={{ width: "auto" }}
          aria-label={w().who}
          onChange={(event) => narrow({ by: (event.currentTarget.value as By) || null })}
        >
          <option value="">{w().anyone}</option>
          {Object.entries(w().by).map(([value, name]) => (
            <option value={value}>{name}</option>
          ))}
        </select>
      </div>
      {result?.length === 0 && <p class="muted">{filter.containing || filter.by ? t().noMatches : t().noAudit}</p>}
      <ul class="records">
        {entries.map((entry) => (
          <Sentence key={entry.at} entry={entry} />
        ))}
      </ul>
      <div class="buttons">
        {pages.length > 0 && <Button title={w().newer} run={() => setPages(pages.slice(0, -1))} />}
        {result && result.length > PAGE && (
          <Button title={w().older} run={() => setPages([...pages, entries.at(-1)!.at])} />
        )}
      </div>
    </>
  );
}

function Sentence({ entry: { at, action, caller, params, outcome, about } }: { entry: Audit }) {
  const by = caller.via.startsWith("rule:") ? "rule" : caller.role;
  const given = fieldsOf(params);
  const id = about?.session ?? given.session ?? "";
  const session = sessionsById.value.get(id);
  const project = about?.project ?? session?.project ?? given.cwd?.split("/").at(-1);
  const title = about?.title ?? session?.title;
  const rest = Object.entries(given).filter(([name]) => !session || name !== "session");
  const subject =
    about?.text ?? given.text ?? given.prompt ?? rest.map(([name, value]) => `${name}: ${value}`).join(", ");
  return (
    <li>
      <StatusIcon of={WELL.includes(outcome) ? "done" : "error"} />
      <div class="grow">
        <b>{w().by[by]}</b> {w().verbs[action] ?? `${w().other} ${action}`}{" "}
        {subject && <code>{revealAll(subject)}</code>} {project && reveal(`${w().inProject} ${project}`)}
        <p class="small muted">
          {title && (session ? <a href={href("sessions", id)}>{reveal(title)}</a> : reveal(title))}
          {title && " · "}
          {reveal([caller.via !== "rule:" && caller.via, about && given.reason].filter(Boolean).join(" · "))}
        </p>
        {!WELL.includes(outcome) && <p class="red">{reveal(outcome)}</p>}
      </div>
      <span class="age">{moment(at)}</span>
    </li>
  );
}

/** A long input is stored cut short, and is then no longer JSON. */
function fieldsOf(params: string): Record<string, string> {
  try {
    const fields = Object.entries(JSON.parse(params)).filter(([, value]) => value !== null && value !== "");
    return Object.fromEntries(fields.map(([name, v]) => [name, typeof v === "string" ? v : JSON.stringify(v)]));
  } catch {
    return { text: params };
  }
}
