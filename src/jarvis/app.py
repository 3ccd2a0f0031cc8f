"""The list of features, and their wiring."""

from collections.abc import Mapping

from jarvis import harness
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate
from jarvis.core.home import Home
from jarvis.core.journal import Journal
from jarvis.core.settings import SettingsFile
from jarvis.install.upkeep import Upkeep
from jarvis.sessions.inbox import Inbox
from jarvis.sessions.intake import Intake
from jarvis.sessions.replies import Replies
from jarvis.sessions.steering import Steering
from jarvis.sessions.tracker import Tracker, WatcherFactory
from jarvis.sessions.views import Views
from jarvis.usage.feature import Usage


class App:
    def __init__(self, home: Home, watchers: Mapping[str, WatcherFactory] | None = None) -> None:
        """`watchers` stands in for the real harnesses, as in the demo."""
        journal = Journal(home.database)
        self.context = context = Context(home, journal, SettingsFile(home.settings, journal.report))
        watchers = watchers or {name: harness.part(name, "watcher").create for name in harness.NAMES}
        self.tracker = tracker = Tracker(context, watchers)
        self.intake = intake = Intake(context, tracker)
        replies = Replies(context, tracker, intake)
        self.features: list[Feature] = [
            intake,
            replies,
            Views(context, tracker),
            Inbox(context, tracker, intake, replies),
            Steering(context, tracker, intake),
            Upkeep(context),
            Usage(context),
        ]
        self.gate = Gate(journal, context.settings)
        self.gate.add(self.features)
