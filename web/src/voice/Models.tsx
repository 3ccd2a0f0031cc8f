import { Download, Pause, Play, Trash2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../api/client";
import type { ModelView } from "../api/generated";
import { onEvent } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { allowSound } from "../assistant/sound";
import { hush, speak } from "../assistant/speaker";
import { titles } from "../assistant/titles";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { withCode } from "../ui/Empty";
import { Meter } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { href } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { Lacks, useVoice } from "./Lacks";
import { w } from "./words";

export const useModels = () => useAction("models.list", {}, useEventCount("models.changed", "settings.changed"));
const isHere = ({ state }: ModelView) => state === "downloaded" || state === "included";

// Each is in its voice's language, whatever the panel's is.
const SAMPLES = { en: "The tests have passed, and one agent needs you.", ru: "Тесты прошли, и вас ждёт один агент." };

function playSample(voice: string): void {
  hush();
  allowSound();
  speak(voice.startsWith("ru") ? SAMPLES.ru : SAMPLES.en, voice);
}

export function ModelsPage() {
  const models = useModels();
  const voice = useVoice();
  return (
    <Page title={titles().models}>
      <p class="soft">{w().modelsHelp}</p>
      {voice.mute && <Lacks voice={{ ...voice, deaf: null }} />}
      <Loaded outcome={models}>
        {(all) =>
          [...Map.groupBy(all, ({ kind }) => kind)].map(([kind, ofKind]) => (
            <>
              <div class="line heading">
                <h2>{w().kinds[kind]}</h2>
              </div>
              <ul class="records" aria-label={w().kinds[kind]}>
                {ofKind.map((model) => (
                  <Model key={model.name} model={model} managed />
                ))}
              </ul>
            </>
          ))
        }
      </Loaded>
    </Page>
  );
}

/** For the guide: the recommended model of each kind, or the one that the user took in its place. */
export function ModelChecklist() {
  const all = useModels().result;
  const voice = useVoice();
  if (!all) return null;
  const listed = all
    .filter((model) => model.recommended && !["wake", "vad", "speaker"].includes(model.kind))
    .map((model) => (model.in_use ? model : (all.find(({ kind, in_use }) => kind === model.kind && in_use) ?? model)));
  return (
    <>
      <div class="line heading">
        <h2 class="grow">{w().checklist}</h2>
        <a class="button quiet" href={href("models")}>
          {w().allModels}
        </a>
      </div>
      <p class="muted">{w().modelsHelp}</p>
      {voice.mute && <Lacks voice={{ ...voice, deaf: null }} />}
      <ul class="records" aria-label={w().checklist}>
        {listed.map((model) => (
          <Model key={model.name} model={model} />
        ))}
      </ul>
    </>
  );
}

export function Model({ model, managed }: { model: ModelView; managed?: boolean }) {
  const { name, kind, state, megabytes, licence, in_use, error } = model;
  const [fraction, setFraction] = useState(0);
  useEffect(
    () =>
      onEvent((event) => {
        if (event.type === "models.progress" && event.name === name) setFraction(event.done / (event.total || 1));
      }),
    [],
  );
  const remove = () =>
    confirm(w().deleteModel(name), w().deleteModelHelp, w().delete, () => call("models.delete", { name }));
  const facts = [w().megabytes(megabytes), w().licences[licence] ?? licence, state === "included" && w().included];
  return (
    <li class="wraps centred model">
      <span role="img" aria-label={w().states[state]}>
        <StatusIcon of={isHere(model) ? "done" : state === "downloading" ? "working" : "idle"} />
      </span>
      <div class="grow">
        <b>{managed ? name : `${w().kinds[kind]}: ${name}`}</b>{" "}
        {managed && (in_use || model.recommended) && <span class="tag">{in_use ? w().inUse : w().recommended}</span>}
        <p class="soft">{w().summaries[name] ?? model.summary}</p>
        <p class="small muted">{facts.filter(Boolean).join(" · ")}</p>
        {state === "downloading" && (
          <div class="line small muted" role="progressbar" aria-label={name} aria-valuenow={Math.floor(fraction * 100)}>
            <span class="grow">
              <Meter fraction={fraction} />
            </span>
            {Math.floor(fraction * 100)}%
          </div>
        )}
        {error && (
          <p class="small red" role="alert">
            {withCode(error)}
          </p>
        )}
      </div>
      {state === "downloading" && (
        <Button title={w().pause} icon={Pause} keysOnly run={() => call("models.pause", { name })} />
      )}
      {(state === "absent" || state === "partial") && (
        <Button
          title={state === "partial" ? w().resume : w().download}
          icon={Download}
          keysOnly
          run={() => call("models.download", { name })}
        />
      )}
      {kind === "speech" && state === "downloaded" && (
        <Button title={w().listen} icon={Play} keysOnly run={() => playSample(name)} />
      )}
      {managed && state === "downloaded" && !in_use && (
        <Button title={w().use} keysOnly run={() => call("models.use", { name })} />
      )}
      {managed && (state === "downloaded" || state === "partial") && (
        <Button title={w().delete} icon={Trash2} look="quiet square" keysOnly run={remove} />
      )}
    </li>
  );
}
