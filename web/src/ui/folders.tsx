// The field that names a folder.
import { sessions } from "../api/state";
import { useAction } from "../api/useAction";
import type { Field } from "./Input";

/** The folders that Jarvis knows: its projects, and those of the sessions. */
export function Folders() {
  const projects = useAction("projects.list", {}).result?.map(({ path }) => path) ?? [];
  const folders = new Set([...projects, ...sessions.peek().flatMap(({ cwd, host }) => (!host && cwd) || [])]);
  return (
    <>
      {[...folders].map((folder) => (
        <option value={folder} />
      ))}
    </>
  );
}

export const folderField = (label: string, folder?: string): Field => ({
  label,
  usual: () => folder,
  hint: "~/code/shop",
  required: true,
  Suggestions: Folders,
});
