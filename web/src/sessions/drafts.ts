// Unsent replies, one for each session.
import { draftsIn } from "../ui/drafts";

const replyTo = draftsIn("drafts")<string>;

export const draftOf = (session: string) => replyTo(session).value ?? "";

export function setDraft(session: string, text: string): void {
  replyTo(session).value = text || undefined;
}

export const focusReply = () => document.getElementById("reply")?.focus();

/** Keeps whatever the user has typed. */
export function addToDraft(session: string, text: string): void {
  setDraft(session, [draftOf(session), text].filter(Boolean).join("\n"));
  focusReply();
}
