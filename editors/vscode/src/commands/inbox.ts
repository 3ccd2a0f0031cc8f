// Commands that answer the inbox. Only an item's own document offers the two that approve.
import { window } from "vscode";
import { call } from "../daemon";
import { showItem } from "../documents/requests";
import { oneLine } from "../text";
import type { InboxItem, Question } from "../types";
import { inboxRows } from "../views/inbox";
import type { Target } from "../views/tree";
import { given, pick } from "./asking";

export const inboxCommands = {
  review: async (target: Target) => showItem(await itemOf(target)),
  approve: ({ item }: Target) => call("inbox.approve", { id: item!.id, fingerprint: item!.fingerprint }),
  approveForSession: ({ item }: Target) =>
    call("inbox.approve", { id: item!.id, fingerprint: item!.fingerprint, for_session: true }),
  dismiss: async (target: Target) => call("inbox.dismiss", { id: (await itemOf(target, "dismiss")).id }),

  async deny(target: Target) {
    const { id } = await itemOf(target, "deny");
    const reason = given(await window.showInputBox({ title: "Deny", prompt: "A reason for the agent, if you like." }));
    await call("inbox.deny", { id, reason });
  },

  async answer(target: Target) {
    const { id, questions } = await itemOf(target, "answer");
    const answers = [];
    for (const question of questions) answers.push(await answerTo(question));
    await call("inbox.answer", { id, answers });
  },
};

async function itemOf(target: Target, choice?: InboxItem["choices"][number]): Promise<InboxItem> {
  const rows = inboxRows().filter(({ item }) => !choice || item!.choices.includes(choice));
  return target.item ?? (await pick(rows, "Inbox", `There is nothing to ${choice ?? "review"}.`)).item!;
}

async function answerTo({ text, options, multiple }: Question): Promise<string[]> {
  const asked = { title: oneLine(text), ignoreFocusOut: true };
  const offered = options.map(({ label, description }) => ({
    label: oneLine(label),
    detail: oneLine(description),
    answer: label,
  }));
  const items = [...offered, { label: "$(edit) In my own words…", answer: null }];
  const chosen = options.length
    ? [given(await window.showQuickPick(items, { ...asked, canPickMany: multiple }))].flat()
    : items;
  const answers = [];
  for (const { answer } of chosen) answers.push(answer ?? given(await window.showInputBox(asked)));
  return answers;
}
