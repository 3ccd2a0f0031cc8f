"""The features of this package, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate
from jarvis.fleet.admission.peaks import off_peak
from jarvis.fleet.lessons.feature import Lessons
from jarvis.fleet.lessons.pool import Pools
from jarvis.fleet.shifts.feature import Shifts
from jarvis.fleet.shifts.initiative import Initiative
from jarvis.fleet.shifts.report import Reports
from jarvis.fleet.wiring import FleetParts
from jarvis.power.feature import Power
from jarvis.runs.launcher import Launcher
from jarvis.runs.timers import Timers
from jarvis.sessions.tracker import Tracker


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
