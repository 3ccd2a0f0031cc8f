import { translated } from "../i18n";

const en = {
  welcome: "Welcome to Jarvis",
  intro: "Four steps, and you will know at a glance which agent needs you.",
  progress: (done: number, all: number) => `${done} of ${all} done`,
  done: "Done",
  toDo: "To do",
  close: "Put the guide away",
  steps: {
    set_up: ["Connect your agents", "Jarvis adds its hooks to the agents that you have. You see every change first."],
    session: [
      "Start a session",
      "Start an agent, such as `claude`, in any terminal, and it appears here. Those already running appear too.",
    ],
    answer: [
      "Answer a request",
      "When an agent asks for permission, it comes to the inbox. Press `A` to approve or `D` to deny.",
    ],
    alert: ["Try an alert", "Jarvis tells you once when an agent needs you, at the desk and then on your phone."],
  },
  noAgents: "No agent was found. Install one, such as Claude Code or Codex, or look around with `jarvis demo`.",
  connected: "Connected",
  notConnected: "Not connected",
  review: "Review and set up…",
  setUpTitle: "Set Jarvis up",
  setUp: "Set up",
  isSetUp: "Jarvis is set up",
  options: {
    statusline: "Show quota, cost and waiting sessions in the statusline",
    "task-tools": "Turn on the agents' task lists, for the task board",
  },
  writes: "What setup writes",
  backups: (folder: string) =>
    `Your own entries stay, and your files are first copied to \`${folder}\`. Codex is told to trust Jarvis's hooks alone. \`jarvis teardown\` undoes it all.`,
  alertSettings: "Alert settings",
  health: "Health",
  healthy: "Every check passes.",
  recheck: "Check again",
  service: "Start at login",
  serviceOn: "Jarvis starts at login.",
  serviceOff: "Jarvis does not start at login.",
  serviceHelp: (path: string) => `This writes ${path}. The service takes over at the next login.`,
  install: "Install",
};

export const w = translated(en, {
  welcome: "Добро пожаловать в Jarvis",
  intro: "Четыре шага, и вы с одного взгляда увидите, какому агенту вы нужны.",
  progress: (done, all) => `Готово: ${done} из ${all}`,
  done: "Готово",
  toDo: "Не сделано",
  close: "Убрать подсказки",
  steps: {
    set_up: [
      "Подключите агентов",
      "Jarvis добавит свои хуки в установленных агентов. Сначала вы увидите все изменения.",
    ],
    session: [
      "Начните сессию",
      "Запустите агента, например `claude`, в любом терминале, и сессия появится здесь. Уже открытые тоже появятся.",
    ],
    answer: [
      "Ответьте на запрос",
      "Запрос разрешения приходит во входящие. Нажмите `A`, чтобы разрешить, или `D`, чтобы отклонить.",
    ],
    alert: [
      "Проверьте уведомление",
      "Jarvis сообщает один раз, когда вы нужны агенту: на компьютере, а затем на телефоне.",
    ],
  },
  noAgents: "Агенты не найдены. Установите, например, Claude Code или Codex либо осмотритесь с помощью `jarvis demo`.",
  connected: "Подключён",
  notConnected: "Не подключён",
  review: "Посмотреть и настроить…",
  setUpTitle: "Настройка Jarvis",
  setUp: "Настроить",
  isSetUp: "Jarvis настроен",
  options: {
    statusline: "Показывать лимиты, стоимость и ждущие сессии в строке состояния",
    "task-tools": "Включить списки задач агентов для доски задач",
  },
  writes: "Что будет записано",
  backups: (folder) =>
    `Ваши записи останутся, а файлы сначала скопируются в \`${folder}\`. Codex станет доверять только хукам Jarvis. \`jarvis teardown\` всё отменяет.`,
  alertSettings: "Настройки уведомлений",
  health: "Состояние",
  healthy: "Все проверки пройдены.",
  recheck: "Проверить снова",
  service: "Запускать при входе",
  serviceOn: "Jarvis запускается при входе в систему.",
  serviceOff: "Jarvis не запускается при входе в систему.",
  serviceHelp: (path) => `Будет записан файл ${path}. Служба начнёт работу при следующем входе.`,
  install: "Установить",
});
