// What Jarvis itself has observed of a change. It stands above the change's diff.
import { CircleCheck, CircleDashed, CircleX, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ChangeEvidence, Checked, NewTests, OfChange } from "../../api/generated";
import { useAction, useEventCount } from "../../api/useAction";
import { reveal, revealAll } from "../../text/reveal";
import { w as fleetWords } from "../words";
import { w } from "./words";

const ICONS = { green: CircleCheck, red: CircleX, amber: TriangleAlert, muted: CircleDashed };
export type Tone = keyof typeof ICONS;
export const VERDICT_TONES = {
  go: "green",
  no_go: "red",
  unreadable: "red",
  above_my_tier: "amber",
  needs_a_person: "amber",
} as const;

/** The evidence on a change, kept current. Its `findings` are for the diff to draw on their lines. */
export const useEvidence = (change: OfChange | null) =>
  useAction("fleet.evidence", change, useEventCount("ticket.changed"));

export function Evidence({ of }: { of: ChangeEvidence }) {
  const { checked, verdict } = of;
  return (
    <ul class="card observed" aria-label={w().evidence}>
      {checked ? <Check of={checked} isMerged={of.checked_with_target} /> : <Fact tone="muted">{w().noChecks}</Fact>}
      {of.new_tests && <Tests of={of.new_tests} />}
      {of.weakened_tests.map((text) => (
        <Fact tone="amber">{reveal(text)}</Fact>
      ))}
      {verdict && (
        <Fact tone={VERDICT_TONES[verdict.ruling]}>
          {fleetWords().rulings[verdict.ruling]} · {judgeName(verdict.judge)}
          {of.findings.map(({ path, line, text }) => (
            <p class="soft">
              {path && <code>{revealAll(`${path}:${line}`)}</code>} {reveal(text)}
            </p>
          ))}
        </Fact>
      )}
    </ul>
  );
}

export const judgeName = (judge: string) => reveal(judge === "user" ? fleetWords().speakers.user : judge);

export function Fact({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  const Icon = ICONS[tone];
  return (
    <li>
      <Icon class={tone} />
      <div class="grow">{children}</div>
    </li>
  );
}

export const Tests = ({ of }: { of: NewTests }) => (
  <Fact tone={of.fail_without_source ? "green" : "amber"}>
    {of.fail_without_source ? w().testsProve : w().testsProveNothing}
  </Fact>
);

function Check({ of, isMerged }: { of: Checked; isMerged: boolean }) {
  const passed = isMerged ? w().checkPassedMerged : w().checkPassed;
  const failed = isMerged ? w().checkFailedMerged : w().checkFailed;
  return (
    <Fact tone={of.passed ? "green" : "red"}>
      <code>{revealAll(of.command)}</code> {of.passed ? passed : failed}
    </Fact>
  );
}
