// What is missing here is taken from the schema, in English.
import { language, t, translated } from "../i18n";
import { humanized } from "../schema/schema";
import type { Setting } from "./groups";
import { LABELS } from "./labels";

const en = {
  changed: (count: number) => `${count} changed`,
  edit: "Edit these settings",
  reset: (label: string) => `Reset: ${label}`,
  saved: "Saved",
  keptIn: "Changes apply at once. They are kept in",
  mistake: "The settings file has a mistake. The last good values stay in use.",
  themeHelp: "Of this browser alone.",
  preview: "Preview",
  groups: { general: "General", desktop: "Tray and toasts", resume: "Resume after a limit" } as Record<string, string>,
  options: { conflict: "Edit conflict", en: "English", ru: "Russian", fish: "Fish Audio" } as Record<string, string>,
};

export const w = translated(en, {
  changed: (count) => `изменено: ${count}`,
  edit: "Изменить эти настройки",
  reset: (label) => `Сбросить: ${label}`,
  saved: "Сохранено",
  keptIn: "Изменения действуют сразу. Они хранятся в",
  mistake: "В файле настроек ошибка. Действуют последние верные значения.",
  themeHelp: "Только для этого браузера.",
  preview: "Пример",
  groups: {
    general: "Общие",
    assistant: "Ассистент",
    alerts: "Уведомления",
    desktop: "Трей и всплывающие окна",
    power: "Питание",
    quota: "Лимиты",
    budgets: "Бюджеты",
    resume: "После лимита",
    statusline: "Строка состояния",
    runs: "Запуски",
    voice: "Голос",
    fleet: "Флот",
    phone: "Телефон",
  },
  options: {
    auto: "Автоматически",
    field: "Активное поле",
    en: "Английский",
    ru: "Русский",
    fish: "Fish Audio",
    permission: "Разрешение",
    question: "Вопрос",
    plan: "План",
    failure: "Сбой",
    quota: "Лимит",
    budget: "Бюджет",
    conflict: "Конфликт правок",
    result: "Результат",
    branch: "Ветка",
    model: "Модель",
    effort: "Усилие",
    tokens: "Токены",
    duration: "Длительность",
    title: "Название",
    context: "Контекст",
    cost: "Стоимость",
    waiting: "Ожидающие",
    session: "Сессия",
    day: "День",
    week: "Неделя",
    month: "Месяц",
    system: "Как в системе",
    light: "Светлая",
    dark: "Тёмная",
    center: "По центру",
    top: "Сверху",
    pointer: "У указателя",
    "top-left": "Слева вверху",
    "top-right": "Справа вверху",
    "bottom-left": "Слева внизу",
    "bottom-right": "Справа внизу",
  },
});

export const groupTitle = (id: string) => w().groups[id] ?? humanized(id);

export function wordsOf({ key, shape }: Setting) {
  const [english, russian, help] = LABELS[key] ?? [];
  const inRussian = language.value === "ru";
  const options: Record<string, string> = key === "language" ? t().languages : w().options;
  return {
    label:
      (inRussian ? russian : english) ??
      humanized(
        key
          .split(".")
          .slice(key.includes(".") ? 1 : 0)
          .join(" "),
      ),
    help: (inRussian && help) || shape.description || "",
    titleOf: (option: string) => options[option] ?? humanized(option),
  };
}
