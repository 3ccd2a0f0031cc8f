// Unsent replies, one for each session.
import { stored } from "../ui/stored";

const KEPT = 100;
const drafts = stored<[session: string, text: string][]>("drafts", []);

export const draftOf = (session: string) => drafts.value.find(([id]) => id === session)?.[1] ?? "";

export function setDraft(session: string, text: string): void {
  const others = drafts.value.filter(([id]) => id !== session).slice(-KEPT);
  drafts.value = text ? [...others, [session, text]] : others;
}

export const focusReply = () => document.getElementById("reply")?.focus();

/** Keeps whatever the user has typed. */
export function addToDraft(session: string, text: string): void {
  setDraft(session, [draftOf(session), text].filter(Boolean).join("\n"));
  focusReply();
}
