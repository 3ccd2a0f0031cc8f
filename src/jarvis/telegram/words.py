"""The bot's own words, in English and Russian."""

from collections.abc import Callable

Words = Callable[..., str]
"""Takes a phrase's name, and then its values."""

_WORDS = {
    "help": (
        "/status: who needs you\n/inbox: the open requests\n/usage: today's cost\n/quota: what is left\n"
        "/chiefs: the chiefs at work\n/chief TEXT: tell the chief\n/report: the morning report\n"
        "/stop: stop the whole fleet\nReply to a message to answer it, or to talk to its session.",
        "/status: кто вас ждёт\n/inbox: открытые запросы\n/usage: расход за сегодня\n/quota: остаток лимитов\n"
        "/chiefs: шефы в работе\n/chief ТЕКСТ: написать шефу\n/report: утренний отчёт\n"
        "/stop: остановить весь флот\nОтветьте на сообщение, чтобы закрыть вопрос или написать в его сессию.",
    ),
    "paired": ("Paired.", "Бот подключён."),
    "session": ("A session", "Сессия"),
    "folder": ("In {}", "В папке {}"),
    "approve": ("Approve", "Разрешить"),
    "deny": ("Deny", "Отклонить"),
    "dismiss": ("Dismiss", "Убрать"),
    "send": ("Send", "Отправить"),
    "hidden": (
        "Part of this is cut or hidden, so it cannot be approved here. Use the panel.",
        "Часть текста обрезана или скрыта, поэтому разрешить можно только в панели.",
    ),
    "answer one": ("Reply to this message with your answer.", "Ответьте на это сообщение."),
    "answer each": (
        "Reply to this message with your answer, one line for each question.",
        "Ответьте на это сообщение: по строке на каждый вопрос.",
    ),
    "expired": (
        "That button has expired. /inbox shows what is open.",
        "Кнопка устарела. Открытые запросы покажет /inbox.",
    ),
    "changed": (
        "That request is no longer open, or has changed. Nothing was sent.",
        "Запрос уже закрыт или изменился. Ничего не отправлено.",
    ),
    "stale": (
        "That message came while Jarvis was away, so nothing was done. Send it again if it still holds.",
        "Сообщение пришло, пока Jarvis не работал, и не выполнено. Если оно ещё в силе, отправьте его снова.",
    ),
    "more": ("And {} more.", "И ещё {}."),
    "nothing": ("Nothing needs you.", "Вас ничто не ждёт."),
    "for whom": (
        "Reply to one of Jarvis's messages, so that it knows who this is for.",
        "Ответьте на одно из сообщений бота, чтобы он знал, кому это передать.",
    ),
    "too long": ("That voice note is too long.", "Голосовое сообщение слишком длинное."),
    "unheard": ("Nothing was heard in that.", "Речи в нём не слышно."),
    "heard": ("Heard: {}", "Распознано: {}"),
    "today": ("Today: {:,} requests, {}.", "За сегодня запросов: {}, {}."),
    "cost": ("${:.2f} at API prices", "${:.2f} в ценах API"),
    "unpriced": ("unpriced", "цена неизвестна"),
    "some unpriced": (", and some with no price", ", не считая запросов без цены"),
    "no quota": ("No quota has been read yet.", "Данных о лимитах пока нет."),
    "five_hour": ("five-hour", "пять часов"),
    "seven_day": ("seven-day", "неделя"),
    "used": ("{:g}% used, {} min ago", "израсходовано {:g}%, {} мин назад"),
    "reset": ("reset since it was read", "сброшен после замера"),
    "no chiefs": ("No chiefs.", "Шефов нет."),
    "told": ("Queued for chief {}.", "В очереди для шефа {}."),
    "fleet is stopped": (
        "The fleet is stopped, and all its work is kept. `jarvis fleet start` lets it go on.",
        "Флот остановлен, вся работа сохранена. Продолжить: `jarvis fleet start`.",
    ),
    "no sessions": ("No sessions.", "Сессий нет."),
    "count": ("{} {}", "{1} — {0}"),
    "fleet": ("Fleet: {}", "Флот: {}"),
    "stopped fleet": ("Fleet (stopped): {}", "Флот (остановлен): {}"),
}
# Kinds, states and outcomes. In English each is its own name.
_TERMS = {
    "permission": "нужно разрешение",
    "question": "вопрос",
    "plan": "план",
    "failure": "сбой",
    "result": "итог",
    "idle": "простой",
    "working": "в работе",
    "waiting": "ожидание",
    "done": "готово",
    "limit": "лимит",
    "error": "ошибка",
    "queued": "в очереди",
    "judging": "у судьи",
    "ready": "к слиянию",
    "checking": "проверка",
    "review": "на ревью",
    "merged": "слито",
    "parked": "отложено",
    "cancelled": "отменено",
    "thinking": "думает",
    "stopped": "остановлен",
    "approved": "разрешено",
    "denied": "отклонено",
    "answered": "ответ отправлен",
    "dismissed": "убрано",
    "delivered": "доставлено",
    "listening": "ждёт новостей",
}


def words_in(*, russian: bool) -> Words:
    def word(name: str, *values: object) -> str:
        if name in _WORDS:
            return _WORDS[name][russian].format(*values)
        return _TERMS.get(name, name) if russian else name

    return word
