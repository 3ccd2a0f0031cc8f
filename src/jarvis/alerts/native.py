"""The operating system's own notifications, for when the desktop program is not there to show its toasts."""

import asyncio
import contextlib
import html
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

from jarvis.alerts.model import Alert, Channel, Place
from jarvis.alerts.policy import WAITING
from jarvis.alerts.wording import phrases_for
from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.locks import is_held

OnPress = Callable[[Alert, str], None]

_SERVICE = "org.freedesktop.Notifications"
_PATH = "/org/freedesktop/Notifications"
_ANSWER_SECONDS = 5
_APPROVABLE_CHARACTERS = 40  # a server may cut the body to one line, and a command is approved only if all of it shows
_APPLESCRIPT = "on run {t, s, m}\ndisplay notification m with title t subtitle s\nend run"


def native_notifications(context: Context, on_press: OnPress, resources: contextlib.AsyncExitStack) -> Channel:
    """Return this system's channel. Any connection that it opens is closed with `resources`."""
    if sys.platform == "darwin":
        return MacNotifications(context)
    return FreedesktopNotifications(context, on_press, resources)


class _Native:
    name = "notifications"
    place: Place = "desk"

    def __init__(self, context: Context) -> None:
        self._context = context

    def is_on(self) -> bool:
        return self._context.settings.current().alerts.native and not is_held(self._context.home.desktop_lock)


class MacNotifications(_Native):
    """Notifications on macOS. AppleScript's cannot be withdrawn, so terminal-notifier is used if it is installed."""

    async def show(self, alert: Alert) -> str | None:
        # Both programs would read text that starts with a dash or a bracket as an option or a list.
        title, facts, body = (f"\u200b{text}" for text in (alert.title, alert.facts, alert.body))
        if not shutil.which("terminal-notifier"):
            await asyncio.to_thread(run, "osascript", "-e", _APPLESCRIPT, title, facts, body)
            return None
        options = ("-group", alert.id, "-title", title, "-subtitle", facts, "-message", body)
        await asyncio.to_thread(run, "terminal-notifier", *options)
        return alert.id

    async def withdraw(self, handle: str) -> None:
        await asyncio.to_thread(run, "terminal-notifier", "-remove", handle)


class FreedesktopNotifications(_Native):
    def __init__(self, context: Context, on_press: OnPress, resources: contextlib.AsyncExitStack) -> None:
        super().__init__(context)
        self._on_press = on_press
        self._resources = resources
        self._router: Any = None
        self._shown: dict[str, Alert] = {}

    async def show(self, alert: Alert) -> str | None:
        phrase = phrases_for(self._context.settings.current())
        capabilities = (await self._call(_SERVICE, "GetCapabilities")).body[0]
        body = alert.details
        if "body-markup" in capabilities:
            body = html.escape(body, quote=False)
        buttons = []
        if "actions" in capabilities:
            if alert.session:
                buttons += ["default", phrase("open")]
            if alert.approvable and len(alert.body) <= _APPROVABLE_CHARACTERS:
                buttons += ["approve", phrase("approve")]
        timeout = -1  # the server's default
        if alert.kind in WAITING:
            timeout = 0  # a request stays until it is answered
        reply = await self._call(
            _SERVICE,
            "Notify",
            "susssasa{sv}i",
            "Jarvis",
            0,
            "utilities-terminal",
            alert.title,
            body,
            buttons,
            {"suppress-sound": ("b", alert.discreet)},
            timeout,
        )
        handle = _handle(reply)
        self._shown[handle] = alert
        return handle

    async def withdraw(self, handle: str) -> None:
        self._shown.pop(handle, None)
        server, number = handle.split()  # a server that has restarted has another name, and its own numbers
        await self._call(server, "CloseNotification", "u", int(number))

    async def _call(self, server: str, method: str, signature: str | None = None, *arguments: object) -> Any:
        from jeepney import DBusAddress, MessageType, new_method_call

        message = new_method_call(DBusAddress(_PATH, server, _SERVICE), method, signature, arguments)
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                self._router = self._router or await self._connect()
                reply = await self._router.send_and_get_reply(message)
        except Exception as error:  # the library raises many unrelated kinds for a bus that is missing or has gone
            self._router = None
            if isinstance(error, FileNotFoundError | KeyError):
                raise JarvisError("There is no desktop here: the daemon found no session bus.") from error
            raise JarvisError(f"The desktop's session bus did not answer: {error!r}") from error
        if reply.header.message_type == MessageType.error:
            raise JarvisError(f"The desktop's notification service refused: {' '.join(map(str, reply.body))}")
        return reply

    async def _connect(self) -> Any:
        from jeepney import MatchRule, message_bus
        from jeepney.io.asyncio import DBusRouter, open_dbus_connection

        default = f"unix:path={os.environ.get('XDG_RUNTIME_DIR', '')}/bus"
        connection = await open_dbus_connection(os.environ.get("DBUS_SESSION_BUS_ADDRESS") or default)
        router = DBusRouter(connection)
        rule = MatchRule(type="signal", interface=_SERVICE, member="ActionInvoked")
        listener = asyncio.create_task(self._listen(router.filter(rule, bufsize=20).queue))

        async def close() -> None:
            listener.cancel()
            with contextlib.suppress(OSError, EOFError):
                await router.__aexit__(None, None, None)
            with contextlib.suppress(OSError):
                await connection.close()

        self._resources.push_async_callback(close)
        await router.send_and_get_reply(message_bus.AddMatch(rule))
        return router

    async def _listen(self, presses: asyncio.Queue[Any]) -> None:
        while True:
            signal = await presses.get()
            alert = self._shown.get(_handle(signal))  # the sender is part of the handle, so only the server counts
            if alert:
                self._on_press(alert, signal.body[1])


def _handle(message: Any) -> str:
    from jeepney import HeaderFields

    return f"{message.header.fields[HeaderFields.sender]} {message.body[0]}"
