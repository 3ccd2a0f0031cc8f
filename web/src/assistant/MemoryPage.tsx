import { Copy, Plus, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api/client";
import { settings } from "../api/followed";
import type { Exchange, MemoryNote } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { t } from "../i18n";
import { baseName } from "../runs/state";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { withCode } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { moment } from "../ui/time";
import { toast } from "../ui/toasts";
import { Find, More, useLimit } from "../voice/finding";
import { ProjectChoice } from "./ProjectChoice";
import { turns } from "./state";
import { titles } from "./titles";
import { w } from "./words";

async function forget(what: { id?: string; project?: string; everything?: boolean }): Promise<void> {
  await call("assistant.forget", what);
  turns.value = turns.value.filter(({ id }) => what.id && id !== what.id);
}

export function MemoryPage() {
  const [search, setSearch] = useState("");
  const [project, setProject] = useState("");
  const limit = useLimit();
  const revision = useEventCount("assistant.memory", "assistant.answered");
  const memory = useAction("assistant.history", { search, project: project || null, limit: limit.value }, revision);
  const persona = useAction("assistant.state", {}).result?.persona;
  const forgetTitle = project ? w().forgetProject : w().forgetAll;
  const forgetAll = () =>
    confirm(forgetTitle, w().forgetHelp, w().forget, () => forget(project ? { project } : { everything: true }));
  const addNote = () =>
    ask({
      title: w().addNote,
      submitTitle: w().addNote,
      fields: { memory: { label: w().note, required: true } },
      work: ({ memory }) => call("assistant.remember", { memory, project: project || null }),
    });
  const copy = () => navigator.clipboard.writeText(persona!).then(() => toast(w().copied));
  return (
    <Page title={titles().memory} tools={<Button title={`${forgetTitle}…`} look="quiet" run={forgetAll} />}>
      <div class="buttons">
        <Find label={w().find} value={search} set={setSearch} />
        <ProjectChoice none={w().allProjects} value={project} set={setProject} />
      </div>
      {persona && !search && (
        <ul class="records">
          <li class="centred">
            <div class="grow">
              <b>{w().persona}</b> <code class="soft">{reveal(persona)}</code>
              <p class="small muted">{w().personaHelp}</p>
            </div>
            <Button title={w().copy} icon={Copy} look="quiet square" run={copy} />
          </li>
        </ul>
      )}
      <Loaded outcome={memory}>
        {({ notes, exchanges }) => (
          <>
            <div class="line heading">
              <h2 class="grow">{w().notes}</h2>
              <Button title={w().addNote} keys={["c"]} icon={Plus} look="quiet" run={addNote} />
            </div>
            {!notes.length && <p class="muted">{search ? t().noMatches : w().noNotes}</p>}
            <ul class="records" aria-label={w().notes}>
              {notes.map((note) => (
                <Remembered key={note.id} entry={note}>
                  <p>{reveal(note.text)}</p>
                </Remembered>
              ))}
            </ul>
            <div class="line heading">
              <h2>{w().history}</h2>
            </div>
            {settings.value?.values.assistant?.keep_history === false && <p class="amber">{withCode(w().notKept)}</p>}
            {!exchanges.length && <p class="muted">{search ? t().noMatches : w().noHistory}</p>}
            <ul class="records" aria-label={w().history}>
              {exchanges.map((exchange) => (
                <Remembered key={exchange.id} entry={exchange}>
                  <b class="verbatim">{reveal(exchange.heard)}</b>
                  <p class={`verbatim ${exchange.failed ? "red" : "soft"}`}>{reveal(exchange.answer)}</p>
                </Remembered>
              ))}
            </ul>
            <More limit={limit} shown={exchanges.length} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Remembered({ entry, children }: { entry: Exchange | MemoryNote; children: ComponentChildren }) {
  const { id, at, project } = entry;
  return (
    <li>
      <div class="grow">
        {children}
        <p class="small muted">{reveal([moment(at), project && baseName(project)].filter(Boolean).join(" · "))}</p>
      </div>
      <Button title={w().forget} icon={Trash2} look="quiet square" keysOnly run={() => forget({ id })} />
    </li>
  );
}
