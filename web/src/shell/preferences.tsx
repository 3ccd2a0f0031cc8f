// What this browser looks like. The daemon knows nothing of it.
import { effect, type Signal } from "@preact/signals";
import { inbox } from "../api/state";
import { language, LANGUAGES, t } from "../i18n";
import { dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { stored } from "../ui/stored";

const theme = stored<"system" | "light" | "dark">("theme", "system");

export function dressDocument(): void {
  effect(() => {
    document.documentElement.dataset.theme = theme.value;
    document.documentElement.lang = language.value;
  });
  effect(() => void (document.title = inbox.value.length ? `(${inbox.value.length}) Jarvis` : "Jarvis"));
}

export const chooseTheme = () => choose(t().theme, theme, t().themes);
export const chooseLanguage = () => choose(t().language, language, LANGUAGES);

function choose<Value extends string>(title: string, setting: Signal<Value>, titles: Record<Value, string>): void {
  const options = (Object.keys(titles) as Value[]).map((value) => ({
    title: titles[value],
    detail: value === setting.value ? t().current : undefined,
    run: () => (setting.value = value),
  }));
  dialog.value = <Picker title={title} options={options} />;
}
