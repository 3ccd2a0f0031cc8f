// The panel's pages. An entry here gives a page its link, its address, its keys and its place in the palette.
import {
  Activity,
  ChartColumn,
  Gauge,
  Inbox,
  Layers,
  Rocket,
  Settings,
  TextSearch,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { ActivityPage } from "../activity/ActivityPage";
import { steps } from "../api/followed";
import { inbox, sessions } from "../api/state";
import { LazyGuide } from "../guide/LazyGuide";
import { t } from "../i18n";
import { InboxPage } from "../inbox/InboxPage";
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
  /** A phone has no room for its link. */
  minor?: boolean;
  /** It has no link for now. Its keys and the palette still lead to it. */
  unlisted?: () => boolean;
}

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
    name: "search",
    title: () => t().search,
    icon: TextSearch,
    key: "f",
    View: lazy(async () => (await import("./later")).SearchPage),
  },
  {
    name: "usage",
    title: () => t().usage,
    icon: ChartColumn,
    key: "u",
    View: lazy(async () => (await import("./later")).UsagePage),
  },
  {
    name: "quota",
    title: () => t().quota,
    icon: Gauge,
    key: "q",
    View: lazy(async () => (await import("./later")).QuotaPage),
  },
  { name: "activity", title: () => t().activity, icon: Activity, key: "a", View: ActivityPage, minor: true },
  {
    name: "settings",
    title: () => t().settings,
    icon: Settings,
    key: "o",
    View: lazy(async () => (await import("./later")).SettingsPage),
  },
  {
    name: "guide",
    title: () => t().guide,
    icon: Rocket,
    key: "h",
    View: LazyGuide,
    count: () => `${steps.value.done}/${steps.value.all}`,
    minor: true,
    unlisted: () => !steps.value.open,
  },
];
