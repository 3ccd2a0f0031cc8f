import { Mic, CircleStop, Volume2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import { changeSetting, settings } from "../api/followed";
import { onEvent } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { titles } from "../assistant/titles";
import { t } from "../i18n";
import { valueOf } from "../settings/groups";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { withCode } from "../ui/Empty";
import { Meter, Switch } from "../ui/inputs";
import { Page } from "../ui/Page";
import { go } from "../ui/route";
import { attempt, toast } from "../ui/toasts";
import { Dictations } from "./Dictations";
import { Enrolment } from "./Enrolment";
import { Lacks, useVoice, type Voice } from "./Lacks";
import { w } from "./words";

const setting = (key: string) => settings.value && valueOf(settings.value, key);

async function testVoice(): Promise<void> {
  const { outcome, reason } = await call("voice.test", {});
  if (reason) toast(reason, "hint");
  else if (outcome === "said") toast(w().tested);
}

export function VoicePage() {
  const voice = useVoice();
  const problem = (name: string) => (voice.part(name)?.detail ? voice.part(name)?.problem : null);
  const recognisers = voice.recognisers.map(({ name }) => name);
  if (setting("voice.dictation.server_url")) recognisers.unshift("server");
  const howToDictate = voice.state?.key ? w().holdKey(voice.state.key) : w().runDictate;
  return (
    <Page
      title={titles().voice}
      tools={<Button title={w().allSettings} look="quiet" run={() => go("settings", "voice")} />}
    >
      <Lacks voice={voice} />
      <ul class="records">
        <Row words={w().dictation.map((text) => text.replace("KEY", howToDictate))} problem={problem("dictation")}>
          <Recorder voice={voice} />
        </Row>
        <Row words={w().alerts} problem={problem("speech")} name="voice.speech.alerts">
          <Button title={w().test} keys={["t"]} icon={Volume2} unavailable={voice.mute ?? undefined} run={testVoice} />
        </Row>
        <Row words={w().mute} name="voice.speech.muted" />
        <Row words={w().wake} problem={problem("wake word")} name="voice.wake.enabled" />
        <Enrolment />
      </ul>
      <Dictations recognisers={recognisers} />
    </Page>
  );
}

interface RowProps {
  words: string[];
  problem?: string | null;
  /** Of the setting that its switch changes. */
  name?: string;
  children?: ComponentChildren;
}

function Row({ words: [label = "", help = ""], problem, name, children }: RowProps) {
  return (
    <li class="setting">
      <div class="grow">
        <b>{label}</b>
        <p class="small muted">{withCode(help)}</p>
        {problem && <p class="small red">{withCode(problem)}</p>}
      </div>
      {children}
      {name && <Switch label={label} on={!!setting(name)} set={(on) => attempt(() => changeSetting(name, on))} />}
    </li>
  );
}

/** It shows any dictation, however it began. One that begins here is only kept. */
function Recorder({ voice }: { voice: Voice }) {
  const state = useAction("voice.state", {}, useEventCount("voice.phase")).result;
  const [heard, setHeard] = useState({ words: "", level: 0 });
  const mine = useRef(false);
  useEffect(() => {
    const stop = onEvent((event) => {
      if (event.type === "voice.words") setHeard((now) => ({ ...now, words: event.text }));
      if (event.type === "voice.level") setHeard((now) => ({ ...now, level: event.level }));
      if (event.type !== "voice.phase" || event.phase === "listening" || event.phase === "transcribing") return;
      setHeard({ words: "", level: 0 });
    });
    return () => {
      stop();
      // Leaving the page must not leave the microphone open.
      if (mine.current) call("dictation.stop", {}).catch(() => {});
    };
  }, []);
  async function start() {
    await call("dictation.start", { target: "none" });
    mine.current = true;
  }
  async function finish() {
    mine.current = false;
    const dictated = await call("dictation.stop", {});
    if (!dictated?.id) toast(dictated?.text ?? w().noSpeech, "hint");
  }
  const cancel = () => call("dictation.cancel", {}).then(() => (mine.current = false));
  return (
    <>
      <div class="buttons">
        {state?.dictating && <Button title={t().cancel} keys={["escape"]} look="quiet" run={cancel} />}
        <Button
          title={state?.dictating ? t().stop : w().record}
          keys={["r"]}
          icon={state?.dictating ? CircleStop : Mic}
          look={state?.dictating ? "primary" : undefined}
          unavailable={voice.deaf ?? undefined}
          run={state?.dictating ? finish : start}
        />
      </div>
      {(state?.dictating || state?.phase === "transcribing") && (
        <div class="below stack">
          <Meter fraction={state.dictating ? heard.level : 0} tone="green" />
          <p class={heard.words ? "" : "muted"} aria-live="polite">
            {reveal(heard.words || (state.dictating ? w().listening : w().transcribing))}
          </p>
        </div>
      )}
    </>
  );
}
