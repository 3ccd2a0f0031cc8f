import { CircleCheck, OctagonX, TriangleAlert } from "lucide-preact";
import type { PreflightItem } from "../api/generated";
import { withControls } from "../fleet/advice";
import { withCode } from "../ui/Empty";
import { w } from "./words";

const LOOKS = { stop: [OctagonX, "red"], warning: [TriangleAlert, "amber"], ok: [CircleCheck, "green"] } as const;

/** The worst come first. When `brief`, those that passed are only counted. */
export function Preflight({ findings, brief }: { findings: PreflightItem[]; brief: boolean }) {
  const at = (level: PreflightItem["level"]) => findings.filter((each) => each.level === level);
  if (!findings.length) return null;
  return (
    <>
      <div class="line heading">
        <h2 class="grow">{w().preflight}</h2>
        <span class="small muted">{w().passed(at("ok").length)}</span>
      </div>
      <ul class="records findings" aria-label={w().preflight}>
        {[...at("stop"), ...at("warning"), ...(brief ? [] : at("ok"))].map(({ level, topic, text }) => {
          const [Icon, tone] = LOOKS[level];
          return (
            <li>
              <Icon class={tone} role="img" aria-label={w().levels[level]} />
              <b>{w().topics[topic]}</b>
              <p class="grow soft verbatim">{withCode(withControls(text))}</p>
            </li>
          );
        })}
      </ul>
    </>
  );
}
