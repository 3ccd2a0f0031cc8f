// An inbox item in full. Its choices come after its last line, so it is seen before it is approved.
import {
  CodeLens,
  Disposable,
  EventEmitter,
  languages,
  type Tab,
  TabInputText,
  type TextDocument,
  type Uri,
  window,
  workspace,
} from "vscode";
import { onChange, state } from "../state";
import { indented, joined, oneLine } from "../text";
import type { InboxItem } from "../types";
import { addressOf, show } from "./showing";

const SCHEME = "jarvis-inbox";
const HEADINGS = { permission: "Permission", question: "Question", plan: "Plan", failure: "Failure", result: "Result" };
const CHOICES = {
  approve: ["$(check) Approve", "jarvis.approve"],
  approve_session: ["$(check-all) Approve for the session", "jarvis.approveForSession"],
  answer: ["$(comment) Answer", "jarvis.answer"],
  deny: ["$(close) Deny", "jarvis.deny"],
  dismiss: ["$(check) Mark as read", "jarvis.dismiss"],
} as const;

export async function showItem(item: InboxItem): Promise<void> {
  await show(addressOf(SCHEME, `${HEADINGS[item.kind]} in ${item.project ?? item.harness}`, item.id));
}

export function requests(): Disposable {
  const changed = new EventEmitter<Uri>();
  const relabel = new EventEmitter<void>();
  return Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: (address) => written(itemAt(address)),
    }),
    languages.registerCodeLensProvider({ scheme: SCHEME }, { onDidChangeCodeLenses: relabel.event, provideCodeLenses }),
    onChange(["inbox"], () => {
      for (const { uri } of workspace.textDocuments) if (uri.scheme === SCHEME) changed.fire(uri);
      relabel.fire();
      if (state.connected) closeAnswered();
    }),
  );
}

function itemAt(address: Uri): InboxItem | undefined {
  return state.inbox.find((item) => item.id === address.query);
}

function closeAnswered(): void {
  const isAnswered = ({ input }: Tab) =>
    input instanceof TabInputText && input.uri.scheme === SCHEME && !itemAt(input.uri);
  void window.tabGroups.close(window.tabGroups.all.flatMap((group) => group.tabs).filter(isAnswered), true);
}

function provideCodeLenses(document: TextDocument): CodeLens[] {
  const item = itemAt(document.uri);
  if (!item || document.getText() !== written(item)) return [];
  const { range } = document.lineAt(document.lineCount - 1);
  return item.choices.map((choice) => {
    const [title, command] = CHOICES[choice];
    return new CodeLens(range, { title: title.replace(" ", "\u00a0"), command, arguments: [{ item }] });
  });
}

function written(item: InboxItem | undefined): string {
  if (!item) return state.connected ? "# This is no longer open.\n" : "# The Jarvis daemon is not running.\n";
  const questions = item.questions.map(({ text, options }) =>
    section("Question", [text, ...options.map((option) => `- ${joined(option.label, option.description)}`)].join("\n")),
  );
  return [
    `# ${oneLine(joined(HEADINGS[item.kind], item.project, item.harness))}\n`,
    section("Folder", item.cwd),
    section("Reason", item.reason),
    section("Note", item.note),
    ...(questions.length
      ? questions
      : [
          section("Summary", item.detail.includes(item.summary) ? null : item.summary),
          section(item.tool ?? "In full", item.detail, item.format),
        ]),
    section("Approving for the session also allows", item.session_scope),
    "\n",
  ].join("");
}

function section(heading: string, text: string | null, format?: string): string {
  return text ? `\n▸ ${oneLine(heading)}\n${indented(text, format)}` : "";
}
