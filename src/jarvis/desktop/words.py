"""The desktop's own words, in English and Russian. Those of alerts come from the daemon."""

import time

from PySide6.QtCore import QLocale

_WORDS = {
    "permission": ("Permission", "Разрешение"),
    "question": ("Question", "Вопрос"),
    "plan": ("Plan", "План"),
    "failure": ("Failure", "Сбой"),
    "result": ("Result", "Результат"),
    "idle": ("Idle", "Свободна"),
    "working": ("Working", "Работает"),
    "waiting": ("Waiting", "Ждёт"),
    "done": ("Done", "Готово"),
    "limit": ("At its limit", "Лимит"),
    "error": ("Failed", "Ошибка"),
    "inbox": ("Inbox", "Входящие"),
    "sessions": ("Sessions", "Сессии"),
    "counts": ("{} waiting · {} working", "Ждут: {} · Работают: {}"),
    "offline": ("Jarvis is not running", "Jarvis не запущен"),
    "offline_hint": ("Your agents carry on. Enter starts it.", "Агенты продолжают работу. Enter запустит его."),
    "empty": ("Nothing needs you", "Никто вас не ждёт"),
    "empty_hint": ("Start an agent in any terminal, and it shows up here.", "Запустите агента в любом терминале."),
    "approve": ("Approve", "Разрешить"),
    "approve_session": ("For session", "На сессию"),
    "scope": ("For the session, also allows: {}", "На сессию также разрешает: {}"),
    "rest": ("Show the rest", "Показать дальше"),
    "deny": ("Deny", "Отклонить"),
    "answer": ("Answer", "Ответить"),
    "next": ("Next", "Далее"),
    "own": ("Own words", "Свой ответ"),
    "dismiss": ("Dismiss", "Убрать"),
    "reply": ("Reply", "Написать"),
    "send": ("Send", "Отправить"),
    "cancel": ("Cancel", "Отмена"),
    "open": ("Open", "Открыть"),
    "close": ("Close", "Закрыть"),
    "terminal": ("Terminal", "Терминал"),
    "browser": ("Browser", "Браузер"),
    "deny_hint": ("Tell the agent why (optional)", "Объясните агенту причину (необязательно)"),
    "own_hint": ("Your answer", "Ваш ответ"),
    "reply_hint": ("Your message. Shift+Enter starts a new line", "Ваше сообщение. Shift+Enter: новая строка"),
    "step": ("Question {} of {}", "Вопрос {} из {}"),
    "several": ("Pick any that apply", "Можно выбрать несколько"),
    "in_terminal": ("Only the terminal can answer this.", "Ответить можно только в терминале."),
    "too_long": ("It is too long to show here. Read it in the browser.", "Слишком длинно. Прочитайте в браузере."),
    "called_off": ("Not done: another key followed", "Отменено другой клавишей"),
    "approved": ("Approved", "Разрешено"),
    "denied": ("Denied", "Отклонено"),
    "answered": ("Answered", "Ответ отправлен"),
    "dismissed": ("Dismissed", "Убрано"),
    "delivered": ("Delivered", "Доставлено"),
    "queued": ("Queued", "В очереди"),
    "now": ("now", "сейчас"),
    "minutes": ("{}m", "{} мин"),
    "hours": ("{}h", "{} ч"),
    "days": ("{}d", "{} д"),
    "start": ("Start Jarvis", "Запустить Jarvis"),
    "quick_panel": ("Quick panel", "Быстрая панель"),
    "full_panel": ("Open in the browser", "Открыть в браузере"),
    "mute": ("Mute alerts", "Отключить уведомления"),
    "presenting": ("Presenting: hide previews", "Показ экрана: скрывать текст"),
    "test": ("Send a test alert", "Проверить уведомления"),
    "mute_speech": ("Mute speech", "Выключить речь"),
    "voice_test": ("Test the voice", "Проверить голос"),
    "awake": ("Keep awake", "Не давать уснуть"),
    "awake_auto": ("While agents work", "Пока агенты работают"),
    "awake_hours": ("For {} h", "На {} ч"),
    "awake_on": ("Until turned off", "Пока не выключу"),
    "awake_until": ("Keep awake: until {}", "Не давать уснуть: до {}"),
    "awake_now": ("Keep awake: on", "Не давать уснуть: включено"),
    "awake_off": ("Stop", "Выключить"),
    "autostart": ("Start at login", "Запускать при входе"),
    "reinstall": ("Reinstall the hooks", "Переустановить хуки"),
    "reinstalled": ("The hooks are in place", "Хуки установлены"),
    "no_agents": ("There is no agent to set up.", "Не найдено ни одного агента."),
    "settings": ("Settings…", "Настройки…"),
    "quit": ("Quit the tray", "Закрыть значок"),
    "listening": ("Listening", "Слушаю"),
    "to_session": ("to {}", "в сессию {}"),
    "to_panel": ("to the quick panel", "в быструю панель"),
    "to_field": ("to the focused window", "в активное окно"),
    "to_none": ("nothing will be sent", "без отправки"),
    "to_dialog": ("no typing while {} has a dialog open", "без ввода, пока в {} открыт диалог"),
    "transcribing": ("Transcribing", "Распознаю"),
    "assistant_waits": ("The assistant waits for you", "Ассистент ждёт вас"),
    "problem": ("That did not work", "Не получилось"),
    "hotkey_taken": (
        "The hotkey is not to be had: another program may hold it. Choose another as desktop.hotkey in the settings.",
        "Горячая клавиша недоступна: возможно, она занята. Выберите другую в настройке desktop.hotkey.",
    ),
}
_russian = False


def speak(language: str) -> None:
    global _russian
    _russian = language == "ru" or (language == "auto" and QLocale.system().language() == QLocale.Language.Russian)


def word(name: str, *values: object) -> str:
    """A kind or status from a newer daemon shows under its own name."""
    return _WORDS[name][_russian].format(*values) if name in _WORDS else name


def age(since: float) -> str:
    seconds = int(time.time() - since)
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    return next((word(unit, seconds // size) for unit, size in units if seconds >= size), word("now"))
