"""The features of this package, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate
from jarvis.fleet.wiring import FleetParts
from jarvis.power.feature import Power
from jarvis.runs.launcher import Launcher
from jarvis.sessions.tracker import Tracker
from jarvis.shift.feature import Shifts
from jarvis.shift.initiative import Initiative
from jarvis.shift.lessons import Lessons
from jarvis.shift.peaks import off_peak
from jarvis.shift.pool import Pools
from jarvis.shift.report import Reports
from jarvis.shift.timers import Timers


def shift_features(
    context: Context, tracker: Tracker, gate: Gate, fleet: FleetParts, launcher: Launcher, power: Power
) -> list[Feature]:
    shifts = Shifts(context, fleet, launcher, power)
    fleet.dispatcher.admit = off_peak(context, fleet.dispatcher.admit)
    lessons = Lessons(context, fleet, launcher, shifts)
    return [
        shifts,
        Reports(context, tracker, fleet, shifts),
        lessons,
        Pools(context, fleet, launcher, shifts, lessons),
        Initiative(context, fleet, shifts),
        Timers(context, tracker, gate.run),
    ]
