"""What the user typed, in the text that Codex and its editor extensions send to the model."""

_CONTEXT_HEADINGS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST_HEADING = "## My request for Codex:"


def user_words(text: str) -> str:
    """Return the words of a prompt, without the open files and the selection that an editor puts before them."""
    if text.lstrip().startswith(_CONTEXT_HEADINGS) and _REQUEST_HEADING in text:
        return text.rpartition(_REQUEST_HEADING)[2].strip()
    return text
