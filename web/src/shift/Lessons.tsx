import { Lightbulb } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { Lesson } from "../api/generated";
import { useAction, useEventCount } from "../api/useAction";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Pools } from "./Pools";
import { w } from "./words";

const FIRST_SHOWN = 10;
const TONES: Partial<Record<Lesson["state"], string>> = { proposed: "amber", auditing: "blue", adopted: "green" };

export function Lessons() {
  const outcome = useAction("lessons.list", {}, useEventCount("lesson.changed"));
  const [all, setAll] = useState(false);
  return (
    <>
      <div class="line heading">
        <h2>{w().lessons}</h2>
      </div>
      <Pools />
      <Loaded outcome={outcome}>
        {(lessons) => (
          <>
            {!lessons.length && <p class="muted">{w().noLessons}</p>}
            <ul class="records" aria-label={w().lessons}>
              {lessons
                .slice(all ? 0 : -FIRST_SHOWN)
                .reverse()
                .map((lesson) => (
                  <Entry key={lesson.id} lesson={lesson} />
                ))}
            </ul>
            {!all && lessons.length > FIRST_SHOWN && (
              <Button title={w().showAll(lessons.length)} look="quiet" run={() => setAll(true)} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Entry({ lesson }: { lesson: Lesson }) {
  const { id, state, text } = lesson;
  const facts = [w().lessonStates[state], lesson.repository.split("/").at(-1), lesson.evidence.commit.slice(0, 10)];
  const named = (title: string) => `${title} · ${text.slice(0, 50)}`;
  const supersede = () =>
    ask({
      title: w().supersedeTitle,
      about: id,
      submitTitle: w().replace,
      intro: <p class="muted">{w().supersedeHelp}</p>,
      fields: { text: { label: w().lesson, kind: "lines", value: text } },
      work: (given) => call("lessons.supersede", { id, ...given }),
    });
  return (
    <li class="wraps">
      <Lightbulb class={TONES[state] ?? "muted"} />
      <div class="grow">
        <p class={TONES[state] ? "" : "muted"}>{reveal(text)}</p>
        <p class="small muted">{reveal([...facts, lesson.note].filter(Boolean).join(" · "))}</p>
      </div>
      <div class="buttons">
        {state === "proposed" && (
          <Button title={named(w().audit)} run={() => call("lessons.audit", { id })}>
            {w().audit}
          </Button>
        )}
        {state !== "superseded" && (
          <Button title={named(w().supersede)} look="quiet" run={supersede}>
            {w().supersede}
          </Button>
        )}
      </div>
    </li>
  );
}
