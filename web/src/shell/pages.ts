// The panel's pages. An entry here gives a page its link, its address, its keys and its place in the palette.
import { Activity, Inbox, Layers, type LucideIcon } from "lucide-preact";
import type { ComponentType } from "preact";
import { ActivityPage } from "../activity/ActivityPage";
import { inbox, sessions } from "../api/state";
import { t } from "../i18n";
import { InboxPage } from "../inbox/InboxPage";
import { SessionsPage } from "../sessions/SessionsPage";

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
  { name: "activity", title: () => t().activity, icon: Activity, key: "a", View: ActivityPage, minor: true },
];
