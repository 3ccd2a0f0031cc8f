// Written by `make generate` from the daemon's actions and events. Do not edit.

export const HARNESSES: Record<string, string> = {"claude": "Claude Code", "codex": "Codex"};

export interface Actions {
  "daemon.audit": { params: Latest; result: Audit[] };
  "daemon.status": { params: Params; result: DaemonStatus };
  "daemon.stop": { params: Params; result: string };
  "daemon.url": { params: Params; result: Address };
  "inbox.answer": { params: Pick; result: string };
  "inbox.approve": { params: Approve; result: string };
  "inbox.deny": { params: Deny; result: string };
  "inbox.dismiss": { params: OneItem; result: string };
  "inbox.list": { params: Params; result: InboxItem[] };
  "sessions.clear": { params: Clear; result: string[] };
  "sessions.command": { params: Command; result: string };
  "sessions.configure": { params: Configure; result: Session };
  "sessions.conversation": { params: ReadConversation; result: Page };
  "sessions.get": { params: OneSession; result: Session };
  "sessions.interrupt": { params: OneSession; result: string };
  "sessions.jump": { params: OneSession; result: string };
  "sessions.list": { params: Params; result: Session[] };
  "sessions.menu": { params: OneSession; result: Menu };
  "sessions.reopen": { params: Reopen; result: Launch };
  "sessions.reply": { params: Reply; result: "delivered" | "queued" };
  "sessions.start": { params: Start; result: Launch };
  "sessions.unqueue": { params: Unqueue; result: string };
  "usage.report": { params: ReportParams; result: Report };
}

export type StreamEvent = FileConflict | InboxChanged | InboxClosed | InboxOpened | Problem | SessionChanged | SessionRemoved | Snapshot;

export interface Abilities {
  answer: Ability;
  reply: Ability;
  interrupt: Ability;
  configure: Ability;
  command: Ability;
  jump: Ability;
  reopen: Ability;
}

export interface Ability {
  via: string | null;
  hint: string | null;
}

export interface Address {
  url: string;
}

export interface Approve {
  id: string;
  for_session?: boolean;
}

export interface Audit {
  at: number;
  caller: Caller;
  action: string;
  params: string;
  outcome: string;
}

export interface Caller {
  role: "agent" | "user";
  via: string;
}

export interface Clear {
  session?: string | null;
}

export interface Command {
  session: string;
  command: string;
}

export interface Configure {
  session: string;
  model?: string | null;
  effort?: string | null;
}

export interface Conflict {
  path: string;
  other: string;
}

export interface DaemonStatus {
  version: string;
  pid: number;
  port: number;
  write_error: string | null;
  problems: Problem[];
}

export interface Deny {
  id: string;
  reason?: string;
}

export interface FileConflict {
  type: "file.conflict";
  path: string;
  sessions: [string, string];
}

export interface InboxChanged {
  type: "inbox.changed";
  item: InboxItem;
}

export interface InboxClosed {
  type: "inbox.closed";
  id: string;
}

export interface InboxItem {
  id: string;
  session: string;
  kind: "failure" | "permission" | "plan" | "question" | "result";
  summary: string;
  harness: string;
  project: string | null;
  opened_at: number;
  choices: ("answer" | "approve" | "approve_session" | "deny" | "dismiss")[];
  detail: string;
  format: "command" | "diff" | "markdown" | "text";
  tool: string | null;
  reason: string | null;
  cwd: string | null;
  questions: Question[];
  session_scope: string | null;
  note: string | null;
}

export interface InboxOpened {
  type: "inbox.opened";
  item: InboxItem;
}

export interface Latest {
  limit?: number;
}

export interface Launch {
  command: string[];
  cwd: string;
  message: string;
}

export interface Menu {
  models: string[];
  efforts: string[];
  commands: SlashCommand[];
}

export interface Message {
  role: "assistant" | "note" | "result" | "tool" | "user";
  text: string;
  at: number | null;
  tool: string | null;
  call: string | null;
  detail: string;
  format: "command" | "diff" | "markdown" | "text";
  failed: boolean;
}

export interface OneItem {
  id: string;
}

export interface OneSession {
  session: string;
}

export interface Option {
  label: string;
  description: string;
}

export interface Page {
  messages: Message[];
  start: number;
  end: number;
}

export interface Params {
}

export interface Pick {
  id: string;
  answers: string[][];
}

export interface Problem {
  type: "problem";
  at: number;
  message: string;
}

export interface Question {
  text: string;
  header: string;
  options: Option[];
  multiple: boolean;
}

export interface QueuedReply {
  id: string;
  text: string;
  sent_at: number | null;
}

export interface ReadConversation {
  session: string;
  before?: number | null;
  after?: number | null;
  limit?: number;
}

export interface Reopen {
  session: string;
  here?: boolean;
}

export interface Reply {
  session: string;
  text: string;
}

export interface Report {
  api_equivalent: boolean;
  problems: string[];
  rows: SpendRow[];
  total: Spend;
  unpriced_models: string[];
}

export interface ReportParams {
  by?: "block" | "branch" | "day" | "harness" | "model" | "month" | "project" | "session" | "week";
  since?: string | number | null;
  until?: string | number | null;
  tz?: string | null;
  harness?: string | null;
  project?: string | null;
  branch?: string | null;
  model?: string | null;
  session?: string | null;
}

export interface Session {
  id: string;
  harness: string;
  status: "done" | "ended" | "error" | "idle" | "limit" | "waiting" | "working";
  since: number;
  project: string | null;
  cwd: string | null;
  branch: string | null;
  model: string | null;
  effort: string | null;
  title: string | null;
  activity: string | null;
  started_at: number;
  resets_at: number | null;
  context_tokens: number | null;
  context_window: number | null;
  tool_calls: number;
  tasks: Task[];
  subagents: Subagent[];
  conflicts: Conflict[];
  queued: QueuedReply[];
  headless: boolean;
  parent: string | null;
  pid: number | null;
  transcript: string | null;
  transcript_size: number;
  abilities: Abilities;
}

export interface SessionChanged {
  type: "session.changed";
  session: Session;
}

export interface SessionRemoved {
  type: "session.removed";
  id: string;
}

export interface SlashCommand {
  name: string;
  description: string;
}

export interface Snapshot {
  type: "snapshot";
  sessions: Session[];
  inbox: InboxItem[];
}

export interface Spend {
  cache_read: number;
  cache_write_1h: number;
  cache_write_5m: number;
  cost_usd: number | null;
  input: number;
  output: number;
  requests: number;
  unpriced_requests: number;
  web_searches: number;
}

export interface SpendRow {
  active: boolean;
  cache_read: number;
  cache_write_1h: number;
  cache_write_5m: number;
  cost_usd: number | null;
  ends_at: string;
  harness: string;
  input: number;
  key: string;
  output: number;
  project: string;
  reported_cost_usd: number | null;
  requests: number;
  unpriced_requests: number;
  web_searches: number;
}

export interface Start {
  cwd: string;
  harness?: string | null;
  prompt?: string | null;
  here?: boolean;
}

export interface Subagent {
  id: string;
  started_at: number;
  type: string | null;
  description: string | null;
  model: string | null;
  ended_at: number | null;
}

export interface Task {
  id: string;
  text: string;
  status: "completed" | "in_progress" | "pending";
}

export interface Unqueue {
  session: string;
  id: string;
}
