"""The fleet's parts, put together. None of them loads DBOS."""

from jarvis.core.feature import Context, Feature
from jarvis.fleet.admission.holds import Holds
from jarvis.fleet.admission.lane_records import Calibration
from jarvis.fleet.dispatching.dispatcher import Dispatcher
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.machines.actions import Sharing
from jarvis.fleet.machines.hosted import Guests
from jarvis.fleet.machines.hosts import Outposts
from jarvis.fleet.machines.status import Crier
from jarvis.fleet.merging.queue import MergeQueue
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.steering.inbox import FleetInbox
from jarvis.fleet.steering.intake import Intake
from jarvis.fleet.steering.tickets import Fleet
from jarvis.fleet.steering.workers import Crew
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.working.sweeper import Sweeper
from jarvis.runs.launcher import Launcher
from jarvis.sessions.tracker import Tracker


class FleetParts:
    def __init__(self, context: Context, tracker: Tracker, launcher: Launcher) -> None:
        self.board = board = Board(context.journal)
        self.calibration = calibration = Calibration(context, board)
        self.holds = holds = Holds(context, launcher)
        self.chiefs = chiefs = Chiefs(context, board, launcher, calibration, holds)
        guests = Guests(context.journal, launcher)  # before the engine, which must get a run with its word added
        self.engine = engine = Engine(context, board, launcher, guests)
        signer = Signer(context.home)
        self.outposts = outposts = Outposts(context, board, engine, launcher)
        self.dispatcher = Dispatcher(context, board, engine, launcher, signer, holds, outposts)
        queue, crew = MergeQueue(context, board, engine, signer), Crew(context, board, chiefs.can_answer, guests)
        self.dispatcher.hear = crew.hear
        fleet = Fleet(context, board, queue, signer)
        self.inbox = inbox = FleetInbox(context.journal, board, fleet, crew)
        chiefs.on_end = inbox.tell_of_chief
        tracker.sources.append(inbox)
        self.intake = intake = Intake(context, board, chiefs.chiefs.__getitem__, calibration)
        self.features: list[Feature] = [
            engine,
            self.dispatcher,
            queue,
            fleet,
            intake,
            crew,
            chiefs,
            calibration,
            Sharing(context, board, engine, outposts),
            Crier(context, board, engine, launcher),
            Sweeper(context, board, queue.turn),
        ]
