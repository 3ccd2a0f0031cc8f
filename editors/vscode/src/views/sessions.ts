import { state } from "../state";
import { joined } from "../text";
import { succeeded } from "./status";
import { icon, type Row } from "./tree";

const ICONS = {
  waiting: icon("bell", "list.warningForeground"),
  limit: icon("watch", "list.warningForeground"),
  error: icon("error", "list.errorForeground"),
  working: icon("sync~spin"),
  done: succeeded,
  idle: icon("circle-outline"),
  ended: icon("circle-slash"),
};

export function sessionRows(): Row[] {
  return state.sessions
    .filter((session) => session.status !== "ended")
    .map((session) => ({
      session,
      id: session.id,
      label: session.title ?? session.project ?? session.id,
      description: joined(session.project, session.status, session.harness),
      tooltip: session.activity ?? session.title ?? undefined,
      icon: ICONS[session.status],
      context: "session",
      command: { title: "Reply", command: "jarvis.reply", arguments: [{ session }] },
    }));
}
