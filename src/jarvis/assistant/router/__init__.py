"""From an utterance to an intent. Nothing here performs anything."""
