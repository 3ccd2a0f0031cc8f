// One icon and colour for each status and each kind of inbox item.
import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDotDashed,
  CircleOff,
  CirclePause,
  Hourglass,
  ListChecks,
  MessageCircleQuestionMark,
  ShieldAlert,
  type LucideIcon,
} from "lucide-preact";
import type { InboxItem, Session } from "../api/generated";

type State = Session["status"] | InboxItem["kind"];

export const LOOKS: Record<State, [LucideIcon, tone: string]> = {
  waiting: [CirclePause, "amber"],
  working: [CircleDotDashed, "blue"],
  done: [CircleCheck, "green"],
  error: [CircleAlert, "red"],
  limit: [Hourglass, "violet"],
  idle: [Circle, "muted"],
  ended: [CircleOff, "muted"],
  permission: [ShieldAlert, "amber"],
  question: [MessageCircleQuestionMark, "amber"],
  plan: [ListChecks, "amber"],
  failure: [CircleAlert, "red"],
  result: [CircleCheck, "green"],
};

export function StatusIcon({ of }: { of: State }) {
  const [Icon, tone] = LOOKS[of];
  return <Icon class={tone} />;
}
