// The few words about rules that the first load needs.
import { translated } from "../i18n";

const en = {
  rules: "Rules",
  risks: {
    read: "Reads",
    check: "Checks",
    write: "Writes",
    unknown: "Unknown",
    outward: "Reaches outside",
    destructive: "Destroys",
  },
  readToEnd: "Show the rest",
  always: "Always allow",
  several: "Approve several",
  filterSessions: "Filter sessions",
};

export const titles = translated(en, {
  rules: "Правила",
  risks: {
    read: "Читает",
    check: "Проверяет",
    write: "Записывает",
    unknown: "Неизвестно",
    outward: "Выходит наружу",
    destructive: "Уничтожает",
  },
  readToEnd: "Показать остальное",
  always: "Разрешать всегда",
  several: "Разрешить несколько",
  filterSessions: "Фильтр сессий",
});
