// The panel's pages. An entry here gives a page its link, its address, its keys and its place in the palette.
import {
  Activity,
  AudioLines,
  Bot,
  Boxes,
  Brain,
  Mic,
  ChartColumn,
  ChartPie,
  Compass,
  GitBranch,
  Hammer,
  ListTodo,
  MonitorSmartphone,
  Moon,
  Network,
  Play,
  Gauge,
  Inbox,
  Layers,
  Rocket,
  Settings,
  ShieldCheck,
  TextSearch,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { steps } from "../api/followed";
import { inbox, sessions } from "../api/state";
import { titles } from "../assistant/titles";
import { LazyGuide } from "../guide/LazyGuide";
import { t } from "../i18n";
import { InboxPage } from "../inbox/InboxPage";
import { titles as ruleTitles } from "../rules/titles";
import { SessionsPage } from "../sessions/SessionsPage";
import { lazy } from "../ui/lazy";

export interface PageEntry {
  name: string;
  title: () => string;
  icon: LucideIcon;
  /** Pressed after G. */
  key: string;
  View: ComponentType;
  count?: () => number | string;
  /** Its heading in the sidebar. */
  group?: "work" | "review" | "setup";
  /** It is a tab of that page, and has no link of its own. */
  under?: string;
  /** Its name among its own tabs. */
  tab?: () => string;
  /** A phone lists it under More. */
  minor?: boolean;
  /** It has no link for now. Its keys and the palette still lead to it. */
  unlisted?: () => boolean;
}

type LaterPage = Extract<keyof typeof import("./later"), `${string}Page`>;
const later = (name: LaterPage) => lazy(async () => (await import("./later"))[name]);

export const PAGES: [home: PageEntry, ...others: PageEntry[]] = [
  { name: "inbox", title: () => t().inbox, icon: Inbox, key: "i", View: InboxPage, count: () => inbox.value.length },
  {
    name: "sessions",
    title: () => t().sessions,
    icon: Layers,
    key: "s",
    View: SessionsPage,
    count: () => sessions.value.filter((session) => session.status !== "ended").length,
  },
  {
    name: "workspaces",
    title: () => t().workspaces,
    icon: GitBranch,
    key: "j",
    View: later("WorkspacesPage"),
    group: "work",
    minor: true,
  },
  {
    name: "runs",
    title: () => t().runs,
    icon: Play,
    key: "r",
    View: later("RunsPage"),
    group: "work",
    tab: () => t().history,
  },
  { name: "agents", title: () => t().agents, icon: Bot, key: "e", View: later("AgentsPage"), under: "runs" },
  { name: "todos", title: () => t().todos, icon: ListTodo, key: "t", View: later("TodosPage"), under: "runs" },
  { name: "builds", title: () => t().builds, icon: Hammer, key: "b", View: later("BuildsPage"), under: "runs" },
  {
    name: "statistics",
    title: () => t().statistics,
    icon: ChartPie,
    key: "y",
    View: later("StatisticsPage"),
    under: "runs",
  },
  {
    name: "fleet",
    title: () => t().fleet,
    icon: Network,
    key: "l",
    View: later("FleetPage"),
    group: "work",
    tab: () => t().tickets,
  },
  { name: "chief", title: () => t().chief, icon: Compass, key: "c", View: later("ChiefPage"), under: "fleet" },
  { name: "shift", title: () => t().shift, icon: Moon, key: "n", View: later("ShiftPage"), group: "work", minor: true },
  {
    name: "assistant",
    title: () => titles().assistant,
    icon: AudioLines,
    key: "v",
    View: later("AssistantPage"),
    group: "work",
    minor: true,
    tab: () => titles().talk,
  },
  {
    name: "memory",
    title: () => titles().memory,
    icon: Brain,
    key: "k",
    View: later("MemoryPage"),
    under: "assistant",
  },
  { name: "voice", title: () => titles().voice, icon: Mic, key: "x", View: later("VoicePage"), under: "assistant" },
  {
    name: "models",
    title: () => titles().models,
    icon: Boxes,
    key: "z",
    View: later("ModelsPage"),
    under: "assistant",
  },
  {
    name: "search",
    title: () => t().search,
    icon: TextSearch,
    key: "f",
    View: later("SearchPage"),
    group: "review",
    minor: true,
  },
  {
    name: "usage",
    title: () => t().usage,
    icon: ChartColumn,
    key: "u",
    View: later("UsagePage"),
    group: "review",
    minor: true,
  },
  {
    name: "quota",
    title: () => t().quota,
    icon: Gauge,
    key: "q",
    View: later("QuotaPage"),
    group: "review",
    minor: true,
  },
  {
    name: "activity",
    title: () => t().activity,
    icon: Activity,
    key: "a",
    View: later("ActivityPage"),
    group: "review",
    minor: true,
  },
  {
    name: "rules",
    title: () => ruleTitles().rules,
    icon: ShieldCheck,
    key: "g",
    View: later("RulesPage"),
    group: "setup",
    minor: true,
  },
  {
    name: "devices",
    title: () => t().devices,
    icon: MonitorSmartphone,
    key: "d",
    View: later("DevicesPage"),
    group: "setup",
    minor: true,
  },
  {
    name: "settings",
    title: () => t().settings,
    icon: Settings,
    key: "o",
    View: later("SettingsPage"),
    group: "setup",
    minor: true,
  },
  {
    name: "guide",
    title: () => t().guide,
    icon: Rocket,
    key: "h",
    View: LazyGuide,
    group: "setup",
    count: () => `${steps.value.done}/${steps.value.all}`,
    minor: true,
    unlisted: () => !steps.value.open,
  },
];
