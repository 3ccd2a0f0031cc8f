// The theme, which is this browser's own, and the language, which is a setting.
import { effect } from "@preact/signals";
import { changeSetting } from "../api/followed";
import { inbox } from "../api/state";
import { language, languageSetting, t } from "../i18n";
import { dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { stored } from "../ui/stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");

export function dressDocument(): void {
  effect(() => {
    document.documentElement.dataset.theme = theme.value;
    document.documentElement.lang = language.value;
  });
  effect(() => void (document.title = inbox.value.length ? `(${inbox.value.length}) Jarvis` : "Jarvis"));
}

export const chooseTheme = () => choose(t().theme, t().themes, theme.value, (value) => (theme.value = value));
export const chooseLanguage = () =>
  choose(t().language, t().languages, languageSetting.value, (value) => changeSetting("language", value));

function choose<Value extends string>(
  title: string,
  titles: Record<Value, string>,
  now: Value,
  set: (value: Value) => unknown,
): void {
  const options = (Object.keys(titles) as Value[]).map((value) => ({
    title: titles[value],
    detail: value === now ? t().current : undefined,
    run: () => set(value),
  }));
  dialog.value = <Picker title={title} options={options} />;
}
