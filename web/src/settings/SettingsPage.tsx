import { signal } from "@preact/signals";
import {
  AppWindow,
  AudioLines,
  Bell,
  CircleAlert,
  Coffee,
  Gauge,
  Mic,
  Network,
  PanelBottom,
  Play,
  Send,
  Settings,
  SlidersHorizontal,
  Smartphone,
  TimerReset,
  Wallet,
  type LucideIcon,
} from "lucide-preact";
import { Fragment } from "preact";
import { useEffect } from "preact/hooks";
import { readSettings, settings } from "../api/followed";
import { t } from "../i18n";
import { theme } from "../shell/preferences";
import { useCommands } from "../ui/commands";
import { withCode } from "../ui/Empty";
import { Select } from "../ui/inputs";
import type { Option } from "../ui/Options";
import { go } from "../ui/route";
import { Back, Split } from "../ui/Split";
import { Enrolment } from "../voice/Enrolment";
import { GENERAL, groupsOf, valueOf, type Group } from "./groups";
import { isDefault, SettingRow } from "./SettingRow";
import { groupTitle, w, wordsOf } from "./words";

const ICONS: Record<string, LucideIcon> = {
  general: Settings,
  alerts: Bell,
  desktop: AppWindow,
  power: Coffee,
  quota: Gauge,
  budgets: Wallet,
  resume: TimerReset,
  statusline: PanelBottom,
  runs: Play,
  voice: Mic,
  assistant: AudioLines,
  telegram: Send,
  fleet: Network,
  phone: Smartphone,
};

const focusIn = (scope: string) =>
  document.querySelector<HTMLElement>(`${scope} :is(.field, .switch, .chips button)`)?.focus();

/** The key of the setting that the palette was asked for, until its field has the focus. */
const sought = signal("");

/** An option of the palette for each setting. */
export function settingOptions(): Option[] {
  const groups = settings.value ? groupsOf(settings.value) : [];
  return groups.flatMap(({ id, settings }) =>
    settings.map((setting) => ({
      title: `${groupTitle(id)}: ${wordsOf(setting).label}`,
      detail: setting.key,
      icon: ICONS[id] ?? SlidersHorizontal,
      run() {
        go("settings", id);
        sought.value = setting.key;
      },
    })),
  );
}

export function SettingsPage() {
  useEffect(() => void readSettings(), []);
  const view = settings.value;
  const groups = view ? groupsOf(view) : [];
  useCommands([{ title: w().edit, keys: ["enter"], keysOnly: true, run: () => focusIn(".detail") }]);
  useEffect(() => {
    if (sought.value) focusIn(`[data-key="${sought.value}"]`);
    sought.value = "";
  }, [sought.value]);
  return (
    <div class="pane grow settings">
      {view?.error && (
        <p class="banner red" role="alert">
          <CircleAlert />
          <span>
            <b>{w().mistake}</b> {withCode(view.error)}
          </span>
        </p>
      )}
      <Split
        page="settings"
        title={t().settings}
        entries={groups}
        group={() => ""}
        Summary={GroupRow}
        detail={(group) => <GroupPane key={group.id} group={group} />}
        empty={<p class="empty waits">{t().loading}</p>}
      />
    </div>
  );
}

function GroupRow({ entry: { id, settings: all } }: { entry: Group }) {
  const Icon = ICONS[id] ?? SlidersHorizontal;
  const changed = all.filter((setting) => !isDefault(setting, valueOf(settings.value!, setting.key))).length;
  return (
    <>
      <Icon class="muted" />
      <span class="line">
        <span class="clip grow">{groupTitle(id)}</span>
        {changed > 0 && <span class="age">{w().changed(changed)}</span>}
      </span>
    </>
  );
}

function GroupPane({ group }: { group: Group }) {
  const view = settings.value!;
  return (
    <section class="pane detail" aria-label={t().details}>
      <header class="bar">
        <Back page="settings" />
        <h2>{groupTitle(group.id)}</h2>
      </header>
      <div class="scroll stack reading">
        <ul class="records">
          {group.id === GENERAL && (
            <li class="setting">
              <div class="grow">
                <b>{t().theme}</b>
                <p class="small muted">{w().themeHelp}</p>
              </div>
              <Select label={t().theme} titles={t().themes} value={theme.value} set={(next) => (theme.value = next)} />
            </li>
          )}
          {group.settings.map((setting) => (
            <Fragment key={setting.key}>
              {setting.key === "voice.wake.likeness" && <Enrolment />}
              <SettingRow setting={setting} value={valueOf(view, setting.key)} />
            </Fragment>
          ))}
        </ul>
        <p class="small muted">
          {w().keptIn} <code>{view.path}</code>
        </p>
      </div>
    </section>
  );
}
