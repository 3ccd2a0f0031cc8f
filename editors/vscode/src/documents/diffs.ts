// A session's or a ticket's changes, in the editor's own diff view.
import { commands, type Disposable, Uri, workspace } from "vscode";
import { pick } from "../commands/asking";
import { call } from "../daemon";
import { joined, oneLine } from "../text";
import type { ShowDiff } from "../types";

const SCHEME = "jarvis-diff";
const SCOPES: { label: string; scope: ShowDiff["scope"] }[] = [
  { label: "Whole branch", scope: "branch" },
  { label: "Uncommitted", scope: "uncommitted" },
  { label: "Latest turn", scope: "turn" },
  { label: "Since my last review", scope: "since_review" },
];

export function diffs(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query, fragment }) => call("review.file", { name: fragment, blob: query }),
  });
}

export async function showChanges(): Promise<void> {
  const [sessions, tickets] = await Promise.all([call("sessions.list", {}), call("fleet.list", {})]);
  const rows = [
    ...sessions.map(({ id, title, project, branch }) => ({
      name: id,
      label: title ?? id,
      description: joined(project, branch),
    })),
    ...tickets.reverse().map(({ id, title, state }) => ({ name: id, label: title, description: joined(id, state) })),
  ];
  const { name, label } = await pick(rows, "Show the changes of", "There is no session and no ticket.");
  const chosen = await pick(SCOPES, "What to show", "");
  const { files } = await call("review.diff", { name, scope: chosen.scope });
  const version = (path: string, blob: string | null) =>
    blob ? Uri.from({ scheme: SCHEME, path: `/${path}`, query: blob, fragment: name }) : undefined;
  const resources = files
    .filter((file) => !file.binary && (file.old_blob || file.new_blob))
    .map((file) => {
      const before = version(file.old_path, file.old_blob);
      const after = version(file.path, file.new_blob);
      return [after ?? before, before, after];
    });
  if (!resources.length) throw new Error("No text file has changed there.");
  await commands.executeCommand("vscode.changes", oneLine(joined(label, chosen.label)), resources);
}
