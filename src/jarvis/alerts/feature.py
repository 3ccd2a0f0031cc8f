"""Alerts in the daemon: asks the policy whenever something changes, and passes its decisions on."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Coroutine, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.alerts import subjects
from jarvis.alerts.delivery import Courier
from jarvis.alerts.model import Alert, AlertChanged, AlertRaised, AlertTested, AlertWithdrawn, Channel, Place
from jarvis.alerts.native import FreedesktopNotifications, MacNotifications
from jarvis.alerts.policy import Telling, after_sleep, decide, is_quiet
from jarvis.alerts.push import Push
from jarvis.alerts.wording import Subject, compose
from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.locks import is_held
from jarvis.core.preferences import SettingsChanged
from jarvis.core.settings.alerts import AlertField
from jarvis.sessions.events import InboxChanged, InboxClosed, InboxOpened
from jarvis.sessions.tracker import Tracker

_LOOK_SECONDS = 5
_SLEEP_SECONDS = 30  # a longer gap between two looks means that the machine slept
_GATHER_SECONDS = 2  # after sleep, for what the agents have to report
_NEWS_SECONDS = 12 * 3600
_TEST_SECONDS = 8


class ChannelState(Struct, frozen=True):
    name: str
    place: Place
    on: bool
    error: str | None


class AlertsState(Struct, frozen=True):
    """`quiet`: it is within the quiet hours now."""

    muted: bool
    quiet: bool
    presenting: bool
    channels: list[ChannelState]
    alerts: list[Alert]


class Preview(Params, frozen=True):
    fields: Annotated[tuple[AlertField, ...] | None, Meta(description="In place of the saved ones.")] = None


class Alerts(Feature):
    def __init__(
        self, context: Context, tracker: Tracker, run_action: RunAction, channels: Sequence[Channel] = ()
    ) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._run_action = run_action
        self._resources = contextlib.AsyncExitStack()
        native: Channel = (
            MacNotifications(context)
            if sys.platform == "darwin"
            else FreedesktopNotifications(context, self._on_press, self._resources)
        )
        self._couriers = [Courier(channel, context.journal) for channel in (native, Push(context), *channels)]
        self._told = context.journal.load("alerts", list[Telling]).get("told", [])
        self._standing = context.journal.load("alert", Alert)
        self._news: list[Subject] = []
        self._changed = asyncio.Event()
        self._errands: set[asyncio.Task[None]] = set()

    @action("alerts.state", "read")
    async def state(self, params: Params) -> AlertsState:
        """The alerts that stand, what holds new ones back, and the health of each channel."""
        settings = self.context.settings.current().alerts
        channels = [
            ChannelState(c.channel.name, c.channel.place, c.channel.is_on(), c.problem()) for c in self._couriers
        ]
        channels.append(ChannelState("toasts", "desk", is_held(self.context.home.desktop_lock), None))
        quiet = is_quiet(settings, time.time())
        return AlertsState(settings.muted, quiet, settings.presenting, channels, list(self._standing.values()))

    @action("alerts.preview", "read")
    async def preview(self, params: Preview) -> Alert:
        """An example alert, as the settings would word it."""
        return self._example("desk", params.fields)

    @action("alerts.test", "control")
    async def test(self, params: Params) -> list[ChannelState]:
        """Send an example alert through each channel that is on, muted or not, and say how each fared."""
        alert, journal = self._example("desk"), self.context.journal
        journal.emit(AlertRaised(alert))
        journal.commit()
        self._errand(self._end_test(alert))
        for courier in (courier for courier in self._couriers if courier.channel.is_on()):
            try:
                handle, courier.error = await courier.show(self._example(courier.channel.place)), None
            except JarvisError as error:
                handle, courier.error = None, str(error)
            if handle:
                self._errand(self._withdraw_later(courier, handle))
        channels = (await self.state(params)).channels
        if any(channel.on and not channel.error for channel in channels):
            journal.emit(AlertTested())
            journal.commit()
        return channels

    async def run(self) -> None:
        async with self._resources, asyncio.TaskGroup() as tasks:
            self._resources.callback(self.context.journal.listen(self._on_event))
            for courier in self._couriers:
                tasks.create_task(courier.run())
            looked_at, settings, next_at = time.time(), None, None
            while True:
                if slept := time.time() - looked_at > _SLEEP_SECONDS:
                    await asyncio.sleep(_GATHER_SECONDS)
                looked_at = time.time()
                inputs = (current := self.context.settings.current().alerts, is_quiet(current, looked_at))
                if slept or self._changed.is_set() or inputs != settings or (next_at and looked_at >= next_at):
                    self._changed.clear()
                    settings, next_at = inputs, self._decide(looked_at, slept=slept)
                await pause_for(self._changed, min(next_at - looked_at, _LOOK_SECONDS) if next_at else _LOOK_SECONDS)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, InboxOpened | InboxChanged | InboxClosed | SettingsChanged):
            self._changed.set()
        elif news := subjects.from_news(event, self._tracker, self.context.settings, time.time()):
            self._news.append(news)
            self._changed.set()

    def _decide(self, now: float, *, slept: bool) -> float | None:
        settings, journal = self.context.settings.current(), self.context.journal
        self._news = [news for news in self._news if now - news.need.opened_at < _NEWS_SECONDS]
        known = {subject.need.id: subject for subject in (*subjects.from_inbox(self._tracker), *self._news)}
        needs = [subject.need for subject in known.values()]
        retold = after_sleep(self._told, needs) if slept else []
        decision = decide([telling for telling in self._told if telling not in retold], needs, settings.alerts, now)
        revealing = [
            a.id for a in self._standing.values() if settings.alerts.presenting and a.place == "desk" and not a.discreet
        ]
        for name in (*revealing, *(telling.id for telling in (*retold, *decision.withdrawn))):
            if self._standing.pop(name, None):
                journal.put("alert", name, None)
                journal.emit(AlertWithdrawn(name))
        self._reword(decision.told, known)
        for telling in decision.raised:
            self._standing[telling.id] = alert = compose(telling, [known[name] for name in telling.needs], settings)
            journal.put("alert", alert.id, alert)
            journal.emit(AlertRaised(alert))
        if decision.told != self._told:
            self._told = decision.told
            journal.put("alerts", "told", self._told)
        journal.commit()
        for courier in self._couriers:
            courier.want(self._standing)
        return decision.next_at

    def _reword(self, told: list[Telling], known: dict[str, Subject]) -> None:
        """An alert must not count what has been answered, or offer Approve for a command that it no longer shows."""
        settings, journal = self.context.settings.current(), self.context.journal
        for telling in told:
            if (old := self._standing.get(telling.id)) and not old.discreet:
                new = compose(telling, [known[name] for name in telling.needs if name in known], settings)
                if replace(new, facts=old.facts) != old:
                    self._standing[new.id] = new
                    journal.put("alert", new.id, new)
                    journal.emit(AlertChanged(new))

    def _example(self, place: Place, fields: tuple[AlertField, ...] | None = None) -> Alert:
        settings, now = self.context.settings.current(), time.time()
        if fields is not None:
            settings = replace(settings, alerts=replace(settings.alerts, fields=fields))
        return replace(compose(Telling(place, ("example",), now), [subjects.example(now)], settings), session=None)

    def _on_press(self, alert: Alert, button: str) -> None:
        async def act(name: str, **params: object) -> None:
            try:
                await self._run_action(name, params, Caller("user", "notification"))
            except JarvisError as error:
                self.context.journal.report(str(error))

        current = self._standing.get(alert.id)
        if button == "approve" and current and current.approvable and current.body == alert.body:
            self._errand(act("inbox.approve", id=alert.item))
        elif alert.session:
            self._errand(act("sessions.jump", session=alert.session))

    async def _end_test(self, alert: Alert) -> None:
        await asyncio.sleep(_TEST_SECONDS)
        self.context.journal.emit(AlertWithdrawn(alert.id))
        self.context.journal.commit()

    async def _withdraw_later(self, courier: Courier, handle: str) -> None:
        await asyncio.sleep(_TEST_SECONDS)
        await courier.withdraw(handle)

    def _errand(self, work: Coroutine[Any, Any, None]) -> None:
        self._errands.add(task := asyncio.create_task(work))
        task.add_done_callback(self._errands.discard)
