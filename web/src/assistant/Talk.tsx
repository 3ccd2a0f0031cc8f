// The conversation in words, and the field to type in.
import { ArrowUp, ArrowUpRight, CircleStop } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { isEnter } from "../ui/keys";
import { href } from "../ui/route";
import { stored } from "../ui/stored";
import { attempt } from "../ui/toasts";
import { useGrowth } from "../ui/useGrowth";
import { interrupt, links, liveWords, turns } from "./state";
import { w } from "./words";

export const draft = stored("assistant.draft", "");

type Send = (text: string) => Promise<void>;

export function Transcript({ hints, send }: { hints: boolean; send: Send }) {
  const log = useRef<HTMLDivElement>(null);
  const toEnd = () =>
    log.current?.scrollTo({ top: turns.value.length || liveWords.value ? log.current.scrollHeight : 0 });
  useLayoutEffect(toEnd, [turns.value, links.value, liveWords.value]);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(toEnd);
    sizes.observe(log.current!);
    return () => sizes.disconnect();
  }, []);
  return (
    <div class="scroll stack turns" role="log" aria-label={t().conversation} tabIndex={0} ref={log}>
      {!turns.value.length && hints && (
        <div class="openers stack">
          <h2>{w().start}</h2>
          {w().examples.map((example) => (
            <button type="button" class="button" onClick={() => attempt(() => send(example))}>
              {example}
            </button>
          ))}
        </div>
      )}
      {turns.value.map(({ id, heard, answer, failed }) => (
        <div key={id} class="stack">
          {heard && (
            <p class="heard verbatim">
              <span class="unseen">{w().you}: </span>
              {reveal(heard)}
            </p>
          )}
          {answer && <p class={`answer verbatim ${failed ? "red" : ""}`}>{reveal(answer)}</p>}
          <Links turn={id} send={send} />
        </div>
      ))}
      {liveWords.value && <p class="heard muted">{reveal(liveWords.value)}</p>}
    </div>
  );
}

function Links({ turn, send }: { turn: string; send: Send }) {
  const all = links.value[turn];
  if (!all) return null;
  return (
    <div class="buttons">
      {all.map(({ title, page, id, say }) =>
        say ? (
          <button type="button" class="button" onClick={() => attempt(() => send(say))}>
            {reveal(title)}
          </button>
        ) : (
          <a class="button" href={href(page, id)}>
            <ArrowUpRight /> <span class="clip">{reveal(title)}</span>
          </a>
        ),
      )}
    </div>
  );
}

export function Prompt({ busy, send }: { busy: boolean; send: Send }) {
  const field = useGrowth(draft.value);
  useCommands([{ title: w().write, keys: ["r", "/"], run: () => field.current?.focus() }]);
  async function submit() {
    const text = draft.value;
    if (!text.trim()) return;
    draft.value = "";
    if (!(await attempt(() => send(text)))) draft.value = `${text} ${draft.value}`.trim();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape" && busy) void attempt(interrupt);
    if (!isEnter(event)) return;
    event.preventDefault();
    void submit();
  }
  return (
    <div class="box prompt">
      <textarea
        ref={field}
        rows={1}
        aria-label={w().message}
        placeholder={w().placeholder}
        value={draft.value}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {busy && <Button title={w().interrupt} keys={["escape"]} icon={CircleStop} look="quiet square" run={interrupt} />}
      <Button title={t().send} icon={ArrowUp} look="quiet square" keysOnly paused={!draft.value.trim()} run={submit} />
    </div>
  );
}
