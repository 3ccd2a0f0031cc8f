// Written by `make generate` from the daemon's actions and events. Do not edit.

export const HARNESSES: Record<string, string> = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode", "pi": "pi", "copilot": "Copilot CLI", "gemini": "Gemini CLI"};

export interface Actions {
  "actions.mine": { params: Params; result: Offer[] };
  "agents.add": { params: AddAgent; result: string };
  "agents.delete": { params: DeleteAgent; result: null };
  "agents.edit": { params: EditAgent; result: null };
  "agents.follow": { params: Choose; result: TriggerStatus[] };
  "agents.get": { params: OneAgent; result: AgentDetails };
  "agents.list": { params: InProject; result: AgentList };
  "agents.move": { params: MoveAgent; result: null };
  "agents.run": { params: RunAgent; result: Run };
  "agents.triggers": { params: InProject; result: TriggerStatus[] };
  "alerts.preview": { params: Preview; result: Alert };
  "alerts.state": { params: Params; result: AlertsState };
  "alerts.test": { params: Params; result: ChannelState[] };
  "assistant.build": { params: AssistantBuildOrder; result: string };
  "assistant.decide": { params: AssistantDecision; result: Exchange };
  "assistant.forget": { params: MemoryForget; result: number };
  "assistant.forget_one": { params: MemoryOne; result: number };
  "assistant.history": { params: MemoryQuery; result: Recollection };
  "assistant.open": { params: AssistantOpen; result: string };
  "assistant.propose": { params: AssistantProposal; result: string };
  "assistant.remember": { params: MemoryEntry; result: string | MemoryNote };
  "assistant.say": { params: AssistantSay; result: Exchange };
  "assistant.state": { params: Params; result: AssistantState };
  "assistant.stop": { params: Params; result: null };
  "budgets.list": { params: Params; result: Budget[] };
  "builds.cancel": { params: OneBuild; result: Build };
  "builds.list": { params: Params; result: Build[] };
  "builds.open": { params: OneBuild; result: string };
  "builds.primitives": { params: NearProject; result: PrimitiveList };
  "builds.start": { params: StartBuild; result: Build };
  "camera.answer": { params: CameraAnswer; result: null };
  "camera.look": { params: CameraLook; result: CameraFrames };
  "chief.list": { params: Params; result: Chief[] };
  "chief.message": { params: TellChief; result: Chief };
  "chief.messages": { params: OneChief; result: Post[] };
  "chief.note": { params: Remark; result: string };
  "chief.start": { params: StartChief; result: Chief };
  "chief.stop": { params: OneChief; result: Chief };
  "daemon.audit": { params: Latest; result: Audit[] };
  "daemon.scraper": { params: Params; result: Scraper };
  "daemon.status": { params: Params; result: DaemonStatus };
  "daemon.stop": { params: Params; result: string };
  "daemon.url": { params: Params; result: Address };
  "dictation.aim": { params: Aim; result: null };
  "dictation.cancel": { params: Params; result: null };
  "dictation.delete": { params: DeleteDictations; result: number };
  "dictation.export": { params: ExportDictations; result: string };
  "dictation.history": { params: FindDictations; result: Dictated[] };
  "dictation.retranscribe": { params: Retranscribe; result: Dictated };
  "dictation.start": { params: StartDictation; result: DictationAimed };
  "dictation.statistics": { params: Params; result: DictationStatistics };
  "dictation.stop": { params: Params; result: Dictated | null };
  "dictation.tidy": { params: OneDictation; result: Dictated };
  "fleet.add": { params: AddTicket; result: Ticket };
  "fleet.add_issues": { params: FromIssues; result: Ticket[] };
  "fleet.add_todos": { params: FromTodos; result: Ticket[] };
  "fleet.answer": { params: Settle; result: Ticket };
  "fleet.approve": { params: OneCommit; result: Ticket };
  "fleet.ask": { params: Query; result: string };
  "fleet.cancel": { params: OneTicket; result: Ticket };
  "fleet.continue": { params: OneTicket; result: Ticket };
  "fleet.evidence": { params: OfChange; result: ChangeEvidence };
  "fleet.get": { params: OneTicket; result: TicketView };
  "fleet.give_up": { params: Remark; result: string };
  "fleet.grant": { params: GiveGrant; result: Ticket };
  "fleet.lanes": { params: Params; result: LaneRecord[] };
  "fleet.list": { params: ListTickets; result: Ticket[] };
  "fleet.machines": { params: Params; result: Machines };
  "fleet.message": { params: Tell; result: Post };
  "fleet.pause": { params: OneTicket; result: Ticket };
  "fleet.pull": { params: OneTicket; result: PullDiscussion };
  "fleet.refuse": { params: Settle; result: Ticket };
  "fleet.reject": { params: Reject; result: Ticket };
  "fleet.report": { params: ReportIn; result: string };
  "fleet.report_in": { params: Remark; result: Post[] };
  "fleet.report_outline": { params: ReportIn; result: ReportOutline };
  "fleet.request_grant": { params: AskGrant; result: string };
  "fleet.retask": { params: Retask; result: Ticket };
  "fleet.retry": { params: Retry; result: Ticket };
  "fleet.revert": { params: OneTicket; result: Ticket };
  "fleet.serve": { params: Serve; result: Machines };
  "fleet.ship": { params: Ship; result: Ticket };
  "fleet.start": { params: Params; result: FleetStatus };
  "fleet.status": { params: Params; result: FleetStatus };
  "fleet.stop": { params: Params; result: FleetStatus };
  "fleet.survey": { params: InRepository; result: Survey };
  "fleet.take_over": { params: TakeOver; result: Launch };
  "fleet.use_grant": { params: PlainCommand; result: string };
  "history.conversation": { params: ReadPast; result: PastPage };
  "history.erase": { params: EraseHistory; result: IndexStatus };
  "history.exclude": { params: OneProject; result: IndexStatus };
  "history.export": { params: ExportPast; result: Exported };
  "history.include": { params: OneProject; result: IndexStatus };
  "history.list": { params: ListHistory; result: PastSession[] };
  "history.projects": { params: Params; result: string[] };
  "history.restore": { params: Params; result: IndexStatus };
  "history.resume": { params: ResumePast; result: Launch };
  "history.search": { params: SearchHistory; result: Hit[] };
  "history.status": { params: Params; result: IndexStatus };
  "inbox.answer": { params: Pick; result: string };
  "inbox.approve": { params: Approve; result: string };
  "inbox.deny": { params: Deny; result: string };
  "inbox.dismiss": { params: OneItem; result: string };
  "inbox.list": { params: Params; result: InboxItem[] };
  "inbox.waits": { params: Days; result: ProjectWait[] };
  "lessons.audit": { params: OneLesson; result: Lesson };
  "lessons.audit_pool": { params: AuditPool; result: Pool };
  "lessons.list": { params: Params; result: Lesson[] };
  "lessons.pools": { params: Params; result: Pool[] };
  "lessons.supersede": { params: Supersede; result: Lesson };
  "models.delete": { params: OneModel; result: null };
  "models.download": { params: OneModel; result: null };
  "models.list": { params: Params; result: ModelView[] };
  "models.pause": { params: OneModel; result: null };
  "models.rescan": { params: Params; result: null };
  "models.use": { params: OneModel; result: null };
  "phone.pair": { params: Params; result: DeviceInvitation };
  "phone.push_key": { params: Params; result: string };
  "phone.revoke": { params: OneDevice; result: PhoneState };
  "phone.state": { params: Params; result: PhoneState };
  "phone.subscribe": { params: SubscribeDevice; result: PhoneState };
  "power.advice": { params: Params; result: string[] };
  "power.hold": { params: KeepAwake; result: PowerState };
  "power.release": { params: Params; result: PowerState };
  "power.state": { params: Params; result: PowerState };
  "projects.create": { params: NewFile; result: string };
  "projects.folders": { params: NewFolders; result: Project };
  "projects.get": { params: InProject; result: Project };
  "projects.init": { params: InProject; result: string[] };
  "projects.list": { params: Params; result: Project[] };
  "projects.trust": { params: Trust; result: Project };
  "quota.history": { params: History; result: Series[] };
  "quota.list": { params: ListQuota; result: Gauge[] };
  "quota.record": { params: RecordQuota; result: Gauge[] };
  "quota.relay": { params: RelayQuota; result: Gauge[] };
  "remote.add": { params: AddHost; result: Remote[] };
  "remote.list": { params: Params; result: Remote[] };
  "remote.remove": { params: OneHost; result: Remote[] };
  "resume.cancel": { params: OneSession; result: Plan };
  "resume.list": { params: Params; result: Plan[] };
  "review.comment": { params: AddComment; result: LineComment };
  "review.diff": { params: ShowDiff; result: ReviewDiff };
  "review.edit": { params: EditComment; result: string };
  "review.file": { params: OneBlob; result: string };
  "review.hunks": { params: OneFileDiff; result: FileDiff };
  "review.notes": { params: BetweenTrees; result: ReviewNotes };
  "review.patch": { params: InScope; result: UnifiedDiff };
  "review.redo": { params: Reviewed; result: string[] };
  "review.send": { params: FinishReview; result: ReviewSent };
  "review.ship": { params: ShipSession; result: Ticket };
  "review.undo": { params: Undo; result: string[] };
  "review.viewed": { params: MarkViewed; result: Record<string, string> };
  "rules.add": { params: NewRules; result: Rule[] };
  "rules.list": { params: Params; result: RuleBook };
  "rules.pause": { params: Pause; result: RuleBook };
  "rules.preview": { params: NewRules; result: Coverage };
  "rules.remove": { params: OneRule; result: RuleBook };
  "rules.suggest": { params: Params; result: Suggestion[] };
  "runs.cancel": { params: OneRun; result: Run };
  "runs.continue": { params: OneRun; result: Run };
  "runs.get": { params: OneRun; result: Run };
  "runs.lanes": { params: Params; result: Lanes };
  "runs.list": { params: ListRuns; result: Run[] };
  "runs.log": { params: ReadLog; result: Page };
  "runs.pause": { params: OneRun; result: Run };
  "runs.start": { params: RunPrompt; result: Run };
  "runs.statistics": { params: OfProject; result: Statistics };
  "screen.clear": { params: ScreenClear; result: ScreenLook };
  "screen.effect": { params: ScreenPlay; result: null };
  "screen.image": { params: OneOrbitImage; result: OrbitImageData };
  "screen.orbit": { params: ScreenOrbit; result: ScreenLook };
  "screen.parts": { params: ScreenParts; result: ScreenLook };
  "screen.recolour": { params: ScreenRecolour; result: ScreenLook };
  "screen.reset": { params: Params; result: ScreenLook };
  "screen.resize": { params: ScreenResize; result: ScreenLook };
  "sessions.brief": { params: OneSession; result: Brief };
  "sessions.changes": { params: OneSession; result: Changes | null };
  "sessions.clear": { params: Clear; result: string[] };
  "sessions.command": { params: Command; result: string };
  "sessions.configure": { params: Configure; result: Session };
  "sessions.conversation": { params: ReadConversation; result: Page };
  "sessions.get": { params: OneSession; result: Session };
  "sessions.handoff": { params: HandOff; result: Launch };
  "sessions.interrupt": { params: OneSession; result: string };
  "sessions.jump": { params: OneSession; result: string };
  "sessions.list": { params: Params; result: Session[] };
  "sessions.menu": { params: OneSession; result: Menu };
  "sessions.reopen": { params: Reopen; result: Launch };
  "sessions.reply": { params: Reply; result: "delivered" | "queued" };
  "sessions.start": { params: Start; result: Launch };
  "sessions.unqueue": { params: Unqueue; result: string };
  "settings.get": { params: Params; result: SettingsView };
  "settings.set": { params: Change; result: SettingsView };
  "setup.apply": { params: SetUp; result: Finding[] };
  "setup.close": { params: Params; result: Progress };
  "setup.preview": { params: SetUp; result: SetupPreview };
  "setup.progress": { params: Params; result: Progress };
  "setup.service": { params: Params; result: SetupStatus };
  "setup.status": { params: Params; result: SetupStatus };
  "shift.start": { params: StartShift; result: Shift };
  "shift.state": { params: Params; result: Shift | null };
  "shift.stop": { params: Params; result: Shift };
  "telegram.pair": { params: Pair; result: Invitation };
  "telegram.state": { params: Params; result: TelegramState };
  "telegram.unpair": { params: Params; result: TelegramState };
  "timers.arm_note": { params: ArmNote; result: Timer };
  "timers.arm_session": { params: ArmSession; result: Timer };
  "timers.cancel": { params: OneTimer; result: Timer };
  "timers.list": { params: Params; result: Timer[] };
  "todos.add": { params: AddTodo; result: Todo };
  "todos.delete": { params: DeleteTodo; result: null };
  "todos.edit": { params: EditTodo; result: Todo };
  "todos.get": { params: OneTodo; result: TodoDetails };
  "todos.list": { params: InProject; result: TodoList };
  "todos.move": { params: MoveTodo; result: Todo };
  "todos.queue": { params: InProject; result: TodoQueue };
  "todos.run": { params: RunTodo; result: Run };
  "todos.run_all": { params: RunAll; result: TodoQueue };
  "usage.report": { params: ReportParams; result: Report };
  "voice.cancel_enroll": { params: Params; result: null };
  "voice.enroll": { params: Enrolment; result: null };
  "voice.enrollment": { params: Params; result: EnrolmentState };
  "voice.forget": { params: Params; result: boolean };
  "voice.hush": { params: Params; result: null };
  "voice.listen": { params: Listen; result: Transcript };
  "voice.playing": { params: Playing; result: null };
  "voice.render": { params: Render; result: Sound };
  "voice.say": { params: Say; result: Spoken };
  "voice.state": { params: Params; result: VoiceState };
  "voice.talking": { params: Talking; result: null };
  "voice.test": { params: Params; result: Spoken };
  "voice.transcribe": { params: Recording; result: Transcript };
  "workspaces.archive": { params: OneWorkspace; result: string };
  "workspaces.list": { params: Params; result: WorkspaceRow[] };
  "workspaces.start": { params: StartInWorkspace; result: Launch };
}

export type StreamEvent = AlertChanged | AlertRaised | AlertTested | AlertWithdrawn | AssistantAnswered | AssistantBuilding | AssistantHeard | AssistantLinked | AssistantMemoryChanged | AssistantPending | AssistantPhase | AssistantSaid | AssistantSpoken | BudgetReached | BuildChanged | CameraChanged | ChiefChanged | DevicesChanged | DictationAimed | DictationsChanged | DictatedToPanel | FileConflict | Posted | FleetSwitched | RemoteRunChanged | InboxChanged | InboxClosed | InboxOpened | LessonChanged | ModelsChanged | ModelProgress | PoolChanged | PowerChanged | Problem | QuotaChanged | QuotaThreshold | ResumeChanged | ReviewChanged | RulesChanged | RunChanged | ScreenChanged | ScreenCleared | ScreenEffect | SessionChanged | SessionRemoved | SettingsChanged | ShiftChanged | Snapshot | TicketChanged | TimerChanged | TodoQueue | VoiceHeard | VoiceHushed | VoiceIgnored | VoiceLevel | VoicePhase | VoiceWoke | VoiceWords | WorkspacesChanged;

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

export interface AddAgent {
  project: string;
  agent: AgentForm;
}

export interface AddComment {
  name: string;
  tree: string;
  path: string;
  line: number;
  text: string;
  end_line?: number | null;
  side?: "new" | "old";
}

export interface AddHost {
  host: string;
  program?: string;
}

export interface AddTicket {
  text: string;
  after?: string[];
  fixes_target?: boolean;
  also_on?: string[];
  repository?: string | null;
  check?: string | null;
  lane?: string | null;
  budget_usd?: number | null;
  target?: string | null;
  review?: boolean;
}

export interface AddTodo {
  project: string;
  task: TaskForm;
  list?: string;
  parent?: string | null;
}

export interface Address {
  url: string;
}

export interface Agent {
  name: string;
  description: string;
  file: string;
  prompt: string;
  tags: string[];
  parameters: Record<string, string>;
  asks: Record<string, string>;
  options: Options;
  schedule: string | null;
  on_change: "daily" | "hourly" | "manual" | null;
  watch: string[];
  warnings: string[];
}

export interface AgentDetails {
  form: AgentForm;
  version: string;
}

export interface AgentForm {
  name: string;
  prompt: string;
  description?: string;
  tools?: string;
  check?: string;
  lane?: string;
  schedule?: string;
  on_change?: "daily" | "hourly" | "manual" | null;
  watch?: string;
}

export interface AgentList {
  agents: Agent[];
  broken: Broken[];
}

export interface Aim {
  session?: string | null;
}

export interface Alert {
  id: string;
  place: "desk" | "phone";
  kind: "budget" | "conflict" | "failure" | "permission" | "plan" | "question" | "quota" | "result";
  title: string;
  body: string;
  facts: string;
  count: number;
  session: string | null;
  item: string | null;
  items: string[];
  approvable: boolean;
  deniable: boolean;
  since: number | null;
  discreet: boolean;
}

export interface AlertChanged {
  type: "alert.changed";
  alert: Alert;
}

export interface AlertRaised {
  type: "alert.raised";
  alert: Alert;
}

export interface AlertSettings {
  muted?: boolean;
  muted_projects?: string[];
  presenting?: boolean;
  quiet_from?: string | null;
  quiet_until?: string | null;
  kinds?: ("budget" | "conflict" | "failure" | "permission" | "plan" | "question" | "quota" | "result")[];
  fields?: ("branch" | "duration" | "effort" | "model" | "title" | "tokens")[];
  batch_seconds?: number;
  native?: boolean;
  push_url?: string | null;
  phone_after_seconds?: number;
  phone_kinds?: ("budget" | "conflict" | "failure" | "permission" | "plan" | "question" | "quota" | "result")[];
}

export interface AlertTested {
  type: "alert.tested";
}

export interface AlertWithdrawn {
  type: "alert.withdrawn";
  id: string;
}

export interface AlertsState {
  muted: boolean;
  quiet: boolean;
  presenting: boolean;
  channels: ChannelState[];
  alerts: Alert[];
}

export interface Approve {
  id: string;
  for_session?: boolean;
  fingerprint?: string;
}

export interface ArmNote {
  at: string;
  file: string;
  cwd: string;
  lane?: string | null;
  tools?: string[];
}

export interface ArmSession {
  at: string;
  session: string;
  text?: string;
}

export interface Ask {
  name: string;
  ask: string;
  default: string | null;
}

export interface AskGrant {
  command: string;
  arm: "gh" | "git-push" | "git-url" | "network";
  reason: string;
}

export interface AssistantAnswered {
  type: "assistant.answered";
  exchange: Exchange;
}

export interface AssistantBuild {
  build: Build;
  url: string | null;
}

export interface AssistantBuildOrder {
  primitive: string;
  answers?: Record<string, string>;
}

export interface AssistantBuilding {
  type: "assistant.building";
  building: AssistantBuild;
}

export interface AssistantDecision {
  id: string;
  accept: boolean;
  option?: number;
}

export interface AssistantHeard {
  type: "assistant.heard";
  turn: string;
  text: string;
}

export interface AssistantLink {
  title: string;
  page: string;
  id: string;
  say: string;
}

export interface AssistantLinked {
  type: "assistant.linked";
  turn: string;
  link: AssistantLink;
  opens: boolean;
}

export interface AssistantMemoryChanged {
  type: "assistant.memory";
}

export interface AssistantOpen {
  page?: "activity" | "agents" | "assistant" | "builds" | "chief" | "devices" | "fleet" | "guide" | "inbox" | "memory" | "models" | "quota" | "rules" | "runs" | "search" | "sessions" | "settings" | "shift" | "statistics" | "todos" | "usage" | "voice" | "workspaces";
  session?: string | null;
}

export interface AssistantPending {
  type: "assistant.pending";
  pending: Pending | null;
}

export interface AssistantPhase {
  type: "assistant.phase";
  phase: "dormant" | "idle" | "listening" | "speaking" | "thinking" | "tooling";
  tool: string | null;
}

export interface AssistantProposal {
  intent: "keep_awake" | "media" | "mute" | "open_app" | "session.approve" | "session.deny" | "session.model" | "session.reply" | "session.start" | "volume";
  session?: string | null;
  request?: string | null;
  text?: string | null;
  project?: string | null;
  agent?: string | null;
  model?: string | null;
  effort?: string | null;
  action?: "next" | "pause" | "play" | "previous" | null;
  direction?: "down" | "up" | null;
  level?: number | null;
  app?: string | null;
  state?: "off" | "on" | null;
  minutes?: number | null;
}

export interface AssistantSaid {
  type: "assistant.said";
  turn: string;
  text: string;
  voice: "browser" | "none" | "speaker";
  failed: boolean;
}

export interface AssistantSay {
  utterance: string;
  voice?: "browser" | "none" | "speaker";
  project?: string | null;
  on_page?: boolean;
  wait?: boolean;
}

export interface AssistantSettings {
  lane?: string | null;
  model?: string | null;
  idle_seconds?: number;
  send_after_seconds?: number;
  web_search?: boolean;
  own_servers?: boolean;
  tools?: string[];
  camera?: boolean;
  keep_history?: boolean;
}

export interface AssistantSpoken {
  type: "assistant.spoken";
  turn: string;
  problem: string | null;
}

export interface AssistantState {
  phase: "dormant" | "idle" | "listening" | "speaking" | "thinking" | "tooling";
  turn: Exchange | null;
  pending: Pending | null;
  look: ScreenLook;
  camera: CameraRequest | null;
  building: AssistantBuild | null;
  persona: string;
}

export interface Audit {
  at: number;
  caller: Caller;
  action: string;
  params: string;
  outcome: string;
  about: CallSubject | null;
}

export interface AuditPool {
  repository: string;
  seed?: number | null;
  size?: number;
  lane?: string | null;
}

export interface BetweenTrees {
  name: string;
  base: string;
  tree: string;
}

export interface Brief {
  text: string;
  takers: string[];
}

export interface Broken {
  file: string;
  message: string;
}

export interface Budget {
  period: "day" | "month" | "week";
  budget_usd: number | null;
  cost_usd: number | null;
  partial: boolean;
}

export interface BudgetReached {
  type: "budget.reached";
  period: "day" | "month" | "week";
  budget_usd: number;
  cost_usd: number;
  api_equivalent: boolean;
}

export interface BudgetSettings {
  day?: number | null;
  week?: number | null;
  month?: number | null;
}

export interface Build {
  id: string;
  primitive: string;
  answers: Record<string, string>;
  project: string | null;
  folder: string;
  artifact: string | null;
  lane: string | null;
  started_at: number;
  tree: Step;
  ended_at: number | null;
  cost_usd: number | null;
  cancelled: boolean;
}

export interface BuildChanged {
  type: "build.changed";
  build: Build;
}

export interface CallSubject {
  text: string;
  project: string | null;
  session: string | null;
  title: string | null;
  ran_in: string | null;
}

export interface Caller {
  role: "agent" | "user";
  via: string;
  run: CallingRun | null;
  only: string[] | null;
}

export interface CallingRun {
  id: string;
  kind: string;
  subject: string;
}

export interface CameraAnswer {
  id: string;
  images?: string[];
  error?: string;
}

export interface CameraChanged {
  type: "camera.changed";
  request: CameraRequest | null;
}

export interface CameraFrames {
  seconds: number;
  images: string[];
}

export interface CameraLook {
  reason: string;
  seconds?: number;
}

export interface CameraRequest {
  id: string;
  reason: string;
  seconds: number;
  frames: number;
}

export interface Change {
  key: string;
  value: unknown;
}

export interface ChangeEvidence {
  weakened_tests: string[];
  ticket: string | null;
  checked: Checked | null;
  checked_with_target: boolean;
  verdict: Verdict | null;
  findings: JudgeFinding[];
  new_tests: NewTests | null;
}

export interface ChangedFile {
  path: string;
  status: "added" | "conflicted" | "deleted" | "modified" | "untracked";
}

export interface Changes {
  files: ChangedFile[];
  diff: string;
  cut: boolean;
}

export interface ChannelState {
  name: string;
  place: "desk" | "phone";
  on: boolean;
  error: string | null;
}

export interface Checked {
  commit: string;
  passed: boolean;
  command: string;
  output: string;
  stage: "check" | "hook" | "set-up" | "target's version";
  timed_out: boolean;
  problem: string | null;
  is_needless: boolean;
  on_a_pass: boolean;
  change: string | null;
}

export interface Chief {
  id: string;
  goal: string;
  repository: string;
  lane: string;
  budget_usd: number;
  created_at: number;
  target: string | null;
  check: string | null;
  subfolder: string;
  review: boolean;
  state: "done" | "listening" | "stopped" | "thinking";
  reason: string | null;
  handover: string;
  turns: number;
  failures: number;
  run: string | null;
  read_to: number;
  shown_to: number;
  not_before: number;
  cost_usd: number;
}

export interface ChiefChanged {
  type: "chief.changed";
  chief: Chief;
}

export interface Choose {
  project: string;
  name: string;
  on_change: "daily" | "hourly" | "manual" | null;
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

export interface Coverage {
  rules: Rule[];
  open: string[];
  saved: number;
  examples: string[];
}

export interface DaemonStatus {
  version: string;
  pid: number;
  port: number;
  write_error: string | null;
  problems: Problem[];
}

export interface Days {
  since?: string | null;
  until?: string | null;
}

export interface DeleteAgent {
  project: string;
  name: string;
  version: string;
}

export interface DeleteDictations {
  ids?: number[];
  all?: boolean;
}

export interface DeleteTodo {
  project: string;
  id: string;
  version: string;
}

export interface Deny {
  id: string;
  reason?: string;
}

export interface DesktopSettings {
  hotkey?: string;
  panel_at?: "bottom-left" | "bottom-right" | "center" | "pointer" | "top" | "top-left" | "top-right";
  toasts?: boolean;
  toasts_at?: "bottom-left" | "bottom-right" | "top-left" | "top-right";
  toast_seconds?: number;
  hud?: boolean;
  theme?: "dark" | "light" | "system";
}

export interface DeviceInvitation {
  url: string;
  code: string;
  expires_at: number;
  image: string;
}

export interface DevicesChanged {
  type: "devices.changed";
}

export interface Dictated {
  id: number;
  at: number;
  text: string;
  original: string;
  seconds: number;
  model: string;
  project: string | null;
  outcome: "delivered" | "failed" | "kept" | "queued" | "typed";
  error: string | null;
  day: string;
  has_audio: boolean;
}

export interface DictatedToPanel {
  type: "dictation.panel";
  text: string;
}

export interface DictationAimed {
  type: "dictation.aimed";
  to: "field" | "none" | "panel" | "session";
  name: string | null;
}

export interface DictationSettings {
  key?: string;
  model?: string;
  server_url?: string | null;
  server_model?: string | null;
  target?: "auto" | "field" | "session";
  language?: "auto" | "en" | "ru";
  vocabulary?: string[];
  verbatim?: boolean;
  suppress_noise?: boolean;
  keep_history?: boolean;
  keep_audio?: number;
}

export interface DictationStatistics {
  count: number;
  words: number;
  minutes: number;
  words_a_minute: number;
  words_by_day: Record<string, number>;
}

export interface DictationsChanged {
  type: "dictation.changed";
  error: string | null;
}

export interface Difference {
  count: number;
  files: string[];
}

export interface EditAgent {
  project: string;
  name: string;
  was: AgentForm;
  agent: AgentForm;
}

export interface EditComment {
  name: string;
  id: string;
  text?: string;
}

export interface EditTodo {
  project: string;
  id: string;
  was: TaskForm;
  task: TaskForm;
}

export interface Enrolment {
  path?: string | null;
}

export interface EnrolmentState {
  print: "enrolled" | "none" | "unusable";
  has_model: boolean;
  last_ignored: number | null;
  passages: Record<string, string[]>;
}

export interface EraseHistory {
  session?: string | null;
  project?: string | null;
  everything?: boolean;
}

export interface Evidence {
  ticket: string;
  base: string;
  commit: string;
  judge: string;
}

export interface Exchange {
  id: string;
  at: number;
  project: string | null;
  heard: string;
  answer: string;
  intent: string;
  failed: boolean;
}

export interface ExportDictations {
  format?: "json" | "markdown";
}

export interface ExportPast {
  session: string;
  tools?: boolean;
}

export interface Exported {
  filename: string;
  markdown: string;
}

export interface FileConflict {
  type: "file.conflict";
  path: string;
  sessions: [string, string];
}

export interface FileDiff {
  path: string;
  old_path: string;
  status: "added" | "deleted" | "modified" | "renamed";
  old_blob: string | null;
  new_blob: string | null;
  old_mode: string;
  new_mode: string;
  added: number;
  removed: number;
  binary: boolean;
  folded: boolean;
  patch: string | null;
}

export interface FindDictations {
  search?: string;
  day?: string | null;
  before?: number | null;
  limit?: number;
}

export interface Finding {
  part: string;
  status: "broken" | "ok" | "warning";
  detail: string;
  fix: string | null;
}

export interface FinishReview {
  name: string;
  tree: string;
  text?: string;
}

export interface FleetSettings {
  cap?: number;
  budget_usd?: number;
  chief_budget_usd?: number;
  rounds?: number;
  judges?: Tier[] | null;
  batch?: number;
  check_timeout_seconds?: number;
  dry_run?: boolean;
  private_only?: boolean;
  chief_may_grant?: ("gh" | "git-push" | "git-url" | "network")[];
  first_port?: number;
  pull_poll_seconds?: number;
  database_url?: string | null;
  serves?: boolean;
  host_timeout_seconds?: number;
}

export interface FleetStatus {
  cap: number;
  working: number;
  stopped: boolean;
  dry_run: boolean;
  states: Record<string, number>;
  cost_usd: number;
}

export interface FleetSwitched {
  type: "fleet.switched";
  stopped: boolean;
}

export interface Folders {
  agents?: string;
  todos?: string;
  agent_logs?: string;
  todo_logs?: string;
}

export interface FoundAgent {
  title: string;
  folder: string;
  set_up: boolean;
}

export interface FromIssues {
  numbers?: number[];
  label?: string | null;
  repository?: string | null;
  check?: string | null;
  lane?: string | null;
  budget_usd?: number | null;
  target?: string | null;
  review?: boolean;
}

export interface FromTodos {
  file?: string | null;
  repository?: string | null;
  check?: string | null;
  lane?: string | null;
  budget_usd?: number | null;
  target?: string | null;
  review?: boolean;
}

export interface Gauge {
  harness: string;
  window: "five_hour" | "seven_day";
  used_percent: number;
  resets_at: string | null;
  observed_at: string;
  account: string;
  source: string;
  age_seconds: number;
  expired: boolean;
  burn_percent_per_hour: number | null;
  runs_out_at: string | null;
  biggest_spender: Spender | null;
  basis: Record<string, "estimated" | "official" | "recorded">;
  tier: string | null;
  peak: boolean | null;
  peak_until: string | null;
}

export interface GiveGrant {
  id: string;
  shape?: string | null;
  minutes?: number;
  uses?: number;
  key?: string | null;
}

export interface Go {
  repository: string;
  ticket: string;
  commit: string;
  judge: string;
  signature: string;
}

export interface Grant {
  arm: "gh" | "git-push" | "git-url" | "network";
  shape: string;
  expires_at: number;
  uses_left: number;
  by: string;
}

export interface HandOff {
  session: string;
  to?: string | null;
  here?: boolean;
}

export interface HeldAt {
  kind: "dry" | "red";
  base: string;
  until: number | null;
}

export interface History {
  days?: number;
}

export interface Hit {
  active_at: number;
  at: number;
  cwd: string | null;
  excerpt: string;
  harness: string;
  kept_only: boolean;
  matches: [number, number][];
  position: number;
  project: string | null;
  role: "assistant" | "result" | "tool" | "user";
  session: string;
  subagent: string | null;
  title: string | null;
}

export interface Hold {
  until: number | null;
  process: Process | null;
}

export interface HostFailure {
  repository: string;
  lane: string;
  why: string;
}

export interface InProject {
  project: string;
}

export interface InRepository {
  repository: string;
  target?: string | null;
}

export interface InScope {
  name: string;
  scope?: "branch" | "since_review" | "turn" | "uncommitted";
  turn?: number | null;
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
  run: string | null;
  host: string | null;
  ticket: string | null;
  title: string | null;
  asks: boolean;
  fingerprint: string;
  risk: "check" | "destructive" | "outward" | "read" | "unknown" | "write" | null;
  risk_reason: string;
  risk_span: [number, number] | null;
  project_folder: string | null;
}

export interface InboxOpened {
  type: "inbox.opened";
  item: InboxItem;
}

export interface IndexStatus {
  erased: number;
  excluded: string[];
  kept_only: number;
  messages: number;
  path: string;
  problems: string[];
  sessions: number;
  size: number;
}

export interface Invitation {
  bot: string;
  code: string;
}

export interface JudgeFinding {
  text: string;
  path: string | null;
  line: number | null;
}

export interface KeepAwake {
  seconds?: number | null;
  pid?: number | null;
}

export interface Lane {
  harness: string;
  model?: string | null;
  effort?: string | null;
  billing?: "api" | "subscription";
  env?: string[];
  command?: string[];
  best_for?: string;
  passes_needed?: number;
  base_url?: string | null;
  key_env?: string | null;
  bank?: string | null;
  class?: "bulk" | "critic" | "impl" | null;
  context_window?: number | null;
  peak_hours?: string | null;
  avoid_peak?: boolean;
  folders?: string[];
}

export interface LaneRecord {
  lane: string;
  tickets: number;
  first_time: number;
  merged: number;
  rounds: number | null;
  cost_usd: number | null;
  streak: number;
  passes_needed: number;
  proven: boolean;
}

export interface Lanes {
  default: string;
  lanes: Record<string, Lane>;
}

export interface Latest {
  limit?: number;
  before?: number | null;
  containing?: string;
  by?: "agent" | "rule" | "user" | null;
}

export interface Launch {
  command: string[];
  cwd: string;
  message: string;
  variables: Record<string, string | null>;
}

export interface Lesson {
  id: string;
  text: string;
  repository: string;
  lane: string;
  evidence: Evidence;
  drafted_at: number;
  state: "adopted" | "auditing" | "proposed" | "refuted" | "stale" | "superseded";
  auditor: string | null;
  note: string;
  audits: number;
  supersedes: string | null;
}

export interface LessonChanged {
  type: "lesson.changed";
  lesson: Lesson;
}

export interface LineComment {
  id: string;
  path: string;
  side: "new" | "old";
  tree: string;
  line: number;
  end_line: number;
  quote: string;
  text: string;
  receipt: "delivered" | "queued" | null;
  outdated: boolean;
}

export interface ListHistory {
  before_reboot?: boolean;
  sessions?: string[];
  limit?: number;
  harness?: string | null;
  project?: string | null;
}

export interface ListQuota {
  spenders?: boolean;
}

export interface ListRuns {
  project?: string | null;
  limit?: number;
}

export interface ListTickets {
  repository?: string | null;
}

export interface Listen {
  seconds?: number;
}

export interface MachineTally {
  name: string;
  runs: number;
  cost_usd: number;
  setbacks: HostFailure[];
}

export interface Machines {
  serving: boolean;
  others: string[] | null;
  runs: number;
  cost_usd: number;
}

export interface Mark {
  lesson: string;
  finding: "confirmed" | "refuted" | "stale";
  reason: string;
  auditor: string;
}

export interface MarkViewed {
  name: string;
  path: string;
  blob: string | null;
}

export interface MemoryEntry {
  memory: string;
  project?: string | null;
}

export interface MemoryForget {
  id?: string | null;
  project?: string | null;
  everything?: boolean;
}

export interface MemoryNote {
  id: string;
  at: number;
  project: string | null;
  text: string;
}

export interface MemoryOne {
  id: string;
}

export interface MemoryQuery {
  project?: string | null;
  search?: string;
  before?: number | null;
  limit?: number;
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

export interface ModelProgress {
  type: "models.progress";
  name: string;
  done: number;
  total: number;
}

export interface ModelView {
  name: string;
  kind: "dictation" | "router" | "speaker" | "speech" | "vad" | "wake";
  summary: string;
  megabytes: number;
  licence: string;
  state: "absent" | "downloaded" | "downloading" | "included" | "partial";
  in_use: boolean;
  recommended: boolean;
  error: string | null;
}

export interface ModelsChanged {
  type: "models.changed";
}

export interface MoveAgent {
  project: string;
  name: string;
  direction: "down" | "up";
}

export interface MoveTodo {
  project: string;
  id: string;
  direction: "down" | "up";
}

export interface NamedWorkspace {
  name: string;
  repository: string;
  folder: string;
  branch: string;
  target: string;
  port: number;
  created_at: number;
  archived: boolean;
}

export interface NearProject {
  project?: string | null;
}

export interface Need {
  kind: "grant" | "question" | "verdict";
  key: string;
  text: string;
  at: number;
  arm: "gh" | "git-push" | "git-url" | "network" | null;
  command: string;
  with_chief: boolean;
  about: "design" | "destructive" | "other" | "priority" | "protection";
}

export interface NewFile {
  project: string;
  kind: "agent" | "primitive" | "todo";
  name: string;
}

export interface NewFolders {
  project: string;
  agents?: string | null;
  todos?: string | null;
  agent_logs?: string | null;
  todo_logs?: string | null;
}

export interface NewRules {
  patterns?: string[];
  preset?: "checks" | "reads" | null;
  request?: string | null;
  decision?: "allow" | "deny";
  project?: string | null;
  minutes?: number | null;
  reason?: string;
}

export interface NewTests {
  commit: string;
  files: string[];
  command: string;
  fail_without_source: boolean;
}

export interface OfChange {
  repository: string;
  base: string;
  tree: string;
}

export interface OfProject {
  project?: string | null;
}

export interface Offer {
  name: string;
  risk: "control" | "private" | "read";
  summary: string;
  input: Record<string, unknown>;
}

export interface OneAgent {
  project: string;
  name: string;
}

export interface OneBlob {
  name: string;
  blob: string;
}

export interface OneBuild {
  id: string;
}

export interface OneChief {
  id?: string | null;
}

export interface OneCommit {
  id: string;
  commit?: string | null;
}

export interface OneDevice {
  device: string;
}

export interface OneDictation {
  id: number;
}

export interface OneFileDiff {
  name: string;
  base: string;
  tree: string;
  path: string;
}

export interface OneHost {
  host: string;
}

export interface OneItem {
  id: string;
}

export interface OneLesson {
  id: string;
}

export interface OneModel {
  name: string;
}

export interface OneOrbitImage {
  id: string;
}

export interface OneProject {
  project: string;
}

export interface OneRule {
  id: string;
}

export interface OneRun {
  id: string;
}

export interface OneSession {
  session: string;
}

export interface OneTicket {
  id: string;
}

export interface OneTimer {
  id: string;
}

export interface OneTodo {
  project: string;
  id: string;
}

export interface OneWorkspace {
  name: string;
}

export interface Option {
  label: string;
  description: string;
}

export interface Options {
  lane: string | null;
  model: string | null;
  effort: string | null;
  tools: string[];
  denied_tools: string[];
  budget_usd: number | null;
  max_turns: number | null;
  timeout_seconds: number | null;
  check: string | null;
  schema: Record<string, unknown> | null;
}

export interface OrbitImage {
  id: string;
  name: string;
}

export interface OrbitImageData {
  mime: string;
  data: string;
}

export interface Page {
  messages: Message[];
  start: number;
  end: number;
}

export interface Pair {
  token?: string | null;
}

export interface PairedDevice {
  id: string;
  name: string;
  paired_at: number;
  notified: boolean;
  is_caller: boolean;
}

export interface Params {
}

export interface PastPage {
  session: PastSession;
  messages: Message[];
  positions: number[];
  earlier: boolean;
  later: boolean;
}

export interface PastSession {
  active_at: number;
  cwd: string | null;
  harness: string;
  kept_only: boolean;
  project: string | null;
  session: string;
  title: string | null;
}

export interface Pause {
  paused: boolean;
}

export interface Pending {
  id: string;
  kind: "confirm" | "picker" | "staged";
  title: string;
  detail: string;
  options: PendingOption[];
  until: number | null;
  spans: PendingSpan[];
}

export interface PendingOption {
  label: string;
  detail: string;
}

export interface PendingSpan {
  text: string;
  source: string | null;
  copied: boolean;
}

export interface PhoneSettings {
  origin?: string | null;
}

export interface PhoneState {
  origin: string | null;
  pairing: boolean;
  devices: PairedDevice[];
}

export interface Pick {
  id: string;
  answers?: string[][];
  typed?: string[];
}

export interface Place {
  path: string;
  purpose: string;
}

export interface PlainCommand {
  command: string;
}

export interface Plan {
  session: string;
  harness: string;
  project: string | null;
  cwd: string | null;
  transcript: string | null;
  hit_at: number;
  resets_at: number;
  stage: "cancelled" | "failed" | "resumed" | "sent" | "waiting";
  note: string;
  tried_at: number | null;
  sent_at: number | null;
}

export interface Playing {
  seconds: number;
  text?: string;
}

export interface Pool {
  repository: string;
  closed: boolean;
  audit: PoolAudit | null;
  under_way: PoolAudit | null;
  tried_at: number;
  note: string;
}

export interface PoolAudit {
  id: string;
  seed: number;
  sample: string[];
  started_at: number;
  commit: string;
  marks: Mark[];
}

export interface PoolChanged {
  type: "pool.changed";
  pool: Pool;
}

export interface Post {
  number: number;
  at: number;
  sender: string;
  recipient: string;
  text: string;
  kind: "message" | "retask";
}

export interface Posted {
  type: "fleet.posted";
  post: Post;
}

export interface PowerChanged {
  type: "power.changed";
  state: PowerState;
}

export interface PowerSettings {
  while_working?: boolean;
  linger_seconds?: number;
  closed_lid?: boolean;
}

export interface PowerState {
  awake: boolean;
  closed_lid: boolean;
  hold: Hold | null;
  working: boolean;
  problem: string | null;
}

export interface PreflightItem {
  topic: "baseline" | "billing" | "disk" | "login" | "power" | "quota" | "sandbox" | "work";
  level: "ok" | "stop" | "warning";
  text: string;
}

export interface Preview {
  fields?: ("branch" | "duration" | "effort" | "model" | "title" | "tokens")[] | null;
}

export interface Primitive {
  name: string;
  description: string;
  file: string;
  questions: Ask[];
  instructions: string;
  artifact: string | null;
  reads_project: boolean;
  steps: StepRecipe[];
  warnings: string[];
}

export interface PrimitiveList {
  primitives: Primitive[];
  broken: Broken[];
}

export interface Problem {
  type: "problem";
  at: number;
  message: string;
}

export interface Process {
  pid: number;
  started: number;
}

export interface Progress {
  reached: Record<string, boolean>;
  closed: boolean;
}

export interface Project {
  path: string;
  name: string;
  trusted: boolean;
  initialised: boolean;
  folders: Folders | null;
}

export interface ProjectWait {
  project: string;
  requests: number;
  seconds: number;
}

export interface PullCheck {
  name: string;
  outcome: "cancelled" | "failed" | "needs_approval" | "passed" | "pending" | "skipped";
}

export interface PullComment {
  author: string;
  at: string;
  text: string;
  path: string | null;
  line: number | null;
}

export interface PullDiscussion {
  checks: PullCheck[];
  comments: PullComment[];
}

export interface PushKeys {
  p256dh: string;
  auth: string;
}

export interface PushSubscription {
  endpoint: string;
  keys: PushKeys;
}

export interface Query {
  text: string;
  about?: "design" | "destructive" | "other" | "priority" | "protection";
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

export interface QuotaChanged {
  type: "quota.changed";
  gauge: Gauge;
}

export interface QuotaSettings {
  thresholds?: number[];
}

export interface QuotaThreshold {
  type: "quota.threshold";
  threshold: number;
  gauge: Gauge;
}

export interface ReadConversation {
  session: string;
  agent?: string | null;
  before?: number | null;
  after?: number | null;
  limit?: number;
}

export interface ReadLog {
  id: string;
  before?: number | null;
  after?: number | null;
  limit?: number;
}

export interface ReadPast {
  session: string;
  subagent?: string | null;
  before?: number | null;
  after?: number | null;
  around?: number | null;
  limit?: number;
}

export interface Recipe {
  found: string[];
  install: string[];
  inputs: string[];
  requirements: string[];
  setup: string[];
  check: string | null;
  bins: string[];
  build_caches: string[];
  copied: string[];
  named_by_setup: string[];
  hosts: string[];
}

export interface Recollection {
  exchanges: Exchange[];
  notes: MemoryNote[];
}

export interface RecordQuota {
  bank: string;
  used_percent: number;
  window?: "five_hour" | "seven_day";
  resets_at?: number | null;
  tier?: string | null;
}

export interface Recording {
  path?: string | null;
  audio?: string;
  rate?: number | null;
  model?: string | null;
}

export interface Reject {
  id: string;
  commit?: string | null;
  findings?: string;
}

export interface RelayQuota {
  readings: StreamedReading[];
  bank?: string | null;
}

export interface Remark {
  text: string;
}

export interface Remote {
  host: string;
  connected: boolean;
  sessions: number;
  problem: string | null;
}

export interface RemoteRunChanged {
  type: "fleet.visit";
}

export interface Render {
  text: string;
  voice?: string | null;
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

export interface ReportIn {
  language?: "en" | "ru" | null;
}

export interface ReportOutline {
  title: string;
  period: string;
  sections: ReportSection[];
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
  stack?: "model" | "project" | null;
}

export interface ReportRow {
  text: string;
  quoted: string[];
  command: string;
  ticket: string | null;
}

export interface ReportSection {
  name: "decisions" | "machines" | "merged" | "never started" | "parked" | "spending" | "unfinished";
  title: string;
  rows: ReportRow[];
}

export interface ResumeChanged {
  type: "resume.changed";
  plan: Plan;
}

export interface ResumePast {
  session: string;
  here?: boolean;
}

export interface ResumeSettings {
  enabled?: boolean;
  stop_at?: string | null;
  delay_seconds?: number;
  stagger_seconds?: number;
  message?: string;
}

export interface Retask {
  id: string;
  text: string;
  token?: string;
}

export interface Retranscribe {
  id: number;
  model?: string | null;
}

export interface Retry {
  id: string;
  budget_usd?: number | null;
  check?: string | null;
  folder?: string | null;
  target?: string | null;
  fixes_target?: boolean;
}

export interface ReviewChanged {
  type: "review.changed";
  id: string;
}

export interface ReviewDiff {
  kind: "session" | "ticket";
  folder: string;
  git_dir: string;
  base: string;
  tree: string;
  branch_base: string;
  target: string | null;
  files: FileDiff[];
  turn: number | null;
  turns: Turn[];
  notes: string[];
}

export interface ReviewNotes {
  comments: LineComment[];
  viewed: Record<string, string>;
  can_redo: boolean;
}

export interface ReviewSent {
  comments: number;
  receipt: "delivered" | "queued" | null;
}

export interface Reviewed {
  name: string;
}

export interface Rule {
  id: string;
  decision: "allow" | "deny";
  pattern: string;
  preset: boolean;
  risk: "check" | "destructive" | "outward" | "read" | "unknown" | "write";
  project: string | null;
  expires_at: number | null;
  reason: string;
}

export interface RuleBook {
  rules: Rule[];
  paused: boolean;
}

export interface Rules {
  check?: string | null;
  setup?: string | null;
  protect?: string[];
  target?: string | null;
  lane?: string | null;
  tools?: string[];
  merge?: "local" | "merge-commit" | "pull-request";
  remote?: string;
  services?: number[];
  registries?: string[];
  review?: boolean;
}

export interface RulesChanged {
  type: "rules.changed";
}

export interface Run {
  id: string;
  kind: "agent" | "assistant" | "build" | "chief" | "judge" | "prompt" | "todo" | "worker";
  name: string;
  subject: string;
  project: string;
  trigger: "change" | "fleet" | "hand" | "schedule";
  lane: string;
  harness: string;
  billing: "api" | "subscription";
  model: string | null;
  started_at: number;
  log: string;
  log_size: number;
  status: "finished" | "paused" | "running" | "waiting";
  activity: string | null;
  session: string | null;
  cost_usd: number | null;
  unpriced: boolean;
  ended_at: number | null;
  outcome: "budget" | "cancelled" | "denied" | "failed" | "limit" | "lost" | "malformed" | "refused" | "stuck" | "success" | "timeout" | null;
  result: string;
  structured: unknown;
  resets_at: number | null;
  bank: string | null;
  outage: boolean;
  unheard: boolean;
  on_credits: boolean;
}

export interface RunAgent {
  project: string;
  name: string;
  parameters?: Record<string, string>;
  lane?: string | null;
}

export interface RunAll {
  project: string;
  lane?: string | null;
}

export interface RunChanged {
  type: "run.changed";
  run: Run;
}

export interface RunPrompt {
  prompt: string;
  cwd: string;
  lane?: string | null;
  model?: string | null;
  effort?: string | null;
  tools?: string[];
  unattended?: boolean;
  budget_usd?: number | null;
  timeout_seconds?: number | null;
  check?: string | null;
  schema?: Record<string, unknown> | null;
}

export interface RunSettings {
  lane?: string | null;
  lanes?: Record<string, Lane>;
  at_once?: number;
  budget_usd?: number | null;
  use_credits?: boolean;
  timeout_seconds?: number;
  unpriced_turns?: number;
  stuck_seconds?: number;
  checks_use_network?: boolean;
  checks_may_write?: string[];
  may_read?: string[];
  keep_logs_days?: number;
}

export interface RunTodo {
  project: string;
  lane?: string | null;
  id: string;
}

export interface Say {
  text: string;
  wait?: boolean;
}

export interface Scraper {
  port: number;
  token: string;
}

export interface ScreenChanged {
  type: "screen.changed";
  look: ScreenLook;
}

export interface ScreenClear {
  what?: string;
}

export interface ScreenCleared {
  type: "screen.cleared";
  what: "all" | "panels" | "transcript";
}

export interface ScreenEffect {
  type: "screen.effect";
  effect: "flash" | "glitch" | "pulse" | "scan" | "shake";
}

export interface ScreenLook {
  colour: string | null;
  background: string | null;
  scale: number;
  glow: number;
  spin: number;
  shape: "ring" | "sphere" | "wire";
  hidden: ("build" | "hints" | "orb" | "sessions" | "status" | "transcript")[];
  orbit: OrbitImage[];
}

export interface ScreenOrbit {
  add?: string | null;
  remove?: string | null;
}

export interface ScreenParts {
  show?: string[];
  hide?: string[];
}

export interface ScreenPlay {
  effect?: string;
}

export interface ScreenRecolour {
  colour?: string | null;
  background?: string | null;
}

export interface ScreenResize {
  direction?: string | null;
  scale?: number | null;
  glow?: number | null;
  spin?: number | null;
  shape?: string | null;
}

export interface SearchHistory {
  text: string;
  session?: string | null;
  role?: "assistant" | "result" | "tool" | "user" | null;
  since?: string | number | null;
  until?: string | number | null;
  every?: boolean;
  limit?: number;
  harness?: string | null;
  project?: string | null;
}

export interface Series {
  harness: string;
  account: string;
  window: "five_hour" | "seven_day";
  points: [number, number][];
}

export interface Serve {
  value?: string | null;
  on?: boolean;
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
  turn_started_at: number | null;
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
  host: string | null;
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

export interface SetUp {
  options?: Record<string, boolean>;
}

export interface Settings {
  language?: "auto" | "en" | "ru";
  port?: number;
  agents_may?: string[];
  keep_ended_hours?: number;
  search_tool_output?: boolean;
  search_keeps_deleted?: boolean;
  alerts?: AlertSettings;
  desktop?: DesktopSettings;
  power?: PowerSettings;
  quota?: QuotaSettings;
  budgets?: BudgetSettings;
  resume?: ResumeSettings;
  statusline?: StatuslineSettings;
  runs?: RunSettings;
  fleet?: FleetSettings;
  telegram?: TelegramSettings;
  phone?: PhoneSettings;
  voice?: VoiceSettings;
  assistant?: AssistantSettings;
}

export interface SettingsChanged {
  type: "settings.changed";
}

export interface SettingsView {
  values: Settings;
  schema: Record<string, unknown>;
  path: string;
  error: string | null;
}

export interface Settle {
  id: string;
  text: string;
  key?: string | null;
}

export interface SetupPreview {
  places: Place[];
  diff: string;
  backups: string;
}

export interface SetupStatus {
  agents: FoundAgent[];
  options: string[];
  service_installed: boolean;
  service_path: string;
  checks: Finding[];
}

export interface Shift {
  id: string;
  terms: ShiftTerms;
  started_at: number;
  state: "checked" | "closing" | "on" | "over" | "preflight" | "refused";
  check_only: boolean;
  findings: PreflightItem[];
  cost_usd: number;
  unpriced_runs: number;
  unpriced_lanes: Record<string, string>;
  runs: number;
  blind: Record<string, number>;
  machines: Record<string, MachineTally>;
  reason: string | null;
  ended_at: number | null;
}

export interface ShiftChanged {
  type: "shift.changed";
  shift: Shift;
}

export interface ShiftTerms {
  reserve_percent: number;
  weekly_reserve_percent: number;
  stop_at: number;
  budget_usd: number | null;
  blind_runs: number;
  lanes: string[];
  initiative: boolean;
}

export interface Ship {
  text?: string | null;
  branch?: string | null;
  repository?: string | null;
  check?: string | null;
  lane?: string | null;
  budget_usd?: number | null;
  target?: string | null;
  review?: boolean;
}

export interface ShipSession {
  name: string;
  tree?: string | null;
  message?: string;
  check?: string | null;
}

export interface ShowDiff {
  name: string;
  scope?: "branch" | "since_review" | "turn" | "uncommitted";
  turn?: number | null;
  cached?: boolean;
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

export interface Sound {
  wav: string;
}

export interface SpeechSettings {
  alerts?: boolean;
  kinds?: ("budget" | "conflict" | "failure" | "permission" | "plan" | "question" | "quota" | "result")[];
  muted?: boolean;
  headset_only?: boolean;
  engine?: "fish" | "piper" | "server" | "system";
  english?: string;
  russian?: string;
  speed?: number;
  fish_url?: string;
  server_url?: string | null;
  server_model?: string | null;
  server_voice?: string | null;
  server_russian?: string | null;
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
  parts: Record<string, Spend>;
  project: string;
  reported_cost_usd: number | null;
  requests: number;
  unpriced_requests: number;
  web_searches: number;
}

export interface Spender {
  session: string;
  project: string | null;
  cost_usd: number | null;
  share: number | null;
}

export interface Spoken {
  outcome: "interrupted" | "queued" | "said" | "silenced";
  reason: string | null;
}

export interface Start {
  cwd: string;
  harness?: string | null;
  prompt?: string | null;
  here?: boolean;
}

export interface StartBuild {
  project?: string | null;
  primitive: string;
  answers?: Record<string, string>;
  lane?: string | null;
}

export interface StartChief {
  goal: string;
  repository?: string | null;
  check?: string | null;
  lane?: string | null;
  budget_usd?: number | null;
  target?: string | null;
  review?: boolean;
}

export interface StartDictation {
  session?: string | null;
  target?: "auto" | "field" | "none" | "session" | null;
}

export interface StartInWorkspace {
  cwd: string;
  harness?: string | null;
  prompt?: string | null;
  here?: boolean;
  name: string;
}

export interface StartShift {
  until?: string;
  reserve_percent?: number;
  weekly_reserve_percent?: number | null;
  budget_usd?: number | null;
  lanes?: string[];
  blind_runs?: number;
  initiative?: boolean;
  check_only?: boolean;
}

export interface Statistics {
  active: number;
  total: Tally;
  by_name: Tally[];
  by_lane: Tally[];
  by_day: Tally[];
}

export interface StatuslineSettings {
  segments?: ("branch" | "context" | "cost" | "effort" | "model" | "quota" | "waiting")[];
  period?: "day" | "month" | "session" | "week";
}

export interface Step {
  title: string;
  steps: Step[];
  together: boolean;
  status: "done" | "failed" | "pending" | "running";
  run: string | null;
  note: string;
  work: number | null;
}

export interface StepRecipe {
  name: string;
  prompt: string;
  options: Options;
  artifact: string | null;
  contains: string[];
  build: string | null;
  answers: Record<string, string>;
  splits_into: string | null;
}

export interface StreamedReading {
  harness: string;
  account: string;
  window: "five_hour" | "seven_day";
  used_percent: number;
  resets_at?: number | null;
  tier?: string | null;
}

export interface Subagent {
  id: string;
  started_at: number;
  type: string | null;
  description: string | null;
  model: string | null;
  ended_at: number | null;
  parent: string | null;
  task: string | null;
  transcript: string | null;
}

export interface SubscribeDevice {
  subscription: PushSubscription | null;
}

export interface Suggestion {
  patterns: string[];
  preset: "checks" | "reads" | null;
  project: string | null;
  saved: number;
}

export interface Supersede {
  id: string;
  text?: string;
}

export interface Survey {
  repository: string;
  target: string;
  trusted: boolean;
  has_rules: boolean;
  rules: Rules;
  recipe: Recipe;
  subfolder: string;
}

export interface TakeOver {
  id: string;
  here?: boolean;
}

export interface Talking {
  seconds: number;
}

export interface Tally {
  key: string;
  runs: number;
  outcomes: Record<string, number>;
  cost_usd: number;
  unpriced: number;
  seconds: number;
}

export interface Task {
  id: string;
  text: string;
  status: "completed" | "in_progress" | "pending";
}

export interface TaskForm {
  text: string;
  notes?: string;
  done?: boolean;
  priority?: "high" | "low" | "medium" | null;
  check?: string;
  agent?: string;
  tools?: string;
}

export interface TelegramSettings {
  button_minutes?: number;
  server?: string;
}

export interface TelegramState {
  bot: string | null;
  paired_with: string | null;
  pairing: boolean;
  problem: string | null;
}

export interface Tell {
  id: string;
  text: string;
}

export interface TellChief {
  id?: string | null;
  text: string;
}

export interface Ticket {
  id: string;
  title: string;
  text: string;
  repository: string;
  target: string;
  branch: string;
  worktree: string;
  lane: string;
  budget_usd: number;
  created_at: number;
  check: string | null;
  subfolder: string;
  after: string[];
  chief: string | null;
  source: string | null;
  fixes_target: boolean;
  start: string | null;
  review: boolean;
  rivals: string[];
  reverts: string | null;
  has_own_budget: boolean;
  rules: Rules;
  recipe: Recipe;
  trusted: boolean;
  check_is_detected: boolean;
  dropped_check: string | null;
  skips_install: boolean;
  passed_on_target: boolean;
  job: string | null;
  interrupted: boolean;
  hand_over_by: number | null;
  answered: boolean;
  gave_up: string | null;
  round: number;
  jobs: number;
  worked: number;
  outages: number;
  run: string | null;
  port: number | null;
  cost_usd: number;
  unpriced: boolean;
  feedback: string;
  told_to: number;
  grants: Grant[];
  commit: string | null;
  base: string | null;
  files: string[];
  left_out: string[];
  summary: string;
  message: string;
  checked: Checked | null;
  verified: string | null;
  concerns: string[];
  new_tests: NewTests | null;
  tier: number;
  verdict: Verdict | null;
  vetoed: string[];
  go: Go | null;
  pushed: string | null;
  pull: number | null;
  pull_url: string | null;
  merged_as: string | null;
  since: number;
  state: "cancelled" | "checking" | "judging" | "merged" | "parked" | "queued" | "ready" | "review" | "waiting" | "working";
  reason: string | null;
  needs_user: boolean;
  need: Need | null;
  deferred: Need | null;
  hold: HeldAt | null;
  paused: boolean;
  taken_over: boolean;
  not_before: number;
}

export interface TicketChanged {
  type: "ticket.changed";
  ticket: Ticket;
}

export interface TicketView {
  ticket: Ticket;
  posts: Post[];
  diff: string;
  timeline: TimelineStep[];
  rivals: Ticket[];
}

export interface Tier {
  lane?: string | null;
  model?: string | null;
  effort?: string | null;
  calls_per_hour?: number;
}

export interface TimelineStep {
  at: number;
  attempt: number;
  kind: "check" | "merge" | "verdict" | "work";
  passed: boolean | null;
  by: string;
  text: string;
  commit: string | null;
  run: string | null;
  cost_usd: number;
}

export interface Timer {
  id: string;
  at: number;
  title: string;
  text: string;
  cwd: string;
  session: string | null;
  harness: string | null;
  transcript: string | null;
  lane: string | null;
  tools: string[];
  state: "armed" | "cancelled" | "failed" | "fired";
  outcome: string;
}

export interface TimerChanged {
  type: "timer.changed";
  timer: Timer;
}

export interface Todo {
  id: string;
  text: string;
  done: boolean;
  priority: "high" | "low" | "medium" | null;
  children: Todo[];
  file: string;
  line: number;
}

export interface TodoDetails {
  form: TaskForm;
  check: string | null;
  version: string;
  is_first: boolean;
  is_last: boolean;
}

export interface TodoList {
  todos: Todo[];
  broken: Broken[];
  queued: string[];
  files: string[];
}

export interface TodoQueue {
  type: "todos.queue";
  project: string;
  lane: string | null;
  waiting: string[];
  running: string | null;
  failures: string[];
}

export interface Transcript {
  text: string;
  seconds: number;
  model: string;
  warning: string | null;
}

export interface TriggerStatus {
  agent: string;
  file: string;
  schedule: string | null;
  next_at: number | null;
  on_change: "daily" | "hourly" | "manual" | null;
  changes: Difference;
  ran_at: number | null;
  not_before: number | null;
}

export interface Trust {
  project: string;
  trusted?: boolean;
}

export interface Turn {
  number: number;
  started_at: number;
  before: string;
  after: string | null;
}

export interface Undo {
  name: string;
  base: string;
  tree: string;
  path?: string | null;
}

export interface UnifiedDiff {
  base64: string;
  notes: string[];
}

export interface Unqueue {
  session: string;
  id: string;
}

export interface Verdict {
  commit: string;
  judge: string;
  ruling: "above_my_tier" | "go" | "needs_a_person" | "no_go" | "unreadable";
  findings: string[];
  evidence: string;
  flags: string[];
  run: string | null;
}

export interface VoiceHeard {
  type: "voice.heard";
  text: string;
}

export interface VoiceHushed {
  type: "voice.hushed";
}

export interface VoiceIgnored {
  type: "voice.ignored";
  likeness: number;
}

export interface VoiceLevel {
  type: "voice.level";
  source: "microphone" | "speaker";
  level: number;
}

export interface VoicePart {
  name: string;
  on: boolean;
  detail: string;
  problem: string | null;
}

export interface VoicePhase {
  type: "voice.phase";
  phase: "dormant" | "listening" | "off" | "speaking" | "transcribing";
  text: string;
}

export interface VoiceSettings {
  speech?: SpeechSettings;
  dictation?: DictationSettings;
  wake?: WakeSettings;
  models_folder?: string | null;
  idle_seconds?: number;
}

export interface VoiceState {
  phase: "dormant" | "listening" | "off" | "speaking" | "transcribing";
  dictating: boolean;
  cut_short: boolean;
  key: string | null;
  hold_key: boolean;
  parts: VoicePart[];
}

export interface VoiceWoke {
  type: "voice.woke";
}

export interface VoiceWords {
  type: "voice.words";
  text: string;
}

export interface WakeSettings {
  enabled?: boolean;
  threshold?: number;
  likeness?: number;
}

export interface WorkspaceRow {
  workspace: NamedWorkspace;
  project: string;
  state: "archived" | "clean" | "missing" | "open" | "preparing" | "uncommitted" | "unmerged";
  session: string | null;
  bytes: number | null;
}

export interface WorkspacesChanged {
  type: "workspaces.changed";
}
