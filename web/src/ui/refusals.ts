// Why a field was refused, in the panel's language. The daemon names the reason.
import { Refusal } from "../api/client";
import { translated } from "../i18n";

type Say = (detail: string) => string;

const en = {
  required: () => "Fill this in.",
  number: () => "Write a number, such as 20 or 2.5.",
  whole: () => "Write a whole number, such as 20.",
  span: () => "Write a length of time, such as 90s, 20m or 1h30m.",
  above: (limit) => `Write a number above ${limit}.`,
  at_least: (limit) => `Write ${limit} or more.`,
  below: (limit) => `Write a number below ${limit}.`,
  at_most: (limit) => `Write ${limit} or less.`,
  too_long: (limit) => `That is too long. The limit is ${limit}.`,
  too_short: (limit) => `That is too short. It needs at least ${limit}.`,
  choice: (choices) => (choices ? `Choose one of: ${choices}.` : "Choose one of the options."),
  clock: () => "Write a time of day, such as 22:00 or 10pm.",
  moment: () => "Write a time, such as 07:00, 7am or 2h30m.",
  too_far: (days) => `Choose a time within the next ${days} days.`,
  path: () => "Write a full path, such as ~/code/shop.",
  folder: (path) => `There is no folder at ${path}. Choose one from the list, or write its full path.`,
  repository: (path) => `${path} is not in a git repository. Choose one from the list, or write its full path.`,
  address: (scheme) => `Write an address, such as ${scheme}://example.com.`,
  name: () => "Use letters, digits, dots and dashes, with no spaces.",
  form: () => "That is not in the form that this field takes. Check it for stray spaces and signs.",
  unknown: (name) => `There is nothing called “${name}” here.`,
  no_check: () => "Nothing merges unchecked. Write a command that tests the work, such as make test.",
  no_target: () => "Write the branch to merge into, such as main.",
  file_name: () => "Use up to 60 letters, digits, spaces, dots and dashes.",
  taken: () => "That name is taken. Choose another.",
  tools: () => "Put each pattern in brackets right after its tool, such as Read, Bash(git *).",
  schedule: () => "Write hourly, daily, weekly or monthly, or a cron expression such as 0 7 * * 1-5.",
  markup: () =>
    "The file would read part of this as a heading, a task, a priority or an unclosed code block. Reword it.",
  changed: () =>
    "This was changed elsewhere meanwhile, so nothing was saved. Close this and open it again to see the change. What you typed is kept.",
  read_only: (path) => `${path} is read-only.`,
  unwritable: () => "That is too long for a file, or is not text.",
} satisfies Record<string, Say>;

const words = translated<Record<keyof typeof en, Say>>(en, {
  required: () => "Заполните это поле.",
  number: () => "Введите число, например 20 или 2,5.",
  whole: () => "Введите целое число, например 20.",
  span: () => "Введите длительность, например 90s, 20m или 1h30m.",
  above: (limit) => `Введите число больше ${limit}.`,
  at_least: (limit) => `Введите ${limit} или больше.`,
  below: (limit) => `Введите число меньше ${limit}.`,
  at_most: (limit) => `Введите ${limit} или меньше.`,
  too_long: (limit) => `Слишком длинно. Предел: ${limit}.`,
  too_short: (limit) => `Слишком коротко. Нужно не меньше ${limit}.`,
  choice: (choices) => (choices ? `Выберите одно из: ${choices}.` : "Выберите один из вариантов."),
  clock: () => "Введите время суток, например 22:00.",
  moment: () => "Введите время, например 07:00 или 2h30m.",
  too_far: (days) => `Выберите время в пределах ближайших дней: ${days}.`,
  path: () => "Введите полный путь, например ~/code/shop.",
  folder: (path) => `Папки ${path} нет. Выберите папку из списка или введите полный путь.`,
  repository: (path) => `${path} не в репозитории git. Выберите репозиторий из списка или введите полный путь.`,
  address: (scheme) => `Введите адрес, например ${scheme}://example.com.`,
  name: () => "Используйте буквы, цифры, точки и дефисы, без пробелов.",
  form: () => "Поле ждёт значение другого вида. Проверьте, нет ли лишних пробелов и знаков.",
  unknown: (name) => `Здесь нет «${name}».`,
  no_check: () => "Без проверки ничего не сливается. Введите команду для проверки, например make test.",
  no_target: () => "Введите ветку, в которую сливать, например main.",
  file_name: () => "Не больше 60 букв, цифр, пробелов, точек и дефисов.",
  taken: () => "Это название занято. Выберите другое.",
  tools: () => "Шаблон пишется в скобках сразу после инструмента, например Read, Bash(git *).",
  schedule: () => "Введите hourly, daily, weekly, monthly или выражение cron, например 0 7 * * 1-5.",
  markup: () =>
    "В файле часть текста станет заголовком, задачей, приоритетом или незакрытым блоком кода. Измените его.",
  changed: () =>
    "Это уже изменили в другом месте, поэтому ничего не сохранено. Закройте и откройте снова, чтобы увидеть изменение. Ваш текст останется.",
  read_only: (path) => `${path} доступен только для чтения.`,
  unwritable: () => "Это слишком длинно для файла или не является текстом.",
});

/** A refusal that the panel makes itself. */
export const refusalOf = (field: string, reason: keyof typeof en) =>
  new Refusal({ error: words()[reason](""), field, reason });

/** The refusal in the user's language, or else in the daemon's own words. */
export function wordsFor({ message, reason, detail }: Refusal): string {
  return Object.hasOwn(en, reason) ? words()[reason as keyof typeof en](detail) : message;
}
