"""A harness that watches Gemini CLI through its hooks."""

TITLE = "Gemini CLI"
