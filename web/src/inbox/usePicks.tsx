// The pickers of a request's questions.
import { useRef, useState } from "preact/hooks";
import type { Question } from "../api/generated";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Keys } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { draftNamed } from "../ui/drafts";
import { isEnter } from "../ui/keys";

interface Picked {
  labels: string[];
  text: string;
}

const NUMBERED = 9;

/** `proceed` sends the answers once all are given, and until then moves to the next question that lacks one. */
export function usePicks(id: string, questions: Question[], paused: boolean, send: (answers: string[][]) => unknown) {
  const draft = draftNamed<Picked[]>(`picks ${id}`);
  const read = () => questions.map((_, index) => draft.value?.[index] ?? { labels: [], text: "" });
  const picks = read();
  const setPicks = (change: (all: Picked[]) => Picked[]) => void (draft.value = change(read()));
  const [active, setActive] = useState(0);
  const element = useRef<HTMLDivElement>(null);
  const answers = picks.map(({ labels, text }) => (text.trim() ? [...labels, text.trim()] : labels));
  const missing = answers.findIndex((answer) => !answer.length);
  const inputs = (index: number) => [...element.current!.children[index]!.querySelectorAll("input")];

  function toggle(index: number, label: string) {
    setPicks((all) => {
      const { labels, text } = all[index]!;
      const toggled = labels.includes(label) ? labels.filter((other) => other !== label) : [...labels, label];
      return all.with(index, questions[index]!.multiple ? { labels: toggled, text } : { labels: [label], text: "" });
    });
  }

  /** Arrow keys also change a radio button, so only a number or a click moves on. */
  function pick(index: number, label: string) {
    toggle(index, label);
    if (!questions[index]!.multiple && index + 1 < questions.length) setActive(index + 1);
  }

  function type(index: number, text: string) {
    setPicks((all) => all.with(index, { labels: questions[index]!.multiple ? all[index]!.labels : [], text }));
  }

  const proceed = () => (missing < 0 ? send(answers) : inputs(missing)[0]!.focus());

  const options = questions[active]?.options.slice(0, NUMBERED) ?? [];
  useCommands([
    ...options.map(({ label }, at) => ({
      title: t().pick(label),
      keys: [`${at + 1}`],
      paused,
      run: () => pick(active, label),
    })),
    ...(questions.length ? [{ title: t().ownAnswer, keys: ["0"], run: () => inputs(active).at(-1)!.focus() }] : []),
  ]);

  const fields = questions.length > 0 && (
    <div class="stack" ref={element}>
      {questions.map((question, index) => (
        <fieldset class={index === active ? "active" : ""} disabled={paused} onFocusIn={() => setActive(index)}>
          <legend>
            <span class="muted">
              {reveal([question.header, question.multiple && t().pickAny].filter(Boolean).join(" · "))}
            </span>
            {reveal(question.text)}
          </legend>
          {question.options.map(({ label, description }, at) => (
            <label
              class="choice"
              onPointerUp={() => question.multiple || setTimeout(() => paused || pick(index, label))}
            >
              <input
                {...(question.multiple ? { type: "checkbox" } : { type: "radio" })}
                name={`question-${index}`}
                checked={picks[index]!.labels.includes(label)}
                onChange={() => toggle(index, label)}
              />
              <span class="grow">
                {reveal(label)} <span class="muted">{reveal(description)}</span>
              </span>
              {at < NUMBERED && <Keys keys={`${at + 1}`} />}
            </label>
          ))}
          <label class="choice">
            <input
              class="grow"
              aria-label={t().ownAnswer}
              placeholder={t().ownAnswer}
              value={picks[index]!.text}
              onInput={(event) => type(index, event.currentTarget.value)}
              onKeyDown={(event) => isEnter(event) && proceed()}
            />
            <Keys keys="0" />
          </label>
        </fieldset>
      ))}
    </div>
  );
  return { fields, proceed, complete: missing < 0 };
}
