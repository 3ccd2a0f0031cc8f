"""The features of this package, put together."""

from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction
from jarvis.core.signals import Signal
from jarvis.history.traces import Erased
from jarvis.sessions.intake import Intake
from jarvis.sessions.tracker import Tracker
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.dictation import Dictation
from jarvis.voice.dictation_store import DictationStore
from jarvis.voice.hearing import Hearing
from jarvis.voice.history import DictationHistory
from jarvis.voice.keystrokes import Keystrokes
from jarvis.voice.models import Models
from jarvis.voice.signals import CommandSignals
from jarvis.voice.speech import Speech


def voice_features(
    context: Context,
    tracker: Tracker,
    intake: Intake,
    run_action: RunAction,
    erased: Signal[[Erased]],
    commands: CommandSignals,
) -> list[Feature]:
    coordinator = Coordinator(context, tracker)
    dictation_store = DictationStore(context.home, context.settings.current)
    erased.connect(dictation_store.erase)

    return [
        Speech(context, tracker, coordinator),
        Hearing(context, coordinator, commands),
        Dictation(context, tracker, coordinator, dictation_store, run_action, Keystrokes(tracker, intake, coordinator)),
        DictationHistory(context, coordinator, dictation_store),
        Models(context, coordinator),
    ]
