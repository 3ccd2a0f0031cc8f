"""The list of features, and their wiring."""

import functools
from collections.abc import Callable, Mapping

from jarvis.alerts.feature import Alerts
from jarvis.assistant.wiring import assistant_features
from jarvis.core import plugins
from jarvis.core.actions import actions_of
from jarvis.core.catalog import Catalog
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate, RunAction
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.preferences import Preferences
from jarvis.core.settings import SettingsFile, read_settings
from jarvis.fleet.admission.shift import CurrentShift
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.wiring import fleet_features
from jarvis.harness.watcher import watcher_factories
from jarvis.history.erasures import ErasureFilter
from jarvis.history.feature import History
from jarvis.install.onboarding import Onboarding
from jarvis.install.upkeep import Upkeep
from jarvis.phone.feature import Phone
from jarvis.power.feature import Power
from jarvis.quota.feature import Quota
from jarvis.quota.handoff import Handoff
from jarvis.quota.resume import Resume
from jarvis.quota.spending import Spending
from jarvis.remote.feature import Remotes
from jarvis.review.wiring import review_features
from jarvis.runs.erasing import erase_runs
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Progress
from jarvis.runs.project import is_in_trusted_project
from jarvis.runs.wiring import run_features
from jarvis.sessions.inbox import Inbox
from jarvis.sessions.intake import Intake
from jarvis.sessions.replies import Replies
from jarvis.sessions.ruling import Ruling
from jarvis.sessions.steering import Steering
from jarvis.sessions.tracker import Tracker, WatcherFactory
from jarvis.sessions.views import Views
from jarvis.sessions.waits import Waits
from jarvis.telegram.feature import Telegram
from jarvis.usage.feature import Usage
from jarvis.voice.signals import CommandSignals
from jarvis.voice.wiring import voice_features


class App:
    def __init__(self, home: Home, watchers: Mapping[str, WatcherFactory] | None = None) -> None:
        """Build every feature. `watchers` stands in for the real harnesses, as in the demo."""
        read_settings(home.settings)  # with a mistake there, it would start with none of the user's limits
        journal = Journal(home.database)
        settings = SettingsFile(home.settings, journal.report, keeps_copy=True)
        context = Context(home, journal, settings)
        self.context = context
        self.gate = Gate(journal, settings)

        erasures = ErasureFilter(home)
        tracker = Tracker(context, watchers or watcher_factories(), erasures.screen)
        intake = Intake(context, tracker)
        self.tracker = tracker
        self.intake = intake
        replies = Replies(context, tracker, intake)
        views = Views(context, tracker)
        steering = Steering(context, tracker, intake)
        resume = Resume(context, tracker, intake, replies)
        usage = Usage(context)
        quota = Quota(context, tracker, usage)
        self._spending = Spending(context, tracker, usage)

        launcher = Launcher(context, quota.record)
        launcher.progressed.connect(self._note_spend)
        self.launcher = launcher
        board = Board(journal)
        shift = CurrentShift(journal, board)
        power = Power(context, tracker, launcher=launcher, also_awake_when=shift.is_under_way)
        command_signals = CommandSignals()
        history = History(context, tracker, erasures, functools.partial(erase_runs, journal, launcher.runs))

        telegram = Telegram(context, self.gate.run)
        self.phone = Phone(context)
        channels = plugins.load(home, "channels", lambda _, create: create(context))
        confined = []
        with_manifests = [plugin for plugin in plugins.admitted(home) if plugin.manifest]
        if with_manifests:
            from jarvis.plugins.host import confine

            confined = confine(context, self.gate, with_manifests)
            channels += [channel for plugin in confined for channel in plugin.channels]

        self.features: list[Feature] = [
            intake,
            replies,
            views,
            Inbox(context, tracker, intake, replies),
            Ruling(context, tracker, self.gate.run, functools.partial(is_in_trusted_project, home)),
            steering,
            Waits(context, tracker),
            Upkeep(context),
            Onboarding(context),
            Preferences(context, self.gate.actions),
            history,
            usage,
            quota,
            self._spending,
            resume,
            power,
            Alerts(context, tracker, self.gate.run, [telegram, self.phone.push, *channels]),
            self.phone,
            telegram,
            *voice_features(context, tracker, intake, self.gate.run, history.erased, command_signals),
            *assistant_features(context, launcher, self.gate, history.erased, command_signals),
            Handoff(context, tracker, views, steering, resume),
            *run_features(context, tracker, launcher, self.gate.run),
            *fleet_features(context, tracker, launcher, power, board, shift, self.gate),
            *review_features(context, tracker, board, steering, self.gate.run, history.erased),
            Remotes(context, tracker, self.gate),
            Catalog(context, self.gate),
        ]
        self.gate.add(self.features)
        self.features += plugins.load(home, "actions", self._plug_in)
        for plugin in confined:
            plugin.offer_actions()
            self.features.append(plugin.process)
        for plugin in confined:
            plugin.check_calls()
        for problem in plugins.problems.values():
            journal.report(problem)

    def _note_spend(self, run_id: str, progress: Progress) -> None:
        """Have the budgets looked at whenever a run has finished a turn."""
        if progress.ending or progress.answered == progress.asked:
            self._spending.note_spend()

    def _plug_in(self, name: str, create: Callable[[Context, RunAction], Feature]) -> Feature:
        feature = create(self.context, self.gate.run)
        plugins.check_names(name, (each.name for each in actions_of(type(feature))), self.gate.actions)
        self.gate.add([feature])
        return feature
