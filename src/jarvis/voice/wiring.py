"""The features of this package, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction
from jarvis.sessions.intake import Intake
from jarvis.sessions.tracker import Tracker
from jarvis.voice.dictation import Dictation
from jarvis.voice.hearing import Hearing
from jarvis.voice.history import DictationHistory
from jarvis.voice.keystrokes import Keystrokes
from jarvis.voice.logbook import Logbook
from jarvis.voice.models import Models
from jarvis.voice.speech import Speech
from jarvis.voice.stage import Stage


def voice_features(context: Context, tracker: Tracker, intake: Intake, run_action: RunAction) -> list[Feature]:
    stage, logbook = Stage(context, tracker), Logbook(context)
    return [
        Speech(context, tracker, stage),
        Hearing(context, stage),
        Dictation(context, tracker, stage, logbook, run_action, Keystrokes(tracker, intake, stage)),
        DictationHistory(context, stage, logbook),
        Models(context, stage),
    ]
