"""Leading the user to a page or a session of the panel: on request, and by the links under an answer."""

import asyncio
import re
from typing import Literal, get_args
from urllib.parse import quote

from jarvis.assistant import choosing
from jarvis.assistant.events import AssistantLink
from jarvis.assistant.turn import Call, Turn
from jarvis.core.commands import browse
from jarvis.core.languages import Phrases
from jarvis.harness.model import Session

PanelPage = Literal[
    "inbox",
    "sessions",
    "workspaces",
    "rules",
    "runs",
    "agents",
    "todos",
    "builds",
    "statistics",
    "fleet",
    "chief",
    "shift",
    "assistant",
    "memory",
    "voice",
    "models",
    "search",
    "usage",
    "quota",
    "activity",
    "devices",
    "settings",
    "guide",
]

_PAGES_OF_INTENTS: dict[str, tuple[PanelPage, ...]] = {"status": ("inbox",), "usage": ("usage", "quota")}
_MOST_LINKS = 3
_LONGEST_REQUEST = 120


async def open_if_asked(call: Call, turn: Turn) -> bool:
    """Open the page or the session that the user asked for in so many words, and return whether they did."""
    phrases = Phrases("opening", turn.language)
    words = " ".join(re.findall(r"[\w'-]+", turn.exchange.heard[:_LONGEST_REQUEST].lower()))
    request = re.fullmatch(phrases("request"), words)
    if not request:
        return False
    turn.is_for("open")
    kind = request["kind"] or request["kind_first"]
    # "Show me usage" asks for a figure, and "open settings" or "open notes" may mean an app.
    if request["show"] and not kind:
        return False
    name = request["name"]
    page = next((page for page in get_args(PanelPage) if name in phrases(page).lower().split(", ")), None)
    if page and (kind or turn.on_page or page != "settings"):
        await lead_to(call, turn, link_to_page(turn, page))
        return True
    if not kind and not turn.on_page:
        return False
    sessions = choosing.named(await call("sessions.list"), name)
    live = [session for session in sessions if session.status != "ended" and not session.parent]
    turn.sessions.update(session.id for session in live)
    if len(live) == 1:
        await lead_to(call, turn, link_to_session(live[0]))
    elif live:
        turn.tell("which")
        for session in live:
            turn.link(link_to_session(session))
    return bool(live)


async def lead_to(call: Call, turn: Turn, link: AssistantLink) -> None:
    """Have the page that asked go to a link. A request from elsewhere opens it in this machine's browser."""
    turn.tell("opening", link.title, aloud=False)
    turn.link(link, opens=True)
    if not turn.on_page:
        address = await call("daemon.url")
        await asyncio.to_thread(browse, f"{address.url}#/{link.page}/{quote(link.id, safe='')}".removesuffix("/"))


async def add_links(call: Call, turn: Turn) -> None:
    """Link an answer to the pages and sessions that it is about, and offer to decide their requests."""
    for page in _PAGES_OF_INTENTS.get(turn.exchange.intent, ()):
        turn.link(link_to_page(turn, page))
    if len(turn.sessions) <= _MOST_LINKS:  # an answer that has read of many is about none of them
        for session in await call("sessions.list"):
            if session.id in turn.sessions:
                turn.link(link_to_session(session))
    if turn.exchange.intent in ("status", "session.summary"):
        asking = [item for item in await call("inbox.list") if "approve" in item.choices and item.project]
        projects = [item.project for item in asking if not turn.sessions or item.session in turn.sessions]
        for project in list(dict.fromkeys(projects))[:_MOST_LINKS]:
            words = turn.words("offer approval", project)
            turn.link(AssistantLink(f"{words}…", say=words))


def link_to_page(turn: Turn, page: PanelPage) -> AssistantLink:
    return AssistantLink(Phrases("opening", turn.language)(page).partition(",")[0], page)


def link_to_session(session: Session) -> AssistantLink:
    title = ": ".join(filter(None, (session.project or session.harness, session.title)))
    return AssistantLink(title, "sessions", session.id)
