"""The inbox and the sessions in a list, above the chosen one in full."""

import asyncio
import base64
import threading
import time
from collections.abc import Iterable
from typing import Any

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from jarvis.cli.rules import coverage_lines
from jarvis.cli.watch_app import text
from jarvis.cli.watch_app.prompt import Prompt
from jarvis.cli.watch_app.text import Json
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.printable import plain

_FRAME_SECONDS = 0.1
_CLOCK_SECONDS = 1
_SETTLE_SECONDS = 0.5  # a key that was meant for one request must not answer the one that took its place
_MESSAGES = 60
_DIFF_BYTES = 300_000
_SCOPES: dict[str, Json] = {"p": {}, "h": {"minutes": 60}, "a": {"project": None}}
_CHOICES = ("approve", "deny", "answer", "dismiss")


class Watch(App[None]):
    CSS = """
    #counts { height: 1; }
    OptionList, OptionList:focus { height: auto; max-height: 40%; border: none; padding: 0; }
    OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
    #page { height: 1fr; border-top: solid ansi_bright_black; scrollbar-size-vertical: 1; }
    """
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "OptionList"
    BINDINGS = [
        Binding("a", "approve", "approve"),
        Binding("A", "always", "always"),
        Binding("d", "deny", "deny"),
        Binding("n", "answer", "answer"),
        Binding("r", "reply", "reply"),
        Binding("e", "dismiss", "dismiss"),
        Binding("c", "view('conversation')", "chat"),
        Binding("v", "view('diff')", "diff"),
        Binding("slash", "filter", "filter"),
        Binding("question_mark", "keys", "keys"),
        Binding("q,ctrl+c", "quit", "quit"),
        Binding("t", "jump", "jump to its terminal", show=False),
        Binding("x", "mark", "mark, to approve several", show=False),
        Binding("j", "move(1)", "down", show=False),
        Binding("k", "move(-1)", "up", show=False),
        Binding("space", "page(1)", "page down", show=False),
        Binding("b", "page(-1)", "page up", show=False),
    ]

    def __init__(self, client: Client, events: Iterable[object]) -> None:
        super().__init__()
        self._client = client
        self._events = events
        self._changed = threading.Event()
        self._items: dict[str, Json] = {}
        self._sessions: dict[str, Json] = {}
        self._marked: dict[str, Json] = {}
        self._filter = ""
        self._view = ""
        self._shown: tuple[object, ...] = ()
        self._shown_at = 0.0
        self._item: Json = {}
        self._session: Json = {}
        self._counts = Static(id="counts")
        self._list = OptionList()
        self._content = Static()
        self._page = VerticalScroll(self._content, id="page")

    def compose(self) -> ComposeResult:
        yield from (self._counts, self._list, self._page, Footer(compact=True))

    def on_mount(self) -> None:
        self.theme = "ansi-dark"  # the terminal's own colours
        threading.Thread(target=self._listen, daemon=True).start()
        self._keep_current()

    def on_option_list_option_highlighted(self) -> None:
        self._present()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Offer only the keys that the chosen row can take."""
        if action == "approve" and self._marked:
            return True
        if action in _CHOICES:
            return action in self._item.get("choices", ())
        if action == "always":
            return bool(self._item.get("project_folder"))
        if action == "mark":
            return self._item.get("kind") == "permission" and self._item["risk"] != "destructive"
        if action in ("reply", "view", "jump"):
            return bool(self._session)
        return True

    def action_move(self, step: int) -> None:
        if step > 0:
            self._list.action_cursor_down()
        else:
            self._list.action_cursor_up()

    def action_page(self, direction: int) -> None:
        self._page.scroll_relative(y=direction * (self._page.size.height - 1), animate=False)

    def action_view(self, name: str) -> None:
        self._view = "" if self._view == name else name
        self._present()

    def action_keys(self) -> None:
        keys = (each for each in self.BINDINGS if isinstance(each, Binding))
        lines = (f"{self.get_key_display(each).partition(',')[0]:>6}  {each.description}" for each in keys)
        self.push_screen(Prompt("\n".join(lines), "Enter closes this."))

    def action_mark(self) -> None:
        if not self._marked.pop(self._item["id"], None) and self._was_seen():
            self._marked[self._item["id"]] = self._item
        self._fill()

    @work
    async def action_approve(self) -> None:
        items = list(self._marked.values())
        self._marked.clear()
        if not items and self._was_seen():
            items = [self._item]
        for item in items:
            await self._act("inbox.approve", id=item["id"], fingerprint=item["fingerprint"])

    @work
    async def action_always(self) -> None:
        if not self._was_seen():
            return
        wanted = {"request": self._item["id"], "project": self._item["project_folder"]}
        coverage = await self._act("rules.preview", **wanted)
        if coverage:
            hint = "p: this project, h: for an hour, a: all projects."
            scope = await self.push_screen_wait(Prompt("\n".join(coverage_lines(coverage)), hint))
            if scope in _SCOPES:
                await self._act("rules.add", **(wanted | _SCOPES[scope]))

    @work
    async def action_deny(self) -> None:
        item = self._item
        reason = await self.push_screen_wait(Prompt(f"Deny {plain(item['summary'])}", "A reason, if you like."))
        if reason is not None:
            await self._act("inbox.deny", id=item["id"], reason=reason)

    @work
    async def action_answer(self) -> None:
        item = self._item
        typed = []
        for question in item["questions"]:
            answer = await self.push_screen_wait(Prompt(text.question_text(question), "Numbers, or your own words."))
            if not answer:
                return
            typed.append(answer)
        await self._act("inbox.answer", id=item["id"], typed=typed)

    @work
    async def action_reply(self) -> None:
        session = self._session
        question = plain(f"Reply to {session['project']}: {session['title'] or session['id']}")
        reply = await self.push_screen_wait(Prompt(question, "Enter sends it."))
        while reply and not await self._act("sessions.reply", session=session["id"], text=reply):
            reply = await self.push_screen_wait(Prompt(question, "Enter sends it.", reply))

    @work
    async def action_dismiss(self) -> None:
        await self._act("inbox.dismiss", id=self._item["id"])

    @work
    async def action_jump(self) -> None:
        await self._act("sessions.jump", session=self._session["id"])

    @work
    async def action_filter(self) -> None:
        words = await self.push_screen_wait(Prompt("Filter", "Words that a row must hold.", self._filter))
        self._filter = words or ""
        self._fill()

    def _was_seen(self) -> bool:
        """Return whether the chosen request has been on the screen, and a destructive one down to its end."""
        if self._view or time.monotonic() - self._shown_at < _SETTLE_SECONDS:
            self.notify("Look at the request first, then press the key again.", timeout=2)
            return False
        if self._item.get("risk") == "destructive" and self._page.scroll_y < self._page.max_scroll_y:
            self.notify("This is destructive. Press Space to read it to its end.", severity="warning")
            return False
        return bool(self._item)

    async def _act(self, action: str, **params: Any) -> Any:
        """Run an action and show how it went. Return None if it failed."""
        try:
            result = await asyncio.to_thread(self._client.call, action, **params)
        except JarvisError as error:
            self.notify(plain(str(error)), severity="error", markup=False)
            return None
        if isinstance(result, str):
            seconds = 2
            if action == "sessions.jump":  # it can be a command to copy
                seconds = 15
            self.notify(plain(result), timeout=seconds, markup=False)
        return result

    def _listen(self) -> None:
        for _ in self._events:
            self._changed.set()

    @work
    async def _keep_current(self) -> None:
        while True:
            self._changed.clear()
            try:
                items = await asyncio.to_thread(self._client.call, "inbox.list")
                sessions = await asyncio.to_thread(self._client.call, "sessions.list")
            except JarvisError as error:
                self._counts.update(Text(plain(str(error)), "red"))
            else:
                self._items = {item["id"]: item for item in items}
                self._sessions = {session["id"]: session for session in sessions}
                self._fill()
            await asyncio.sleep(_FRAME_SECONDS)
            await asyncio.to_thread(self._changed.wait, _CLOCK_SECONDS)

    def _fill(self) -> None:
        """Draw the list again, and keep the chosen row chosen."""
        self._marked = {name: item for name, item in self._marked.items() if name in self._items}
        statuses = [session["status"] for session in self._sessions.values()]
        counts = [f"{statuses.count(status)} {status}" for status in ("waiting", "working", "done")]
        if self._filter:
            counts.append(f"filter: {self._filter}")
        if self._marked:
            counts.append(f"a approves {len(self._marked)} marked")
        self._counts.update(Text.assemble(("Jarvis  ", "bold"), " · ".join(counts)))
        options = [
            *self._section("Inbox", {name: text.item_row(item) for name, item in self._items.items()}),
            *self._section("Sessions", {name: text.session_row(each) for name, each in self._sessions.items()}),
        ]
        names = [option.id for option in options]
        if names == [option.id for option in self._list.options]:
            for index, option in enumerate(options):
                self._list.replace_option_prompt_at_index(index, option.prompt)
        else:
            chosen = self._chosen()
            self._list.set_options(options)
            if chosen and chosen in names:
                self._list.highlighted = names.index(chosen)
            elif options:
                self._list.highlighted = 1
        self._present()

    def _section(self, title: str, rows: dict[str, Text]) -> list[Option]:
        options = []
        for name, row in rows.items():
            if all(word in row.plain.casefold() for word in self._filter.casefold().split()):
                options.append(Option(Text.assemble("* " if name in self._marked else "  ", row), name))
        if not options:
            return []
        return [Option(Text(title, "bold"), disabled=True), *options]

    def _chosen(self) -> str | None:
        option = self._list.highlighted_option
        return option.id if option else None

    def _present(self) -> None:
        """Show the chosen row in full, unless that is already on the screen."""
        name = self._chosen() or ""
        if self._shown and self._shown[0] != name:
            self._view = ""
        self._item = self._items.get(name, {})
        self._session = self._sessions.get(self._item.get("session", name), {})
        is_request = bool(self._item) and not self._view
        shown = (name, self._view, self._item if is_request else self._session.get("transcript_size"))
        if shown == self._shown:
            return
        follows = shown[:2] != self._shown[:2] or self._page.scroll_y >= self._page.max_scroll_y
        self._shown = shown
        self._shown_at = time.monotonic()
        self.refresh_bindings()
        if is_request:
            self._content.update(text.item_page(self._item))
            self._page.scroll_home(animate=False)
        elif self._session:
            self._load(shown, follows=follows)
        elif self._filter:
            self._content.update("Nothing fits the filter. Press / to change it.")
        else:
            self._content.update("No sessions. Start an agent in any terminal, or try `jarvis demo`.")

    @work(exclusive=True, group="page")
    async def _load(self, shown: tuple[object, ...], *, follows: bool) -> None:
        is_diff = self._view == "diff"
        try:
            page = await asyncio.to_thread(self._diff if is_diff else self._conversation, self._session)
        except JarvisError as error:
            page = Text(plain(str(error)), "red")
        if shown == self._shown:
            self._content.update(page)
            if follows and is_diff:
                self._page.scroll_home(animate=False)
            elif follows:
                self._page.scroll_end(animate=False)

    def _conversation(self, session: Json) -> Text:
        page = self._client.call("sessions.conversation", session=session["id"], limit=_MESSAGES)
        return text.conversation_page(session, page["messages"])

    def _diff(self, session: Json) -> Text:
        patch = base64.b64decode(self._client.call("review.patch", name=session["id"], scope="branch")["base64"])
        page = text.diff_page(patch[:_DIFF_BYTES].decode(errors="replace") or "Nothing has changed.")
        if len(patch) > _DIFF_BYTES:
            page.append("\nThe rest is left out. `jarvis diff` prints all of it.", "yellow")
        return page
