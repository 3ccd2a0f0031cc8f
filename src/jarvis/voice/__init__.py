"""Speech, dictation, the wake word and their models. Only `audio` is heavy, and the daemon never imports it."""
