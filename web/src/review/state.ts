// What the parts of a review share.
import { signal } from "@preact/signals";
import type { FileDiff, JudgeFinding, LineComment, ReviewDiff } from "../api/generated";
import type { highlighter } from "../text/grammars";
import { draftNamed } from "../ui/drafts";
import { stored } from "../ui/stored";

/** A comment that is being written. It names the tree that was on screen, so it cannot slip to other lines. */
export interface Draft extends Pick<LineComment, "path" | "side" | "tree" | "line" | "end_line" | "text"> {
  /** Set when an earlier comment is being changed. */
  id?: string;
}

export interface Shown {
  name: string;
  diff: ReviewDiff;
  comments: LineComment[];
  viewed: Record<string, string>;
  findings: JudgeFinding[];
  split: boolean;
  /** Without its text, so that typing redraws no file. */
  chosen?: Omit<Draft, "text">;
  undo?: (file: FileDiff) => unknown;
}

export const prefersSplit = stored("review.split", false);
export const draftOf = (name: string) => draftNamed<Draft>(`review ${name}`).value;
export const setDraft = (name: string, draft: Draft | undefined) => (draftNamed<Draft>(`review ${name}`).value = draft);

export const grammars = signal<typeof highlighter | undefined>(undefined);
export function loadGrammars(): void {
  import("../text/grammars").then(
    (module) => (grammars.value = module.highlighter),
    () => {}, // the diff is then plain
  );
}

export const markOf = (file: FileDiff) => file.new_blob ?? file.status;
export const isViewed = ({ viewed }: Shown, file: FileDiff) => viewed[file.path] === markOf(file);
export const isOn = (file: FileDiff, { path, side }: Pick<LineComment, "path" | "side">) =>
  path === (side === "old" ? file.old_path : file.path);
