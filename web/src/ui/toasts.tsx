import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck, Info, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { Refusal } from "../api/client";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { useClearSpot } from "./useClearSpot";

const KINDS = {
  done: { Icon: CircleCheck, tone: "green", ms: 4000 },
  hint: { Icon: Info, tone: "blue", ms: 12_000 },
  error: { Icon: CircleAlert, tone: "red", ms: 12_000 },
};
const KEPT = 3;

interface Toast {
  text: string;
  kind: keyof typeof KINDS;
}

const shown = signal<Toast[]>([]);
const remove = (gone: Toast) => (shown.value = shown.value.filter((entry) => entry !== gone));

export function toast(text: string, kind: Toast["kind"] = "done"): void {
  const entry = { text, kind };
  shown.value = [...shown.value.filter((other) => other.text !== text), entry].slice(-KEPT);
  setTimeout(() => remove(entry), KINDS[kind].ms);
}

export function explain(error: unknown): string {
  if (error instanceof Refusal) return error.message.replace(/\[Errno \d+\] /g, "");
  // A TypeError is how fetch says that nothing answered.
  return error instanceof TypeError ? t().unreachable : error instanceof Error ? error.message : String(error);
}

/** Runs it, and shows its failure. Resolves to whether it worked. */
export async function attempt(work: () => unknown): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    toast(explain(error), "error");
    return false;
  }
}

export function Toasts() {
  const box = useRef<HTMLDivElement>(null);
  useClearSpot(box, shown.value);
  return (
    <div class="toasts" role="status" ref={box}>
      {shown.value.map((entry) => {
        const { Icon, tone } = KINDS[entry.kind];
        return (
          <div class="toast" key={entry}>
            <Icon class={tone} />
            <span class="grow">{reveal(entry.text)}</span>
            <button class="button quiet square" aria-label={t().close} onClick={() => remove(entry)}>
              <X />
            </button>
          </div>
        );
      })}
    </div>
  );
}
