"""The press that was meant to stop a dictation that has failed."""

import asyncio
from types import SimpleNamespace

from jarvis.voice import dictation


def test_it_is_not_awaited_for_longer_than_a_dictation_can_last(monkeypatch):
    monkeypatch.setattr(dictation, "LONGEST_DICTATION_SECONDS", 0)
    stage = SimpleNamespace(show=lambda *_: None)

    async def story():
        feature = dictation.Dictation(None, None, stage, None, None, None)
        feature._end_recording(dictation._Recording(None, "field"), failed=True)
        assert stage.cut_short
        await asyncio.sleep(0.01)
        assert not stage.cut_short

    asyncio.run(story())
