// A run's log, readable and live.
import { Disposable, EventEmitter, Range, type Uri, window, workspace } from "vscode";
import { call } from "../daemon";
import { logGrew } from "../state";
import { indented, joined, moment, oneLine } from "../text";
import type { Message, Run } from "../types";
import { spent } from "../views/history";
import { addressOf, show } from "./showing";

const SCHEME = "jarvis-log";
const FIRST_MESSAGES = 1000;
const ROLES = { user: "Prompt", assistant: "Agent", note: "Jarvis", tool: "Tool", result: "Output" };

interface Read {
  text: string;
  end: number;
}

export async function showLog(run: Run): Promise<void> {
  await show(addressOf(SCHEME, `Log of ${run.name}`, run.id));
}

export function logs(): Disposable {
  const grown = new EventEmitter<Uri>();
  const open = new Map<string, { address: Uri; read?: Read }>();

  async function provideTextDocumentContent(address: Uri): Promise<string> {
    const log = open.get(address.query) ?? { address };
    open.set(address.query, log);
    const run = await call("runs.get", { id: address.query });
    log.read = await readOn(run, log.read);
    const heading = joined(oneLine(run.name), run.lane, run.model, moment(run.started_at));
    return `# ${heading}\n${log.read.text}\n# ${joined(run.outcome ?? run.status, spent(run))}\n`;
  }

  return Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, { onDidChange: grown.event, provideTextDocumentContent }),
    logGrew.event(({ id }) => open.has(id) && grown.fire(open.get(id)!.address)),
    // Setting a document's language closes it too, and opens it again.
    workspace.onDidCloseTextDocument(
      ({ uri, isClosed }) => uri.scheme === SCHEME && isClosed && open.delete(uri.query),
    ),
    workspace.onDidChangeTextDocument(({ document, contentChanges: [change] }) => {
      if (document.uri.scheme !== SCHEME || !change) return;
      for (const editor of window.visibleTextEditors) {
        const atEnd =
          editor.document === document &&
          editor.visibleRanges.some(({ end }) => end.line >= change.range.start.line - 1);
        if (atEnd) editor.revealRange(new Range(document.lineCount, 0, document.lineCount, 0));
      }
    }),
  );
}

async function readOn({ id, log, log_size }: Run, before: Read | undefined): Promise<Read> {
  let read = before;
  do {
    const page = await call("runs.log", { id, after: read?.end, limit: FIRST_MESSAGES });
    if (page.end === read?.end) break;
    const earlier = read?.text ?? (page.start ? `\n# Earlier messages are in ${oneLine(log)}\n` : "");
    read = { text: earlier + page.messages.map(written).join(""), end: page.end };
  } while (read.end < log_size);
  return read;
}

function written({ role, tool, text, detail, format, failed }: Message): string {
  const heading = `${failed ? "✗" : "▸"} ${oneLine((role === "tool" && tool) || ROLES[role])}`;
  const body =
    detail.includes(text) && format !== "diff" ? indented(detail) : indented(text) + indented(detail, format);
  return `\n${heading}\n${body}`;
}
