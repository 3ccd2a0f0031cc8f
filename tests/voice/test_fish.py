import pytest

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import fish


def test_a_misspelt_free_model_is_not_sent_as_it_would_be_billed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (account := tmp_path / ".config/fish-audio/speak.json").parent.mkdir(parents=True)
    account.write_text('{"apiKey": "key", "model": "s2.1-free"}')
    with pytest.raises(JarvisError, match="would bill"):
        fish.say("Hello.", "nowhere")
