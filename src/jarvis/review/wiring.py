"""The parts of a review, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction
from jarvis.core.signals import Signal
from jarvis.fleet.tickets.board import Board
from jarvis.history.traces import Erased
from jarvis.review.changing import Changing
from jarvis.review.commenting import Commenting
from jarvis.review.recorder import Recorder
from jarvis.review.subjects import Subjects
from jarvis.review.viewing import Viewing
from jarvis.review.workspaces import Workspaces
from jarvis.sessions.steering import Steering
from jarvis.sessions.tracker import Tracker


def review_features(
    context: Context,
    tracker: Tracker,
    board: Board,
    steering: Steering,
    run_action: RunAction,
    erased: Signal[[Erased]],
) -> list[Feature]:
    subjects = Subjects(context.journal, tracker, board)
    recorder = Recorder(context, subjects)
    erased.connect(recorder.erase)
    viewing = Viewing(context, subjects, recorder)
    return [
        recorder,
        viewing,
        Commenting(context, subjects, recorder, viewing, run_action),
        Changing(context, subjects, recorder, run_action),
        Workspaces(context, subjects, recorder, steering),
    ]
