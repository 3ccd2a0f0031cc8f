"""The fleet's parts, put together. None of them loads DBOS."""

from jarvis.core.feature import Context, Feature
from jarvis.fleet.board import Board
from jarvis.fleet.bulletins import Crier
from jarvis.fleet.calibration import Calibration
from jarvis.fleet.chiefs import Chiefs
from jarvis.fleet.crew import Crew
from jarvis.fleet.dispatcher import Dispatcher
from jarvis.fleet.feature import Fleet
from jarvis.fleet.guests import Guests
from jarvis.fleet.holds import Holds
from jarvis.fleet.inbox import FleetInbox
from jarvis.fleet.intake import Intake
from jarvis.fleet.link import Engine
from jarvis.fleet.machines import Sharing
from jarvis.fleet.outposts import Outposts
from jarvis.fleet.queue import MergeQueue
from jarvis.fleet.signing import Signer
from jarvis.fleet.sweeper import Sweeper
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
