// Read-only documents of plain text, in which nothing is a link or a command.
import { languages, type TextEditor, Uri, window, workspace } from "vscode";

export function addressOf(scheme: string, title: string, id: string): Uri {
  const name = title.replace(/[^\p{L}\p{N} ._-]+/gu, " ").slice(0, 40);
  return Uri.from({ scheme, path: `/${name.trim()}`, query: id });
}

/** The language wraps long lines, so that none of a command is out of sight. */
export async function show(address: Uri): Promise<TextEditor> {
  const document = await workspace.openTextDocument(address);
  return window.showTextDocument(await languages.setTextDocumentLanguage(document, "jarvis"));
}
