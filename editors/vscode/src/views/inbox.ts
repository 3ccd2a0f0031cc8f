import { state } from "../state";
import { joined } from "../text";
import type { InboxItem } from "../types";
import { succeeded } from "./status";
import { icon, type Row } from "./tree";

const ICONS = {
  permission: icon("shield", "list.warningForeground"),
  question: icon("question", "list.warningForeground"),
  plan: icon("list-ordered", "list.warningForeground"),
  failure: icon("error", "list.errorForeground"),
  result: succeeded,
};

export function inboxRows(): Row[] {
  return state.inbox.map((item) => ({
    item,
    id: item.id,
    label: item.cwd ? item.summary.replaceAll(`${item.cwd}/`, "") : item.summary,
    tooltip: item.summary,
    description: joined(item.project, item.risk, item.title ?? item.harness),
    icon: ICONS[item.asks ? "question" : item.kind],
    context: ["item", ...item.choices].join(" "),
    command: { title: "Review", command: "jarvis.review", arguments: [{ item }] },
  }));
}

export function needs(): InboxItem[] {
  return state.inbox.filter((item) => item.kind !== "result" || item.asks);
}
