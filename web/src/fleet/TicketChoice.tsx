// The field that chooses the tickets which another must wait for.
import { X } from "lucide-preact";
import { reveal } from "../text/reveal";
import { listOf } from "../ui/ask";
import { tickets } from "./state";
import { w } from "./words";

/** Its value is the tickets' ids, with commas. */
export function TicketChoice({ value, set }: { value: string; set: (value: string) => void }) {
  const all = tickets.use().result;
  const chosen = listOf(value);
  const open = [...(all?.values() ?? [])].filter(
    ({ id, state }) => state !== "merged" && state !== "cancelled" && !chosen.includes(id),
  );
  function add({ currentTarget: select }: { currentTarget: HTMLSelectElement }) {
    set([...chosen, select.value].join(","));
    select.value = "";
  }
  return (
    <div class="stack picked">
      <label>
        <span>{w().after}</span>
        <select class="field" disabled={!open.length} onChange={add}>
          <option value="">{chosen.length ? "…" : "—"}</option>
          {open.map(({ id, title }) => (
            <option key={id} value={id}>
              {title} · {id}
            </option>
          ))}
        </select>
      </label>
      {chosen.length > 0 && (
        <div class="chips">
          {chosen.map((id) => (
            <button type="button" aria-pressed onClick={() => set(chosen.filter((other) => other !== id).join(","))}>
              <b class="clip">{reveal(all?.get(id)?.title ?? id)}</b> <X />
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
