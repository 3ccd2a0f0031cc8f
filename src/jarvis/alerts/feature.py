"""Alerts in the daemon: asks the policy whenever something changes, and passes its decisions on."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.alerts import subjects
from jarvis.alerts.delivery import DeliveryQueue
from jarvis.alerts.model import Alert, AlertChanged, AlertRaised, AlertTested, AlertWithdrawn, Channel, Place
from jarvis.alerts.native import native_notifications
from jarvis.alerts.policy import SentAlert, after_sleep, decide, is_quiet
from jarvis.alerts.push import Push
from jarvis.alerts.spend import SpendInbox
from jarvis.alerts.wording import Subject, compose, phrases_for
from jarvis.core.actions import Params, action
from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.gate import Caller, RunAction
from jarvis.core.locks import is_held
from jarvis.core.preferences import SettingsChanged
from jarvis.core.records import Records
from jarvis.core.settings.alerts import AlertField
from jarvis.sessions.events import InboxChanged, InboxClosed, InboxOpened
from jarvis.sessions.tracker import Tracker

_POLL_SECONDS = 5
_SLEEP_SECONDS = 30  # a longer gap between two polls means that the machine slept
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
        native = native_notifications(context, self._on_press, self._resources)
        self._queues = [DeliveryQueue(channel, context.journal) for channel in (native, Push(context), *channels)]
        self._told = context.journal.load("alerts", list[SentAlert]).get("told", [])
        self._active = Records(context.journal, "alert", Alert)
        self._spend_inbox = SpendInbox(context.journal, tracker)
        tracker.sources.append(self._spend_inbox)
        self._news: list[Subject] = []
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    @action("alerts.state", "read")
    async def state(self, params: Params) -> AlertsState:
        """List the active alerts, what holds new ones back, and the health of each channel."""
        settings = self.context.settings.current().alerts
        channels = []
        for queue in self._queues:
            channel = queue.channel
            channels.append(ChannelState(channel.name, channel.place, channel.is_on(), queue.problem()))
        channels.append(ChannelState("toasts", "desk", is_held(self.context.home.desktop_lock), None))
        quiet = is_quiet(settings, time.time())
        return AlertsState(settings.muted, quiet, settings.presenting, channels, list(self._active.values()))

    @action("alerts.preview", "read")
    async def preview(self, params: Preview) -> Alert:
        """Return an example alert, as the settings would word it."""
        return self._example("desk", params.fields)

    @action("alerts.test", "control")
    async def test(self, params: Params) -> list[ChannelState]:
        """Send an example alert through each channel that is on, muted or not, and say how each fared."""
        alert = self._example("desk")
        journal = self.context.journal
        journal.emit(AlertRaised(alert))
        journal.commit()
        self._spawn(self._end_test(alert))
        for queue in self._queues:
            if queue.channel.is_on():
                await self._test_channel(queue)
        channels = (await self.state(params)).channels
        if any(channel.on and not channel.error for channel in channels):
            journal.emit(AlertTested())
            journal.commit()
        return channels

    async def _test_channel(self, queue: DeliveryQueue) -> None:
        try:
            handle = await queue.show(self._example(queue.channel.place))
        except JarvisError as error:
            queue.error = str(error)
            return
        queue.error = None
        if handle:
            self._spawn(self._withdraw_later(queue, handle))

    async def run(self) -> None:
        async with self._resources, asyncio.TaskGroup() as tasks:
            self._resources.callback(self.context.journal.listen(self._on_event))
            for queue in self._queues:
                tasks.create_task(queue.run())
            await self._follow_policy()

    async def _follow_policy(self) -> None:
        """Ask the policy again after a change, after sleep, and when an alert falls due."""
        polled_at = time.time()
        last_inputs = None
        next_at = None
        while True:
            slept = time.time() - polled_at > _SLEEP_SECONDS
            if slept:
                await asyncio.sleep(_GATHER_SECONDS)
            polled_at = time.time()
            settings = self.context.settings.current().alerts
            inputs = (settings, is_quiet(settings, polled_at))
            is_due = next_at is not None and polled_at >= next_at
            if slept or is_due or self._changed.is_set() or inputs != last_inputs:
                self._changed.clear()
                last_inputs = inputs
                next_at = self._decide(polled_at, slept=slept)
            pause: float = _POLL_SECONDS
            if next_at:
                pause = min(next_at - polled_at, _POLL_SECONDS)
            await pause_for(self._changed, pause)

    def _on_event(self, event: Event) -> None:
        self._spend_inbox.hear(event)
        if isinstance(event, InboxOpened | InboxChanged | InboxClosed | SettingsChanged):
            self._changed.set()
            return
        news = subjects.from_news(event, self._tracker, self.context.settings, time.time())
        if news:
            self._news.append(news)
            self._changed.set()
            if news.need.kind in ("quota", "budget"):
                self._spend_inbox.tell(event, news, phrases_for(self.context.settings.current()))

    def _decide(self, now: float, *, slept: bool) -> float | None:
        """Raise, reword and withdraw alerts as the policy says, and return when the next one falls due."""
        settings = self.context.settings.current()
        journal = self.context.journal
        self._news = [news for news in self._news if now - news.need.opened_at < _NEWS_SECONDS]
        known = {subject.need.id: subject for subject in (*subjects.from_inbox(self._tracker), *self._news)}
        needs = [subject.need for subject in known.values()]
        repeated = []
        if slept:
            repeated = after_sleep(self._told, needs)
        decision = decide([sent for sent in self._told if sent not in repeated], needs, settings.alerts, now)
        if settings.alerts.presenting:
            for alert in list(self._active.values()):
                if alert.place == "desk" and not alert.discreet:
                    self._withdraw(alert.id)
        for sent in repeated + decision.withdrawn:
            self._withdraw(sent.id)
        self._reword(decision.told, known)
        for sent in decision.raised:
            alert = compose(sent, [known[name] for name in sent.needs], settings)
            self._active.put(alert.id, alert)
            journal.emit(AlertRaised(alert))
        if decision.told != self._told:
            self._told = decision.told
            journal.put("alerts", "told", self._told)
        journal.commit()
        for queue in self._queues:
            queue.want(self._active)
        return decision.next_at

    def _withdraw(self, alert_id: str) -> None:
        if self._active.delete(alert_id):
            self.context.journal.emit(AlertWithdrawn(alert_id))

    def _reword(self, told: list[SentAlert], known: dict[str, Subject]) -> None:
        """Update active alerts, so that none counts an answered request or offers Approve for a changed command."""
        settings = self.context.settings.current()
        for sent in told:
            old = self._active.get(sent.id)
            if not old or old.discreet:
                continue
            new = compose(sent, [known[name] for name in sent.needs if name in known], settings)
            if replace(new, facts=old.facts) != old:
                self._active.put(new.id, new)
                self.context.journal.emit(AlertChanged(new))

    def _example(self, place: Place, fields: tuple[AlertField, ...] | None = None) -> Alert:
        settings = self.context.settings.current()
        now = time.time()
        if fields is not None:
            settings = replace(settings, alerts=replace(settings.alerts, fields=fields))
        return replace(compose(SentAlert(place, ("example",), now), [subjects.example(now)], settings), session=None)

    def _on_press(self, alert: Alert, button: str) -> None:
        async def act(name: str, **params: object) -> None:
            try:
                await self._run_action(name, params, Caller("user", "notification"))
            except JarvisError as error:
                self.context.journal.report(str(error))

        current = self._active.get(alert.id)
        if button == "approve" and current and current.approvable and current.body == alert.body:
            self._spawn(act("inbox.approve", id=alert.item))
        elif alert.session:
            self._spawn(act("sessions.jump", session=alert.session))

    async def _end_test(self, alert: Alert) -> None:
        await asyncio.sleep(_TEST_SECONDS)
        self.context.journal.emit(AlertWithdrawn(alert.id))
        self.context.journal.commit()

    async def _withdraw_later(self, queue: DeliveryQueue, handle: str) -> None:
        await asyncio.sleep(_TEST_SECONDS)
        await queue.withdraw(handle)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
