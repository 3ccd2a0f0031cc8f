"""The fleet's parts, put together from the lowest to the highest. None of them loads DBOS."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate
from jarvis.fleet.admission.holds import Holds
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.policy import Admission
from jarvis.fleet.admission.shift import CurrentShift
from jarvis.fleet.dispatching.directing import Director
from jarvis.fleet.dispatching.dispatcher import Dispatcher
from jarvis.fleet.dispatching.launches import Launches
from jarvis.fleet.dispatching.results import JobResults
from jarvis.fleet.jobs.client import EngineClient
from jarvis.fleet.lessons.auditor import Auditor
from jarvis.fleet.lessons.feature import Lessons
from jarvis.fleet.lessons.store import LessonStore
from jarvis.fleet.machines.actions import MachineActions
from jarvis.fleet.machines.hosted import HostedAttempts
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.machines.status import StatusReporter
from jarvis.fleet.merging.queue import MergeQueue
from jarvis.fleet.shifts.accounting import ShiftAccounting
from jarvis.fleet.shifts.feature import Shifts
from jarvis.fleet.shifts.initiative import Initiative
from jarvis.fleet.shifts.preflight import Preflight
from jarvis.fleet.shifts.report import Reports
from jarvis.fleet.shifts.stopping import ShiftStopper
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.steering.evidence import EvidenceActions
from jarvis.fleet.steering.goals import GoalBudgets
from jarvis.fleet.steering.inbox import FleetInbox
from jarvis.fleet.steering.intake import Intake
from jarvis.fleet.steering.takeover import Takeovers
from jarvis.fleet.steering.tickets import TicketActions
from jarvis.fleet.steering.workers import WorkerActions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.tickets.timeline import Timelines
from jarvis.fleet.working.sweeper import Sweeper
from jarvis.power.feature import Power
from jarvis.runs.launcher import Launcher
from jarvis.sessions.tracker import Tracker


def fleet_features(
    context: Context, tracker: Tracker, launcher: Launcher, power: Power, board: Board, shift: CurrentShift, gate: Gate
) -> list[Feature]:
    journal = context.journal
    signer = Signer(context.home)
    engine = EngineClient(context, board, launcher)
    queue = MergeQueue(context, board, engine, signer)

    hosts = WorkerHosts(context, board, engine, launcher)
    hosted = HostedAttempts(journal, engine, launcher)

    lane_records = LaneRecords(context, board)
    views = LaneViews(context, engine, hosts, launcher)
    admission = Admission(context, board, shift, views, Holds(context, launcher, hosts), lane_records)

    lesson_store = LessonStore(journal, board)
    auditor = Auditor(context, board, lesson_store, launcher)
    lessons = Lessons(context, board, lesson_store, auditor, shift, admission, lane_records)

    chiefs = Chiefs(context, board, launcher, lane_records, admission)
    intake = Intake(context, board, chiefs, lane_records)
    tickets = TicketActions(context, board, queue, signer, Timelines(journal, board), tracker)
    goals = GoalBudgets(journal, board, chiefs, launcher)
    workers = WorkerActions(context, board, chiefs, hosted)
    inbox = FleetInbox(journal, board, tickets, workers, chiefs)
    tracker.sources.append(inbox)

    # These two have no actions and no loop. They connect themselves to the engine's signals.
    Launches(context, board, engine, launcher, admission, hosted)
    JobResults(context, board, engine, hosts, workers, signer)

    reports = Reports(context, tracker, board, shift, inbox)
    shifts = Shifts(
        context,
        board=board,
        shift=shift,
        engine=engine,
        views=views,
        chiefs=chiefs,
        lessons=lessons,
        preflight=Preflight(context, board, chiefs, views, lane_records, hosts, power),
        accounting=ShiftAccounting(journal, shift, launcher, hosts),
        stopper=ShiftStopper(journal, board, shift, engine, views, launcher),
        reports=reports,
    )
    return [
        engine,
        Dispatcher(context, board, engine, hosts, admission, lesson_store, goals, signer),
        Director(context, board, engine, hosts, launcher, admission),
        queue,
        tickets,
        intake,
        workers,
        chiefs,
        EvidenceActions(context, board),
        Takeovers(context, board, tickets, launcher, tracker, gate),
        lane_records,
        MachineActions(context, board, hosts),
        StatusReporter(context, board, engine, launcher),
        Sweeper(context, board, queue.lock),
        shifts,
        reports,
        lessons,
        Initiative(context, board, shift, intake),
    ]
